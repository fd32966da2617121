import type { Amendment, HeldKey, Staging } from './store-held.ts';

/** One transaction's messages for one destination, until the relay numbers them. */
export interface NewOutboxRow {
  readonly sender: string;
  readonly destination: string;
  /** 0 unless delayed. */
  readonly dueAt: number;
  readonly createdAt: number;
  readonly messages: number;
  readonly payload: string;
}

export interface OutboxRow {
  /** The store's own handle on the row. */
  readonly position: string;
  readonly destination: string;
  readonly payload: string;
}

export interface Tally {
  readonly rows: number;
  readonly size: number;
  readonly oldestAt: number;
}

/** Tables of records. They have one shape, and are apart because their rows differ in size and lifetime. */
export const SHELVES = ['sent', 'dispatch', 'keys', 'requests', 'state'] as const;
export type Shelf = (typeof SHELVES)[number];

export interface StoredRecord {
  readonly key: string;
  readonly value: string;
  readonly version: string;
  /** When core wants to look at it again; `null` for never. */
  readonly dueAt: number | null;
  /** A quantity for `tally` to add up. */
  readonly size: number;
}

/** One `Writes` names a record at most once. */
export type RecordWrite = {
  readonly shelf: Shelf;
  readonly scope: string;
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

export interface LedgerEntry {
  readonly id: string;
  /** The transaction's number, if it has one. */
  readonly stream?: string | undefined;
  readonly number?: number | undefined;
  readonly keepUntil: number;
}

export interface LedgerRow extends Omit<LedgerEntry, 'keepUntil'> {
  readonly scope: string;
}

/** Numbers `from` to `to`, both included. They are safe integers, 0 or more. */
export interface Span {
  readonly stream: string;
  readonly from: number;
  readonly to: number;
}

/**
 * `taken` numbers are done or held whole, so a further copy is a duplicate. `waived` numbers are not waited for.
 * Ranges of one scope, stream and kind never overlap or touch: the store merges them.
 */
export interface Range extends Span {
  readonly kind: 'taken' | 'waived';
}

export interface Claim {
  readonly scope: string;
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

/** Applied in the order listed here. Lists may be empty, and may have a million items. */
export interface Writes {
  /** Ids that must be in the ledger, else `CONFLICT`: proof that lazy commits outlived any crash of the server. */
  readonly expectRecorded?: { readonly scope: string; readonly ids: readonly string[] } | undefined;
  readonly records?: readonly RecordWrite[] | undefined;
  /** Deletes every record of a scope. */
  readonly clear?: readonly { readonly shelf: Shelf; readonly scope: string }[] | undefined;
  /** In order. */
  readonly enqueue?: readonly NewOutboxRow[] | undefined;
  /** `CONFLICT` if the server has crashed since these rows were read, and may have lost the lazy commits that made them. */
  readonly dequeue?: { readonly sender: string; readonly positions: readonly string[] } | undefined;
  /** Deletes ledger rows. */
  readonly forget?: readonly { readonly scope: string; readonly id: string }[] | undefined;
  /** Adds numbers to the ranges. They may overlap each other and what is there. */
  readonly ranges?: readonly (Range & { readonly scope: string })[] | undefined;
  readonly stage?: readonly Staging[] | undefined;
  readonly amend?: readonly Amendment[] | undefined;
  /** Sets `dueAt` on those of the rows that are leased and still have this version. */
  readonly renew?: readonly (HeldKey & { readonly version: string; readonly dueAt: number })[] | undefined;
  /** Deletes held rows with their parts. With `expect`, the row must have that version, else `CONFLICT`. */
  readonly remove?: readonly (HeldKey & { readonly expect?: string | undefined })[] | undefined;
  /** Sets `dueAt` on the rows that are not leased and whose `blockedBy` is one of these. Keeps their versions. */
  readonly wake?:
    | readonly { readonly scope: string; readonly blockedBy: readonly string[]; readonly dueAt: number }[]
    | undefined;
}
