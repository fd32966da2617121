import { short } from '../../model/error-detail.ts';
import { decodeBody, toBytes } from '../../model/wire/body.ts';
import type { StoredMessage } from '../../model/wire/fragment.ts';
import type { Reads } from '../../ports/store-reads.ts';
import type { HeldRow } from '../../ports/store-rows.ts';
import { notesOf } from '../../storage/held-row.ts';
import { allParts, partPages, type ReadPart, readPart } from '../../storage/parts.ts';
import { groupBy, upTo } from '../../support/collections.ts';
import { Chains } from './chains.ts';
import type { Match, Stretch } from './held-filter.ts';
import { type Editable, type HeldItem, idIn, itemOf } from './held-view.ts';

/** A held transaction, with enough of one message to tell it from the others. */
export interface HeldPreview extends HeldItem {
  /** Of its first message, or of the one that a search found. `text` is the start of the body, or the place of the match. */
  readonly preview: { readonly id: string; readonly type: string | undefined; readonly text: string } | undefined;
  /** The `id` of the nearest held transaction that it waits for, if there is one. */
  readonly blockerId: string | undefined;
}

/** Rows up to this size are read together, up to this much at a time. */
const READ_BYTES = 2 * 1024 * 1024;
const PREVIEW_LENGTH = 160;
const BEFORE_MATCH = 40;

/** The parts of these rows, in their order, within a bound on memory. A large row comes by itself, in pages. */
export async function* withParts(
  reads: Reads,
  rows: readonly HeldRow[],
): AsyncGenerator<{ row: HeldRow; pages: Iterable<ReadPart[]> | AsyncIterable<ReadPart[]> }> {
  const isLarge = ({ bytes, parts }: HeldRow): boolean => bytes > READ_BYTES && parts > 1;
  for (const left = [...rows]; left.length > 0; ) {
    const some = left.splice(0, upTo(left, READ_BYTES, ({ bytes }) => bytes).length);
    const parts = groupBy(
      await allParts(
        reads,
        some.filter((row) => !isLarge(row)),
      ),
      ({ heldId }) => heldId,
    );
    for (const row of some)
      yield { row, pages: isLarge(row) ? partPages(reads, row) : [parts.get(row.id)?.map(readPart) ?? []] };
  }
}

/** Core searches, and not the stores, which differ on case and cannot read a compressed body. It yields after each row. */
export async function* search(reads: Reads, rows: readonly HeldRow[], text: string): AsyncGenerator<Stretch> {
  const pattern = patternOf(text);
  const has = (texts: readonly (string | null | undefined)[]): boolean =>
    texts.some((each) => each && pattern.test(each));
  for await (const { row, pages } of withParts(reads, rows)) {
    const { id, transaction, blockedBy, sender, destination, error, keys } = row;
    const causes = notesOf(row).errors?.flatMap(({ message, code }) => [message, code]) ?? [];
    let match: Match | undefined;
    if (has([id, transaction, blockedBy, sender, destination, error, ...keys, ...causes])) match = { row };
    else {
      for await (const page of pages) {
        const part = page.find((each) => has([idIn(row, each), ...textsOf(each.fragment)]));
        match = part && { row, part };
        if (match) break;
      }
    }
    yield { matches: match ? [match] : [], last: row.id };
  }
}

/** With these flags, case is folded as Unicode says. */
const patternOf = (text: string): RegExp => new RegExp(text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&'), 'iu');

function textsOf({ letters, original }: Editable): (string | undefined)[] {
  return letters.flatMap((message) => {
    const { key, type, nativeId, meta, headers = {} } = message;
    const bodies = (original ? [message, original] : [message]).map(textOf);
    // JSON may spell any character as an escape, and must do so for quotes.
    const unescaped = bodies.flatMap((body) =>
      body.includes('\\') ? body.replace(ESCAPE, (it) => JSON.parse(`"${it}"`)) : [],
    );
    return [key, type, nativeId, meta?.request?.id, ...Object.values(headers), ...bodies, ...unescaped];
  });
}

const ESCAPE = /\\(?:u[\da-fA-F]{4}|["\\/bfnrt])/g;

/** Bytes that are not text may still have some in them. */
function textOf(message: StoredMessage): string {
  try {
    return decodeBody(message, 'text') as string;
  } catch {
    return toBytes(message).toString();
  }
}

export async function previewsOf(reads: Reads, matches: readonly Match[], text?: string): Promise<HeldPreview[]> {
  const previews: HeldPreview[] = [];
  const chains = new Chains(
    { store: reads },
    matches.map(({ row }) => row),
  );
  // Only a row's first message is read, which has at most the row's bytes.
  for (const left = [...matches]; left.length > 0; ) {
    const some = left.splice(0, upTo(left, READ_BYTES, ({ row }) => row.bytes).length);
    const heldIds = some.flatMap(({ row, part }) => (part ? [] : row.id));
    const parts = heldIds.length > 0 ? await reads.scan('parts', { heldIds, limit: 1 }) : [];
    const firsts = new Map(parts.map((part) => [part.heldId, readPart(part)]));
    for (const { row, part = firsts.get(row.id) } of some) {
      const message = part?.fragment.letters[0];
      const preview = part &&
        message && { id: idIn(row, part), type: message.type, text: excerpt(textOf(message), text) };
      previews.push({ ...itemOf(row), preview, blockerId: (await chains.nearest(row))?.id });
    }
  }
  return previews;
}

function excerpt(body: string, text: string | undefined): string {
  const start = text && body.length > PREVIEW_LENGTH ? Math.max(0, body.search(patternOf(text)) - BEFORE_MATCH) : 0;
  const shown = short(body.slice(start, start + PREVIEW_LENGTH + 1), PREVIEW_LENGTH).replace(/\s+/g, ' ');
  // A slice would keep the whole body in memory.
  return Buffer.from(start > 0 ? `…${shown}` : shown).toString();
}
