import type { Finding } from './finding.ts';
import type { Reads } from './store-reads.ts';
import type { Claim, ClaimResult, Writes } from './store-writes.ts';

/**
 * A store's settings, as a store function returns them. One value can serve several buses.
 *
 * Strings that pass this port are well-formed and have no NUL; keys and ids are at most 1,024 bytes, and sort by
 * their UTF-8 bytes. Times are whole milliseconds on core's clock: a store never compares them with its own.
 *
 * A call that fails for want of the server rejects within a bounded time, with `STORE_UNAVAILABLE`, or with
 * `COMMIT_UNKNOWN` if its writes may have committed. The store recovers by itself.
 */
export interface Store<Db = unknown> {
  /** Connects, and brings the schema up to date. Safe when replicas start together. */
  open(context: StoreContext): Promise<OpenStore<Db>>;
}

export interface StoreContext {
  /** Reports a background failure. Never holds credentials. */
  onError(error: Error): void;
}

export interface OpenStore<Db = unknown> extends Reads {
  /** How many sessions can be open at once. Above 1, reads and `write` never wait for a session to end. */
  readonly maxSessions: number;
  /** The same object for all the open stores that draw on one set of sessions, so that core can share those fairly. */
  readonly pool?: object | undefined;
  /** How long the store waits for its server, and so how long core lets a caller wait for a session. Default 60 s. */
  readonly timeoutMs?: number | undefined;
  /** Whether `begin` honours `isolation`. A store with one session has every level without it. */
  readonly isolates?: boolean | undefined;
  /**
   * Applies all of the writes or none. When it resolves they are durable, and so is every commit that was visible
   * before the call. Rejects with `CONFLICT` if an expectation does not hold.
   */
  write(writes: Writes): Promise<void>;
  /** Waits for a free session, first come first served. */
  session(): Promise<Session<Db>>;
  /**
   * Returns a way to write within a transaction that the app opened. Rejects with `NOT_IN_TRANSACTION` if the handle
   * is not in one.
   */
  join(handle: unknown): Promise<Joined<Db>>;
  /** Server settings that can lose committed work. */
  diagnose(): Promise<Finding[]>;
  /** Aborts open sessions and closes the store's own connections, within a bounded time. The app's pool stays open. */
  close(): Promise<void>;
}

export interface Joined<Db = unknown> {
  readonly db: Db;
  readonly savepoints?: Savepoints | undefined;
  /** Only `enqueue` and `records`, as for `Session.write`, in the order of the calls. */
  write(writes: Writes): Promise<void>;
  /**
   * After a write: resolves to true as soon as the app's transaction has ended, and a read would see what it committed. Resolves
   * to false if that takes longer than `withinMs`, or cannot be found out. It never rejects, and works after `release`.
   */
  readonly ended?: ((withinMs: number) => Promise<boolean>) | undefined;
  /** Called once, when core has no more to do in this transaction. */
  release?(): void;
}

/**
 * Lets core find out which sends a rollback to a savepoint has undone. The store keeps one number, the mark, inside the
 * transaction, so that such a rollback restores an earlier one. It starts as 0.
 */
export interface Savepoints {
  /** Whether the user may have made a savepoint, or rolled back to one, since the mark was last set. */
  readonly moved: boolean;
  /**
   * Sets the mark, after the user's earlier statements and before any later one, and resolves to the mark that it replaced.
   * If a joined transaction has gone back to before the join, it gives -1, or rejects if it cannot be sure. Resolves to nothing, and sets nothing, if the
   * transaction has failed and is waiting for a rollback.
   */
  mark(number: number): Promise<number | undefined>;
}

export const ISOLATION_LEVELS = ['read committed', 'repeatable read', 'serializable'] as const;
export type IsolationLevel = (typeof ISOLATION_LEVELS)[number];

/**
 * A run of transactions, one after another. Calls take effect in the order they were made, and `begin` may be called
 * without waiting for the `commit` or `rollback` before it, so that both can share a round trip. Each call has its own
 * outcome: a failed commit does not fail the next `begin` while the server is there.
 */
export interface Session<Db = unknown> extends Reads {
  /**
   * Opens a transaction and inserts the claim's entries. Resolves to `busy`, after a short wait, if an open
   * transaction elsewhere has inserted one of them; then no transaction is open.
   */
  begin(options: BeginOptions): Promise<Begun<Db> | 'busy'>;
  /**
   * Writes within the open transaction, to keep them out of memory, and before any statement that the user makes later.
   * Only `enqueue` and `records`.
   */
  write(writes: Writes): Promise<void>;
  /**
   * Commits the claim, the user's work and these writes as one. Whatever the outcome, no transaction is open after it.
   * Rejects with `CONFLICT` as `write` does, with `COMMIT_REJECTED` if the user's work cannot commit (a deferred
   * constraint, an error that was swallowed), and with `COMMIT_TORN` if a store that cannot roll back applied the claim
   * and only some of that work.
   */
  commit(writes: Writes): Promise<void>;
  /**
   * Rejects with `STORE_UNAVAILABLE` if the transaction had already been lost with its connection, and with
   * `COMMIT_TORN` if the user's own statements had committed it. It does not wait for a statement of the user's to end.
   */
  rollback(): Promise<void>;
  /** Ends the session. An open transaction is abandoned at once, even in the middle of a statement. */
  release(): void;
}

export interface BeginOptions {
  readonly claim?: Claim | undefined;
  /** If this process freezes for that long, the store may end the transaction, so that another can take over. */
  readonly idleMs?: number | undefined;
  /** The commit need not be durable until the next `OpenStore.write`. Commits are only ever lost newest first. */
  readonly lazy?: boolean | undefined;
  /** Left out, the store's own default. */
  readonly isolation?: IsolationLevel | undefined;
}

export interface Begun<Db = unknown> extends ClaimResult {
  /** The user's handle. It throws `TRANSACTION_CLOSED` once this transaction has ended. */
  readonly db: Db;
  /** For a store whose users can make savepoints. */
  readonly savepoints?: Savepoints | undefined;
  /** Whether the server has refused some of this transaction because of a concurrent one, so that it should run again. */
  lostRace?(): boolean;
}
