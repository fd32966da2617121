/** The rows that a store keeps. Core gives every field its meaning; a store only reads and writes them. */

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

export interface OutboxRow extends Pick<NewOutboxRow, 'destination' | 'payload'> {
  /** The store's own handle on the row. */
  readonly position: string;
}

/** Tables of records. They have one shape, and are apart because their rows differ in size and lifetime. */
export const RECORD_TABLES = ['sent', 'dispatch', 'keys', 'requests', 'state'] as const;
export type RecordTable = (typeof RECORD_TABLES)[number];

export interface StoredRecord {
  readonly key: string;
  readonly value: string;
  readonly version: string;
  /** When core wants to look at it again; `null` for never. */
  readonly dueAt: number | null;
  /** A quantity for `count` to add up. */
  readonly size: number;
}

export interface LedgerEntry {
  readonly id: string;
  /** The transaction's number, if it has one. */
  readonly stream?: string | undefined;
  readonly number?: number | undefined;
  /** When it falls due. */
  readonly keepUntil: number;
}

export interface LedgerRow extends Omit<LedgerEntry, 'keepUntil'> {
  readonly namespace: string;
}

/** Numbers `from` to `to`, both included. They are safe integers, 0 or more. */
export interface Span {
  readonly stream: string;
  readonly from: number;
  readonly to: number;
}

/** `taken` numbers are done or held whole, so a further copy is a duplicate. `waived` numbers are not waited for. */
export interface Range extends Span {
  readonly kind: 'taken' | 'waived';
}

export interface HeldKey {
  readonly namespace: string;
  /** The sender's transaction id. */
  readonly transaction: string;
}

/** One transaction that cannot be handled, or sent, right now. The fields up to `createdAt` never change. */
export interface HeldRow extends HeldKey {
  /** This side's own id for it, unique across namespaces. */
  readonly id: string;
  readonly destination: string;
  readonly sender: string;
  readonly createdAt: number;
  readonly version: string;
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
  /** The sender's word that the transaction is complete, once it has come. */
  readonly commitRecord: string | null;
  /** How many parts it has, and the sum of their payloads' UTF-8 bytes. */
  readonly parts: number;
  readonly bytes: number;
  /** The rest of core's notes. */
  readonly detail: string;
}

/** One message of a held transaction. */
export interface Part {
  readonly heldId: string;
  readonly position: number;
  readonly payload: string;
}

export interface Rows extends Record<RecordTable, StoredRecord> {
  outbox: OutboxRow;
  ledger: LedgerRow;
  held: HeldRow;
  parts: Part;
}

export type Table = keyof Rows;
