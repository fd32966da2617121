import type { HeldRow, LedgerEntry, NewOutboxRow, Part, Span, StoredRecord } from '@txwire/core/adapter';

/** A value that a transaction appended to one of the user's lists. */
export interface Appended {
  readonly list: string;
  readonly value: unknown;
  /** The same for all that one transaction appended, and higher for later commits. */
  readonly commit: number;
}

/** What each table holds. Rows are never changed in place, so copies of a table can share them. */
interface Rows {
  outbox: NewOutboxRow & { readonly position: number };
  records: StoredRecord;
  ledger: LedgerEntry & { readonly namespace: string };
  /** Sorted, by stream and kind. */
  ranges: readonly Span[];
  held: HeldRow;
  parts: Part;
  lists: Appended;
  counters: number;
}

type Table = keyof Rows;
type Key = string | number;
export type Undo = (() => void)[];

/** Joins names into one key. They hold no NUL. */
export function path(...names: string[]): string {
  return names.join('\0');
}

/** Tables of rows, found by a group and then a key, with changes that can be undone. */
export class Data {
  readonly #tables = new Map<Table, Map<string, Map<Key, unknown>>>();
  #undo: Undo = [];

  get<T extends Table>(table: T, group: string, key: Key): Rows[T] | undefined {
    return this.#tables.get(table)?.get(group)?.get(key) as Rows[T] | undefined;
  }

  /** A group's rows, or all of the table's. */
  rows<T extends Table>(table: T, group?: string): Rows[T][] {
    const groups = this.#tables.get(table);
    const chosen = group === undefined ? [...(groups?.values() ?? [])] : [groups?.get(group)];
    return chosen.flatMap((rows) => [...(rows?.values() ?? [])]) as Rows[T][];
  }

  /** `undefined` deletes the row. */
  set<T extends Table>(table: T, group: string, key: Key, row: Rows[T] | undefined): void {
    const before = this.get(table, group, key);
    this.#undo.push(() => this.#place(table, group, key, before));
    this.#place(table, group, key, row);
  }

  /** Counts from 1. */
  next(counter: string): number {
    const value = (this.get('counters', '', counter) ?? 0) + 1;
    this.set('counters', '', counter, value);
    return value;
  }

  /** Makes all of the changes or none, and returns the way to take them back. */
  atomically(change: () => void): Undo {
    const undo: Undo = [];
    this.#undo = undo;
    try {
      change();
    } catch (error) {
      revert(undo);
      throw error;
    }
    return undo;
  }

  copy(): Data {
    const copy = new Data();
    for (const [table, groups] of this.#tables) {
      copy.#tables.set(table, new Map([...groups].map(([group, rows]) => [group, new Map(rows)])));
    }
    return copy;
  }

  #place(table: Table, group: string, key: Key, row: unknown): void {
    const groups = this.#tables.get(table) ?? new Map<string, Map<Key, unknown>>();
    const rows = groups.get(group) ?? new Map<Key, unknown>();
    this.#tables.set(table, groups.set(group, rows));
    if (row === undefined) rows.delete(key);
    else rows.set(key, row);
    if (rows.size === 0) groups.delete(group);
  }
}

export function revert(undo: Undo): void {
  for (const step of undo.toReversed()) step();
}

export function byBytes(a: string, b: string): number {
  return Buffer.compare(Buffer.from(a), Buffer.from(b));
}
