import type { BodyOfType, TypeName } from './by-type.ts';
import type { SendOptions } from './options.ts';

export interface Message<Body = unknown> {
  readonly id: string;
  readonly body: Body;
  readonly key: string | undefined;
  readonly type: string | undefined;
  readonly headers: Readonly<Record<string, string>>;
  /** The name of the bus that sent it. A plain producer has none, unless `plain.origin` gives one. */
  readonly sender: string | undefined;
  /** From 1. */
  readonly attempt: number;
  /** The broker's own fields. A message that came in a pack has none. */
  readonly native: Readonly<Record<string, unknown>> | undefined;
  /** Its place in the sender's transaction. Positions start at 1. */
  readonly transaction: { readonly id: string; readonly position: number; readonly count: number };
}

/** A transaction's messages, read from the store a page at a time. Each one taken restarts the handler's timeout. */
export interface MessageStream<Body = unknown> extends AsyncIterable<Message<Body>> {
  /** How many the sender's transaction has. */
  readonly count: number;
}

export type Name<Bodies> = keyof Bodies & string;

export interface TxRequestOptions<Bodies = Record<string, unknown>> extends Omit<SendOptions, 'delayMs' | 'at'> {
  /** Requests with one id run once, and each gets the outcome. Default: a new one. */
  id?: string;
  /** The destination that gets the outcome, as a message of type `txwire.outcome` with the request's `key`. */
  replyTo: Name<Bodies>;
  /** The outcome's headers, beside any that a middleware adds to the request. They stay in this store, and the server never sees them. */
  replyHeaders?: Record<string, string>;
}

export interface Tx<Bodies = Record<string, unknown>, Db = unknown> {
  /** The driver's own client, inside the transaction. */
  readonly db: Db;
  /** Aborts when a handler's time is up, or the bus closes under it. */
  readonly signal: AbortSignal;
  /**
   * Sends if and only if the transaction commits. A message that cannot be sent throws at once. The promise never
   * rejects and need not be awaited; awaiting it keeps a very large transaction out of memory.
   */
  send<D extends Name<Bodies>, Type extends TypeName<Bodies[D]>>(
    destination: D,
    body: BodyOfType<Bodies[D], NoInfer<Type>>,
    options: SendOptions & { type: Type },
  ): Promise<void>;
  send<D extends Name<Bodies>>(destination: D, body: Bodies[D], options?: SendOptions): Promise<void>;
  /** Takes back the delayed message with that id, if and only if the transaction commits. One that has fallen due may have left. */
  cancel(destination: Name<Bodies>, id: string): Promise<void>;
  /** Makes a request if and only if the transaction commits. Its outcome comes to `replyTo`, exactly once. Otherwise as `send`. */
  request<D extends Name<Bodies>>(destination: D, body: Bodies[D], options: TxRequestOptions<Bodies>): Promise<void>;
  /** Calls back at most once, when the commit is durable: not if the process dies first. What it throws is reported. Not in `join`. */
  afterCommit(callback: () => unknown): void;
}
