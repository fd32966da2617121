import { hasCode } from '../model/errors.ts';
import type { Runtime } from '../ports/runtime.ts';
import type { Reads } from '../ports/store.ts';
import type { RecordWrite, Shelf, StoredRecord } from '../ports/store-rows.ts';
import { paged } from '../support/collections.ts';

export interface Entry<T> extends Omit<StoredRecord, 'value'> {
  readonly value: T;
}

/** One scope of one shelf, with JSON values. It reads through what it is given, and only describes writes. */
export class Records<T> {
  readonly shelf: Shelf;
  readonly scope: string;
  readonly #runtime: Runtime;

  constructor(runtime: Runtime, shelf: Shelf, scope: string) {
    this.#runtime = runtime;
    this.shelf = shelf;
    this.scope = scope;
  }

  async get(reads: Reads, key: string): Promise<Entry<T> | undefined> {
    return (await this.getMany(reads, [key])).get(key);
  }

  async getMany(reads: Reads, keys: readonly string[]): Promise<Map<string, Entry<T>>> {
    const found = keys.length > 0 ? await reads.get(this.shelf, this.scope, keys) : [];
    return new Map(found.map((record) => [record.key, parse<T>(record)]));
  }

  async page(reads: Reads, after: string | undefined, limit: number): Promise<Entry<T>[]> {
    return (await reads.scan(this.shelf, this.scope, { after, limit })).map(parse<T>);
  }

  async all(reads: Reads): Promise<Entry<T>[]> {
    const entries: Entry<T>[] = [];
    for await (const page of paged<Entry<T>>(1000, (last, limit) => this.page(reads, last?.key, limit))) {
      entries.push(...page);
    }
    return entries;
  }

  async due(reads: Reads, now: number, limit: number): Promise<Entry<T>[]> {
    return (await reads.due(this.shelf, this.scope, { now, limit })).map(parse<T>);
  }

  put(
    key: string,
    value: T,
    options: { dueAt?: number | null; expect?: string | null | undefined; size?: number } = {},
  ): RecordWrite & { op: 'put' } {
    const { shelf, scope } = this;
    const { dueAt = null, expect, size } = options;
    return {
      op: 'put',
      shelf,
      scope,
      key,
      value: JSON.stringify(value),
      version: this.#runtime.uuid(),
      dueAt,
      expect,
      size,
    };
  }

  /** Puts a value, provided that the record is still as it was read, or still absent. */
  replace(
    key: string,
    read: { version: string } | undefined,
    value: T,
    dueAt: number | null = null,
  ): RecordWrite & { version: string } {
    return this.put(key, value, { dueAt, expect: read?.version ?? null });
  }

  touch(key: string, dueAt: number | null, expect?: string): RecordWrite & { version: string } {
    return { op: 'touch', shelf: this.shelf, scope: this.scope, key, version: this.#runtime.uuid(), dueAt, expect };
  }

  delete(key: string, expect?: string): RecordWrite {
    return { op: 'delete', shelf: this.shelf, scope: this.scope, key, expect };
  }
}

function parse<T>(record: StoredRecord): Entry<T> {
  return { ...record, value: JSON.parse(record.value) };
}

/** Whether the write went through: false if another writer got there first. */
export async function won(write: Promise<unknown>): Promise<boolean> {
  try {
    await write;
    return true;
  } catch (error) {
    if (hasCode(error, 'CONFLICT')) return false;
    throw error;
  }
}

/** Repeats a read and the write that depends on it until no other writer comes between them. */
export async function untilWon<T>(readAndWrite: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await readAndWrite();
    } catch (error) {
      if (!hasCode(error, 'CONFLICT') || tries === 100) throw error;
    }
  }
}
