import { describeError, TxwireError } from '@txwire/core/adapter';
import type { Redis } from 'ioredis';
import { isReply } from '../connection.ts';
import { READS, type ReadName, ruleOf, TAKE_KEYS, WRITES, type WriteName } from './commands.ts';
import type { Keyspace } from './keyspace.ts';
import { type Blobs, type Runner, wasTurnedDown } from './runner.ts';

/** Lua can pass a command only so many arguments. */
const MAX_ARGUMENTS = 7000;

type Value = string | number | bigint | Buffer;

/**
 * `tx.db` on the Redis store. A write is queued until the commit, so it has no result. A read runs at once: it sees
 * neither this transaction's writes nor a snapshot, and nothing stops others from changing what it read.
 */
export type RedisDb = Pick<Redis, ReadName> &
  Record<Exclude<WriteName, 'hset'>, (key: string, ...values: (Value | readonly Value[])[]) => void> & {
    hset(key: string, fields: Readonly<Record<string, Value>>): void;
    hset(key: string, ...fieldsAndValues: Value[]): void;
  };

/** The user's side of one transaction. */
export class UserWork {
  readonly db = new Handle(this) as unknown as RedisDb;
  readonly #runner: Runner;
  readonly #keyspace: Keyspace;
  readonly #onUse: () => void;
  readonly #queued: { name: WriteName; key: string; values: (string | Buffer)[] }[] = [];
  #open = true;

  constructor(runner: Runner, keyspace: Keyspace, onUse: () => void) {
    this.#runner = runner;
    this.#keyspace = keyspace;
    this.#onUse = onUse;
  }

  close(): void {
    this.#open = false;
  }

  encode(blobs: Blobs): object[] {
    return this.#queued.map(({ name, key, values }) => {
      const first = blobs.add(name);
      for (const value of [key, ...values]) blobs.add(value);
      const { needs, leaves } = ruleOf(name);
      return { first, last: first + 1 + values.length, needs, leaves };
    });
  }

  queue(name: WriteName, given: unknown[]): void {
    const [keys, rest] = this.#split(name, given);
    const [fields] = rest;
    const byField =
      name === 'hset' && rest.length === 1 && Object.prototype.toString.call(fields) === '[object Object]';
    const values = (byField ? Object.entries(fields as object).flat() : rest).map((value) => encodeValue(name, value));
    const { least, exact } = ruleOf(name);
    if (values.length < least || values.length > (exact ? least : MAX_ARGUMENTS)) {
      const allowed = exact ? least : `from ${least} to ${MAX_ARGUMENTS}`;
      throw invalid(name, `takes ${allowed} arguments after the key, not ${values.length}`);
    }
    if (name === 'hset' && values.length % 2 === 1) throw invalid(name, 'takes a value for every field');
    for (const key of keys) this.#queued.push({ name, key, values });
  }

  async read(name: ReadName, given: unknown[]): Promise<unknown> {
    const [keys, rest] = this.#split(name, given);
    const outcome = await this.#runner.use((client) =>
      (Reflect.apply(client[name], client, [keys, rest]) as Promise<unknown>).catch((error) => {
        // The command's own fault, such as a wrong type, must not look like an outage, which spends no attempts.
        if (isReply(error) && !wasTurnedDown(error)) return invalid(name, `failed: ${describeError(error)}`);
        throw error;
      }),
    );
    if (outcome instanceof TxwireError) throw outcome;
    return outcome;
  }

  #split(name: string, given: unknown[]): [keys: string[], rest: unknown[]] {
    if (!this.#open) throw new TxwireError('TRANSACTION_CLOSED', 'This transaction has ended, and its tx.db with it.');
    this.#onUse();
    const rest = given.flat();
    const keys = TAKE_KEYS.has(name) ? rest.splice(0) : [rest.shift()];
    return [keys.map((key) => this.#keyspace.userKey(key, `tx.db.${name}`)), rest];
  }
}

class Handle {
  readonly #work: UserWork;

  constructor(work: UserWork) {
    this.#work = work;
  }

  static {
    for (const name of Object.keys(WRITES) as WriteName[]) {
      Reflect.set(Handle.prototype, name, function (this: Handle, ...given: unknown[]) {
        this.#work.queue(name, given);
      });
    }
    for (const name of READS) {
      Reflect.set(Handle.prototype, name, function (this: Handle, ...given: unknown[]) {
        return this.#work.read(name, given);
      });
    }
  }
}

/** ioredis would store `undefined` as an empty string, and an object as "[object Object]". */
function encodeValue(name: string, value: unknown): string | Buffer {
  // The caller may reuse its buffer before the commit.
  if (Buffer.isBuffer(value)) return Buffer.from(value);
  if (['string', 'number', 'bigint'].includes(typeof value) && !Number.isNaN(value)) return String(value);
  const found = value === null || Number.isNaN(value) ? value : typeof value;
  throw invalid(name, `takes strings, numbers and Buffers, not ${found}`);
}

function invalid(name: string, problem: string): TxwireError {
  return new TxwireError('INVALID_OPTION', `tx.db.${name} ${problem}`);
}
