import type { HeldRow, Range, RecordTable, Rows, Span, Table } from './store-rows.ts';

/** Each read sees everything that committed before it. A session's reads need not see its own writes. */
export interface Reads {
  /** The rows that exist for these keys, once each and in any order. A held row's key is its `transaction`. */
  get<T extends RecordTable | 'ledger' | 'held'>(
    table: T,
    namespace: string,
    keys: readonly string[],
  ): Promise<Rows[T][]>;
  scan<T extends Table>(table: T, scan: Scans[T]): Promise<Rows[T][]>;
  /** One tally for each group of the matching rows. With no such rows there is none. */
  count<T extends keyof Tallies>(table: T, where: Tallies[T]['where']): Promise<Tallies[T]['tally'][]>;
  /** The ranges of both kinds that overlap the spans: for each span and kind, the lowest `limit`. May repeat one. */
  ranges(namespace: string, spans: readonly Span[], limit: number): Promise<Range[]>;
  /** Answers every question in one query, which is all that an idle bus asks. */
  poll(poll: Poll): Promise<PollResult>;
}

/** Rows with `dueAt <= dueBy`, earliest first. Those due at one time come in their table's own order. */
interface Due {
  readonly dueBy: number;
  readonly limit: number;
}

/** Rows in their table's own order. */
interface Page<Key> {
  /** Starts just past this one. */
  readonly after?: Key | undefined;
  readonly limit: number;
}

interface Payloads {
  /** Stops after the row whose payload takes the total past this. */
  readonly maxBytes?: number | undefined;
  /** Literal, case-sensitive text that the payload must have. It may be slow. */
  readonly search?: string | undefined;
}

/** With `false`, each `value` or `payload` comes back empty. */
type Values = { readonly values?: boolean | undefined };

/** A row must match every field that is given. */
export interface HeldWhere {
  readonly id?: string | undefined;
  readonly namespace?: string | undefined;
  readonly transaction?: string | undefined;
  readonly destination?: string | undefined;
  readonly sender?: string | undefined;
  readonly stream?: string | undefined;
  readonly number?: number | undefined;
  /** One of the row's `keys`. */
  readonly key?: string | undefined;
  /** Any of these. */
  readonly reasons?: readonly string[] | undefined;
  /** What `causeOf` gave for the row when it was put. */
  readonly cause?: string | undefined;
}

/** The scans of each table. Unless it says otherwise, an index must answer each. Records are in order of `key`. */
export interface Scans extends Record<RecordTable, { readonly namespace: string } & (Due | Page<string>) & Values> {
  /** In the order in which they were enqueued. */
  outbox: { readonly sender: string } & Due & Payloads;
  /** Of every namespace. A row is due at its `keepUntil`. */
  ledger: Due;
  /**
   * In order of `id`. Any `HeldWhere` may be asked for. These must be quick: `id`; `namespace` with `stream` and `number`; and one
   * of the `reasons`, with or without `cause`.
   */
  held:
    | ({ readonly namespace: string } & Due)
    /** The rows that are not leased, and whose `blockedBy` is one of these, in any order. Most often there is none. */
    | { readonly namespace: string; readonly blockedBy: readonly string[]; readonly limit: number }
    | (HeldWhere & Page<string> & { readonly reverse?: boolean | undefined });
  /** Each row's in order of `position`. `limit` and `maxBytes` apply to each row. */
  parts: { readonly heldIds: readonly string[] } & Page<number> & Omit<Payloads, 'search'> & Values;
}

export interface Tally {
  readonly rows: number;
  /** The sum of records' `size`, of outbox rows' `messages`, or of held rows' `parts`. */
  readonly size: number;
}

/** `oldestAt` is the lowest `createdAt`. */
export interface Tallies extends Record<RecordTable, { where: { readonly namespace: string }; tally: Tally }> {
  /** By destination, and by whether they are due after `now`. */
  outbox: {
    where: { readonly sender: string; readonly now: number };
    tally: Tally & { readonly destination: string; readonly delayed: boolean; readonly oldestAt: number };
  };
  /** All rows, by namespace, destination and reason. An index or kept counts must answer this, and the next. */
  held: {
    where: Record<string, never>;
    tally: Tally & Pick<HeldRow, 'namespace' | 'destination' | 'reason' | 'bytes'> & { readonly oldestAt: number };
  };
  /** A page of the causes of the held rows with these reasons: those with most rows first, then in order of cause. */
  causes: {
    where: { readonly reasons: readonly string[]; readonly offset: number; readonly limit: number };
    tally: { readonly reason: string; readonly cause: string; readonly rows: number };
  };
}

/** Some rows of one table. An outbox row's namespace is its sender. The ledger is asked about as a whole. */
export interface RowSet {
  readonly table: Exclude<Table, 'parts'>;
  readonly namespace: string;
}

export interface Poll {
  readonly now: number;
  /** Whether each has a row that is due at `now`. */
  readonly due: readonly RowSet[];
  /** The versions of these records of the `state` table. */
  readonly watch: readonly { readonly namespace: string; readonly key: string }[];
}

/** Lists line up with the question's. */
export interface PollResult {
  readonly due: readonly boolean[];
  readonly watch: readonly (string | null)[];
}
