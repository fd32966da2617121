import type { Runtime } from '../ports/runtime.ts';
import type { OpenStore } from '../ports/store.ts';
import type { Reads } from '../ports/store-reads.ts';
import type { StoredRecord } from '../ports/store-rows.ts';
import { type Entry, parse, type Records } from './records.ts';

interface Group {
  /** Its first member's. */
  readonly reads: Reads;
  readonly keys: Set<string>;
  readonly found: Promise<Map<string, StoredRecord>>;
}

const GROUP_KEYS = 256;

/**
 * Makes one read of those that are asked for in one turn of the event loop. Each caller sees all that committed before it asked.
 *
 * The read goes through the first caller's session, so that open transactions never wait for a further connection. Use it only
 * at the start of a transaction: later, that session may be busy with a statement that waits for another member's locks.
 * Unlike those of `GroupReader`, one group never waits for the one before.
 */
export class SharedReader<T> {
  readonly #runtime: Runtime;
  readonly #records: Records<T>;
  readonly #singleSession: boolean;
  #gathering: Group | undefined;

  constructor({ runtime, store }: { runtime: Runtime; store: OpenStore }, records: Records<T>) {
    this.#runtime = runtime;
    this.#records = records;
    this.#singleSession = store.maxSessions === 1;
  }

  async get(reads: Reads, key: string): Promise<Entry<T> | undefined> {
    const [row] = await this.rows(reads, [key]);
    return row && parse<T>(row);
  }

  /** Those that exist, with their values as text. */
  async rows(reads: Reads, keys: readonly string[]): Promise<StoredRecord[]> {
    if (this.#singleSession) return this.#read(reads, keys);
    if (!this.#gathering || this.#gathering.keys.size >= GROUP_KEYS) this.#gathering = this.#gather(reads);
    const group = this.#gathering;
    for (const key of keys) group.keys.add(key);
    try {
      const found = await group.found;
      return keys.flatMap((key) => found.get(key) ?? []);
    } catch (error) {
      if (group.reads === reads) throw error;
      // The loss of another's session must not fail this transaction.
      return this.#read(reads, keys);
    }
  }

  #gather(reads: Reads): Group {
    const keys = new Set<string>();
    const found = new Promise<void>((resolve) => this.#runtime.after(0, resolve)).then(async () => {
      if (this.#gathering?.keys === keys) this.#gathering = undefined;
      return new Map((await this.#read(reads, [...keys])).map((row) => [row.key, row]));
    });
    return { reads, keys, found };
  }

  #read(reads: Reads, keys: readonly string[]): Promise<StoredRecord[]> {
    return reads.get(this.#records.table, this.#records.namespace, keys);
  }
}
