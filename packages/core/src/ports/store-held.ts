export interface HeldKey {
  readonly scope: string;
  /** The sender's transaction id. */
  readonly transaction: string;
}

/** What core may change on a held row. */
export interface HeldState {
  readonly reason: string;
  readonly error: string | null;
  /** When core wants to look at it again; `null` for never. */
  readonly dueAt: number | null;
  /** Whether a worker has taken it. A leased row that falls due was abandoned. */
  readonly leased: boolean;
  readonly blockedBy: string | null;
  readonly keys: readonly string[];
  readonly stream: string | null;
  readonly number: number | null;
  /** The rest of core's notes. */
  readonly detail: string;
  readonly version: string;
}

/** One transaction that cannot be handled, or sent, right now. */
export interface HeldRow extends HeldKey, HeldState {
  /** This side's own id for it, unique across scopes. */
  readonly id: string;
  readonly destination: string;
  readonly sender: string;
  readonly createdAt: number;
  /** The sender's word that the transaction is complete, once it has come. */
  readonly seal: string | null;
  /** How many parts it has, and the sum of their payloads' UTF-8 bytes. */
  readonly parts: number;
  readonly bytes: number;
}

export interface Part {
  readonly heldId: string;
  readonly position: number;
  readonly payload: string;
}

/**
 * Inserts `row` unless its scope and transaction have one, and adds the parts whose positions are new to that row. An
 * existing row takes `row.seal` if it has none, and `row.version` if it gained a part or a seal; the rest of it stays.
 * One `Writes` stages a row at most once, with distinct positions.
 */
export interface Staging {
  readonly row: Omit<HeldRow, 'parts' | 'bytes'>;
  readonly parts: readonly Omit<Part, 'heldId'>[];
}

/** Replaces a row's state. The row must have version `expect`, else `CONFLICT`. */
export interface Amendment extends HeldKey {
  readonly expect: string;
  readonly state: HeldState;
  /** Also deletes its parts, and sets `parts` and `bytes` to 0. */
  readonly dropParts?: boolean | undefined;
}

/**
 * Takes up to `limit` rows of a scope: first those with `dueAt <= now`, earliest first (ties by `id`), and then their
 * followers, nearest first, up to `depth` steps away. A follower is a row that is not leased and whose `blockedBy` is the
 * `transaction` of a row taken. Each gets `leased`, `dueAt = until` and `version`.
 */
export interface HeldLease {
  readonly scope: string;
  readonly now: number;
  readonly until: number;
  readonly version: string;
  readonly limit: number;
  readonly depth: number;
}

export interface HeldFilter {
  readonly id?: string | undefined;
  readonly scope?: string | undefined;
  readonly transaction?: string | undefined;
  readonly destination?: string | undefined;
  readonly sender?: string | undefined;
  /** One of the row's `keys`. */
  readonly key?: string | undefined;
  /** Any of these. */
  readonly reasons?: readonly string[] | undefined;
  /** With `scope`, these two are answered from an index. */
  readonly stream?: string | undefined;
  readonly number?: number | undefined;
  /** Literal, case-sensitive text within the row's `transaction`, `error` or one of its `keys`. */
  readonly search?: string | undefined;
}

export interface HeldTally {
  readonly scope: string;
  readonly destination: string;
  readonly reason: string;
  readonly rows: number;
  readonly parts: number;
  readonly bytes: number;
  /** The lowest `createdAt`. */
  readonly oldestAt: number;
}
