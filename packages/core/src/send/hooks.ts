import type { Destination } from '../environment/destinations.ts';
import type { TxRequestOptions } from '../model/message.ts';
import type { StoredMessage } from '../model/wire/fragment.ts';
import type { RecordWrite } from '../ports/store-writes.ts';
import type { OpenTransaction } from './open-transaction.ts';

/** The hook behind `tx.request`. */
export type Ask = (
  open: OpenTransaction,
  destination: string,
  body: unknown,
  options: TxRequestOptions,
) => Promise<void>;

/** Staging's hook: it sends one open transaction's messages ahead of the commit. */
export interface Ahead {
  add(message: StoredMessage, weight: number): void;
  /** Resolves when the broker has kept up, or is no longer waited for. */
  room(): Promise<void>;
  /** Sends nothing more, and says what went. */
  stop(): { count: number; lost: boolean } | undefined;
  /** Lets receivers drop the parts now, rather than when they expire. */
  rollBack(): Promise<void>;
}

export type SendAhead = (destination: Destination, transaction: string, type: string | undefined) => Ahead;

/** How far a stream goes. */
export interface StreamEnd {
  destination: string;
  lane?: string | undefined;
  high: number;
  /** When `high` was numbered. */
  at: number;
  /** The paths that it is sent on. The first release did not say. */
  paths?: string[];
}

/** Repair's hook: it runs for as long as the relay does. */
export interface Repair {
  start(): void;
  /** Returns a write that commits with the stream's new numbers. */
  numbered(stream: string, end: StreamEnd): RecordWrite;
  /** For each stream that has one, the number after which its segments must be kept. */
  keepAfter(streams: readonly string[]): Promise<Map<string, number>>;
  /** A broker that was away may have lost data. */
  reconnected(): void;
  drain(): Promise<void>;
  stop(): Promise<void>;
}
