import type {
  HeldKey,
  HeldRow,
  LedgerEntry,
  NewOutboxRow,
  OutboxRow,
  Part,
  Range,
  RecordTable,
  Span,
} from './store-rows.ts';

/** One `Writes` names a record at most once. */
export type RecordWrite = {
  readonly table: RecordTable;
  readonly namespace: string;
  readonly key: string;
  /** The version that the record must have, or `null` if it must not exist. Left out, anything will do. */
  readonly expect?: string | null | undefined;
} & (
  | {
      readonly op: 'put';
      readonly value: string;
      readonly version: string;
      readonly dueAt: number | null;
      readonly size?: number;
    }
  /** Changes an existing record and keeps its value. */
  | { readonly op: 'touch'; readonly version: string; readonly dueAt: number | null }
  | { readonly op: 'delete' }
);

/** Writes the whole row, and indexes it by `causeOf`. It must have the version `expect`, or with `null` must not exist. */
export interface HeldPut {
  readonly op: 'put';
  readonly row: HeldRow;
  readonly expect: string | null;
  /** Deletes the parts that it had: all, or those at these positions. */
  readonly dropParts?: boolean | readonly number[] | undefined;
}

/** One `Writes` names a held row at most once. */
export type HeldWrite =
  | HeldPut
  /** Sets `dueAt` if the row has this version. If not, it is skipped, and that is no conflict. */
  | (HeldKey & { readonly op: 'touch'; readonly version: string; readonly dueAt: number })
  /** Deletes the row with its parts. With `expect`, it must have that version. */
  | (HeldKey & { readonly op: 'delete'; readonly expect?: string | undefined });

export type OutboxRewrite = Pick<NewOutboxRow, 'sender' | 'messages' | 'payload'> & Pick<OutboxRow, 'position'>;

/**
 * Applied in the order listed here, all or none. An expectation that does not hold is a `CONFLICT`. Lists may be empty,
 * and may have a million items.
 */
export interface Writes {
  /** Ids that must be in the ledger: proof that lazy commits outlived any crash of the server. */
  readonly expectRecorded?: { readonly namespace: string; readonly ids: readonly string[] } | undefined;
  readonly records?: readonly RecordWrite[] | undefined;
  /** Deletes every record of a namespace. */
  readonly clear?: readonly { readonly table: RecordTable; readonly namespace: string }[] | undefined;
  /** In order. */
  readonly enqueue?: readonly NewOutboxRow[] | undefined;
  /** `CONFLICT` if the server has crashed since these rows were read, and may have lost the lazy commits that made them. */
  readonly dequeue?: { readonly sender: string; readonly positions: readonly string[] } | undefined;
  /** Changes outbox rows, which keep their places. One that has gone is skipped. */
  readonly rewrite?: readonly OutboxRewrite[] | undefined;
  /** Deletes ledger rows. */
  readonly forget?: readonly { readonly namespace: string; readonly id: string }[] | undefined;
  /**
   * Adds numbers to a set, which is kept as ranges that neither overlap nor touch. These may overlap each other and what is
   * there. This is the one write that is no plain put: all replicas add neighbouring numbers at once, and would keep
   * losing to each other if core read the ranges first. On PostgreSQL, ten writers got 250 to 330 writes a second that way,
   * and 740 with one statement. `union` gives the result.
   */
  readonly ranges?: readonly (Range & { readonly namespace: string })[] | undefined;
  readonly held?: readonly HeldWrite[] | undefined;
  /** Inserts parts. Each has a new or dropped position, in a row that `held` puts. */
  readonly parts?: readonly Part[] | undefined;
}

export interface Claim {
  readonly namespace: string;
  /** Inserted into the ledger unless already there. The ids are distinct. */
  readonly entries: readonly LedgerEntry[];
  /** The rest are questions. Their answers reflect all that had committed when the claim was made. */
  readonly probes: readonly string[];
  readonly spans: readonly Span[];
  readonly held: readonly string[];
}

export interface ClaimResult {
  /** Ids of the entries that were already in the ledger. */
  readonly existing: readonly string[];
  /** The probes that are in the ledger. No probe is also an entry. */
  readonly found: readonly string[];
  /** The `taken` ranges that overlap the spans. May repeat one. */
  readonly taken: readonly Span[];
  /** The held rows that exist for the transaction ids in `held`. */
  readonly versions: readonly { readonly transaction: string; readonly version: string }[];
}
