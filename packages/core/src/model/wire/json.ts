import { compareNumber, isInteger, splitNumber } from 'lossless-json';
import { describeError, TxwireError } from '../errors.ts';
import { type Room, requireRoom } from './size.ts';

/** Refuses a value that is too large, before writing any of it, or that would not come back as it went in. */
export function writeJson(value: unknown, room: Room): string {
  const survey = new Survey(room);
  let text: string;
  try {
    const loss = survey.lossIn(value, 0);
    if (loss) throw unserialisable(`body${loss}, which JSON cannot carry`);
    text = JSON.stringify(value);
  } catch (error) {
    throw error instanceof TxwireError ? error : unserialisable(describeError(error));
  }
  requireRoom(text, room);
  return text;
}

export function unserialisable(cause: string): TxwireError {
  return new TxwireError('INVALID_MESSAGE', `A body must be a JSON value, a string or bytes: ${cause}.`);
}

/** Below this size a rough count will do, since the worst escaping cannot make the text a danger. */
const ROUGH_BYTES = 64 * 1024;
/** Cycles are looked for only below this depth, which spares ordinary bodies the cost. */
const SHALLOW = 32;

/** One walk over a value. It counts the least that its JSON will take, and stops as soon as that is too much. */
class Survey {
  readonly #room: Room;
  #bytes = 0;
  #ancestors: Set<object> | undefined;

  constructor(room: Room) {
    this.#room = room;
  }

  /** Finds what `JSON.stringify` drops or changes without a word. */
  lossIn(value: unknown, depth: number, converted = false): string | undefined {
    if (typeof value === 'string') return this.#countText(value);
    if (typeof value === 'boolean' || value === null) return this.#count(4);
    if (typeof value === 'number') {
      if (!Number.isFinite(value)) return ` is ${value}`;
      return this.#count(this.#bytes < ROUGH_BYTES ? 1 : String(value).length);
    }
    if (typeof value === 'bigint') return ' is a BigInt';
    if (typeof value !== 'object') return value === undefined ? ' is undefined' : ` is a ${typeof value}`;
    if (ArrayBuffer.isView(value)) return ' is bytes inside JSON';
    if (value instanceof Date && Number.isNaN(value.valueOf())) return ' is an invalid Date';
    if (!converted && 'toJSON' in value && typeof value.toJSON === 'function')
      return this.lossIn(value.toJSON(), depth, true);
    if (depth < SHALLOW) return this.#lossWithin(value, depth);
    this.#ancestors ??= new Set();
    if (this.#ancestors.has(value)) throw unserialisable('it has a circular reference');
    this.#ancestors.add(value);
    const loss = this.#lossWithin(value, depth);
    this.#ancestors.delete(value);
    return loss;
  }

  #lossWithin(value: object, depth: number): string | undefined {
    const isArray = Array.isArray(value);
    const tag = Object.prototype.toString.call(value);
    if (!isArray && tag !== '[object Object]') return ` is of type ${tag.slice(8, -1)}`;
    this.#count(1);
    for (const name of isArray ? value.keys() : Object.keys(value)) {
      const item = (value as Record<string, unknown>)[name];
      if (item === undefined && !isArray) continue;
      this.#count(typeof name === 'string' ? name.length + 4 : 1);
      const loss = this.lossIn(item, depth + 1);
      if (loss) return `.${name}${loss}`;
    }
    return undefined;
  }

  #countText(text: string): undefined {
    this.#count(text.length + 2);
    if (this.#bytes < ROUGH_BYTES) return;
    // JSON takes six bytes for each of these.
    for (const escaped = new RegExp(LONG_ESCAPE); escaped.test(text); ) this.#count(5);
  }

  #count(bytes: number): undefined {
    this.#bytes += bytes;
    if (this.#bytes > this.#room.bytes) throw this.#room.refusal(`${this.#bytes} or more`);
  }
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for.
export const LONG_ESCAPE = /[\x00-\x07\x0b\x0e-\x1f]/g;

/** A double keeps any 15 digits, unless the exponent is extreme. */
const MAY_BE_INEXACT = /[\d.]{16}|\d[eE][+-]?\d{3}/;
const TOKEN = /\\.|"|-?\d[\d.eE+-]*/g;

/** Whether valid JSON has a number that `JSON.parse` changes. */
export function hasInexactNumber(json: string): boolean {
  if (!MAY_BE_INEXACT.test(json)) return false;
  let quoted = false;
  for (const [token] of json.matchAll(TOKEN)) {
    if (token === '"') quoted = !quoted;
    else if (!quoted && !isExact(token)) return true;
  }
  return false;
}

function isExact(written: string): boolean {
  const number = Number(written);
  // A whole number this large is refused even if it fits, since a client may have rounded it already.
  if (isInteger(written)) return Number.isSafeInteger(number);
  if (!Number.isFinite(number)) return false;
  const shortest = String(number);
  if (written === shortest || compareNumber(written, shortest) === 0) return true;
  if (Math.abs(number) > Number.MAX_SAFE_INTEGER) return false;
  // Some programs write a double with more digits than it needs, such as 0.10000000000000001 for 0.1.
  const digits = splitNumber(written).digits.length;
  return digits <= 100 && compareNumber(written, number.toPrecision(digits)) === 0;
}
