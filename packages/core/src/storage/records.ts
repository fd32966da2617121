import { hasCode } from '../model/errors.ts';
import type { Runtime } from '../ports/runtime.ts';
import type { Reads } from '../ports/store-reads.ts';
import type { RecordTable, StoredRecord } from '../ports/store-rows.ts';
import type { RecordWrite } from '../ports/store-writes.ts';
import { paged } from '../support/collections.ts';

export interface Entry<T> extends Omit<StoredRecord, 'value'> {
  readonly value: T;
}

/** One namespace of one table, with JSON values. It reads through what it is given, and only describes writes. */
export class Records<T> {
  readonly table: RecordTable;
  readonly namespace: string;
  readonly #runtime: Runtime;

  constructor(runtime: Runtime, table: RecordTable, namespace: string) {
    this.#runtime = runtime;
    this.table = table;
    this.namespace = namespace;
  }

  async get(reads: Reads, key: string): Promise<Entry<T> | undefined> {
    return (await this.getMany(reads, [key])).get(key);
  }

  async getMany(reads: Reads, keys: readonly string[]): Promise<Map<string, Entry<T>>> {
    const found = keys.length > 0 ? await reads.get(this.table, this.namespace, keys) : [];
    return new Map(found.map((record) => [record.key, parse<T>(record)]));
  }

  async page(reads: Reads, after: string | undefined, limit: number): Promise<Entry<T>[]> {
    return (await reads.scan(this.table, { namespace: this.namespace, after, limit })).map(parse<T>);
  }

  async all(reads: Reads): Promise<Entry<T>[]> {
    const entries: Entry<T>[] = [];
    for await (const page of paged<Entry<T>>(1000, (last, limit) => this.page(reads, last?.key, limit))) {
      entries.push(...page);
    }
    return entries;
  }

  async due(reads: Reads, now: number, limit: number): Promise<Entry<T>[]> {
    return (await reads.scan(this.table, { namespace: this.namespace, dueBy: now, limit })).map(parse<T>);
  }

  /** Records without their values, which may be large. */
  outlines(
    reads: Reads,
    scan: { after?: string | undefined; limit: number } | { dueBy: number; limit: number },
  ): Promise<StoredRecord[]> {
    return reads.scan(this.table, { namespace: this.namespace, ...scan, values: false });
  }

  put(
    key: string,
    value: T,
    options: { dueAt?: number | null; expect?: string | null | undefined; size?: number } = {},
  ): RecordWrite & { op: 'put' } {
    const { table, namespace } = this;
    const { dueAt = null, expect, size } = options;
    return {
      op: 'put',
      table,
      namespace,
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
    return {
      op: 'touch',
      table: this.table,
      namespace: this.namespace,
      key,
      version: this.#runtime.uuid(),
      dueAt,
      expect,
    };
  }

  delete(key: string, expect?: string): RecordWrite {
    return { op: 'delete', table: this.table, namespace: this.namespace, key, expect };
  }
}

export function parse<T>(record: StoredRecord): Entry<T> {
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
