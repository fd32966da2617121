import { Roster, Semaphore } from '@txwire/core/adapter';

/** The size of a pool that a store makes for itself. */
export const OWN_POOL_SIZE = 20;
/** One for a session, one for the store's own statements, and one that is left to the app. */
export const LEAST_CONNECTIONS = 3;

const CHECKS_PER_TIMEOUT = 10;

/** How all the stores that use one pool divide it. */
export class Shares {
  /** One connection is never a session's, so that reads and writes go on while every session is in a handler. */
  readonly maxSessions: number;
  readonly sessions: Semaphore;
  readonly links: Semaphore;
  /** When a call last got a connection, on the monotonic clock. */
  lentAt = 0;

  /** The last connection of the app's pool is left to the app. */
  constructor(poolSize: number, owner: 'app' | 'store') {
    const maxLinks = owner === 'app' ? poolSize - 1 : poolSize;
    this.maxSessions = maxLinks - 1;
    this.sessions = new Semaphore(this.maxSessions);
    this.links = new Semaphore(maxLinks);
  }
}

/** A connection, from when a store takes it out of the pool until it gives it back. */
export interface WatchedLink {
  /** Called at intervals. Counting calls, not time, keeps a pause of this process from being blamed on the server. */
  checkSilence(maxChecks: number, timeoutMs: number): void;
  release(reason?: Error): void;
}

/** A call that wants a connection. */
export interface Borrower {
  /** Turns false once it has given up. */
  wanted(): boolean;
  /** Waits for its turn to take one from the pool. Resolves to the function that gives its place back. */
  queue(): Promise<() => void>;
}

/** One open store's use of a pool. No wait for the server is unbounded. */
export abstract class PoolUser<Link extends WatchedLink, Pool extends Shares> {
  readonly shared: Pool;
  protected readonly links = new Roster<Link>();
  readonly #timeoutMs: number;
  /** Each rejects one call that is waiting for a place or a connection. */
  readonly #waiting = new Roster<(error: Error) => void>();
  readonly #watchdog: NodeJS.Timeout;
  #closing: Promise<void> | undefined;

  constructor(shared: Pool, timeoutMs: number) {
    this.shared = shared;
    this.#timeoutMs = timeoutMs;
    this.#watchdog = setInterval(() => {
      for (const link of this.links) link.checkSilence(CHECKS_PER_TIMEOUT, timeoutMs);
    }, timeoutMs / CHECKS_PER_TIMEOUT).unref();
  }

  get closed(): boolean {
    return this.#closing !== undefined;
  }

  /** Waits for a session's place. Resolves to the function that gives it back. */
  async place(): Promise<() => void> {
    if (this.closed) throw this.closedError();
    return this.#wait(
      () => this.shared.sessions.acquire(),
      (leave) => leave(),
    );
  }

  /**
   * Resolves to a connection that is outside any transaction. A long queue is no outage, so the time starts afresh whenever a
   * call ahead of this one gets its connection.
   */
  async link(): Promise<Link> {
    if (this.closed) throw this.closedError();
    const { shared } = this;
    const askedAt = performance.now();
    /** When the queue had last moved, once this call has left it. */
    let movedAt: number | undefined;
    const queue = async (): Promise<() => void> => {
      const leave = await shared.links.acquire();
      movedAt ??= shared.lentAt;
      return leave;
    };
    const link = await this.#wait(
      (wanted) => this.connect({ wanted, queue }),
      (late) => late.release(),
      () => Math.max(askedAt, movedAt ?? shared.lentAt) + this.#timeoutMs - performance.now(),
    );
    shared.lentAt = performance.now();
    return link;
  }

  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  #close(): Promise<void> {
    clearInterval(this.#watchdog);
    for (const reject of this.#waiting) reject(this.closedError());
    for (const link of this.links) link.release(this.closedError());
    return this.leavePool();
  }

  /** Takes a connection from the pool, and adds it to `links`. */
  protected abstract connect(borrower: Borrower): Promise<Link>;
  protected abstract leavePool(): Promise<void>;
  protected abstract closedError(): Error;
  protected abstract noConnection(timeoutMs: number): Error;

  /** Waits until the store closes or the time runs out. What arrives after that is given back. */
  #wait<T>(
    start: (wanted: () => boolean) => Promise<T>,
    giveBack: (late: T) => void,
    leftMs?: () => number,
  ): Promise<T> {
    return new Promise((resolve, reject) => {
      const stopWaiting = (): boolean => {
        clearTimeout(timer);
        return this.#waiting.delete(fail);
      };
      const fail = (error: Error): void => {
        stopWaiting();
        reject(error);
      };
      const check = (): void => {
        const delayMs = leftMs?.() ?? 0;
        if (delayMs > 0) timer = setTimeout(check, delayMs);
        else fail(this.noConnection(this.#timeoutMs));
      };
      let timer = leftMs && setTimeout(check, this.#timeoutMs);
      this.#waiting.add(fail);
      start(() => this.#waiting.has(fail)).then((value) => (stopWaiting() ? resolve(value) : giveBack(value)), fail);
    });
  }
}
