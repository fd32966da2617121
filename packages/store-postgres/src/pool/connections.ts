import { type IsolationLevel, Roster } from '@txwire/core/adapter';
import type pg from 'pg';
import { closed, sqlState, unavailable } from '../errors.ts';
import { Link } from './link.ts';
import { SharedPool } from './shared-pool.ts';

const CHECKS_PER_TIMEOUT = 10;

/** The two times are equal only in a transaction's first statement, so they show a transaction that was left open. */
const INSPECT = {
  text: `select transaction_timestamp() = statement_timestamp(), current_user,
    replace(current_setting('default_transaction_isolation'), 'uncommitted', 'committed'), current_setting('lock_timeout')`,
};

/** One open store's use of a pool. No wait for the server is unbounded. */
export class Connections {
  readonly shared: SharedPool;
  readonly #timeoutMs: number;
  readonly #links = new Roster<Link>();
  /** Each rejects one call that is waiting for a place or a connection. */
  readonly #waiting = new Set<(error: Error) => void>();
  readonly #watchdog: NodeJS.Timeout;
  #closing: Promise<void> | undefined;

  constructor(source: string | pg.Pool, timeoutMs: number) {
    this.shared = SharedPool.enter(source, timeoutMs);
    this.#timeoutMs = timeoutMs;
    this.#watchdog = setInterval(() => {
      for (const link of this.#links) link.checkSilence(CHECKS_PER_TIMEOUT, timeoutMs);
    }, timeoutMs / CHECKS_PER_TIMEOUT).unref();
  }

  get closed(): boolean {
    return this.#closing !== undefined;
  }

  /** Waits for a session's place. Resolves to the function that gives it back. */
  async place(): Promise<() => void> {
    if (this.closed) throw closed();
    return this.#wait(
      () => this.shared.sessions.acquire(),
      (leave) => leave(),
    );
  }

  /** Resolves to a connection that is outside any transaction. */
  async link(): Promise<Link> {
    if (this.closed) throw closed();
    return this.#wait(this.#connect, (late) => late.release(), this.#timeoutMs);
  }

  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  #close(): Promise<void> {
    clearInterval(this.#watchdog);
    for (const reject of this.#waiting) reject(closed());
    for (const link of this.#links) link.release(closed());
    return this.shared.leave();
  }

  readonly #connect = async (wanted: () => boolean): Promise<Link> => {
    for (;;) {
      const leave = await this.shared.links.acquire();
      const connecting = wanted() ? this.shared.pool.connect() : Promise.reject(closed());
      const client = await connecting.catch((error) => {
        leave();
        throw unavailable(error);
      });
      const link: Link = new Link(client, () => {
        this.#links.delete(link);
        leave();
      });
      this.#links.add(link);
      const profile = this.shared.profileOf(client);
      if (profile) link.profile = profile;
      if (profile || !wanted() || (await this.#inspect(link))) return link;
    }
  };

  /** Destroys a connection that the app gave back inside a transaction, which a COMMIT of ours must not complete. */
  async #inspect(link: Link): Promise<boolean> {
    link.inTransaction = true;
    try {
      const [result] = await link.query(INSPECT);
      const [idle, role, isolation, lockTimeout] = (result?.rows[0] ?? []) as [string, string, IsolationLevel, string];
      link.inTransaction = idle !== 't';
      link.profile = { role, isolation, lockTimeout };
      this.shared.remember(link.client, link.profile);
    } catch (error) {
      if (sqlState(error) !== '25P02') throw unavailable(error);
    } finally {
      if (link.inTransaction) link.release();
    }
    return !link.inTransaction;
  }

  /** Waits until the store closes or the time runs out. What arrives after that is given back. */
  #wait<T>(start: (wanted: () => boolean) => Promise<T>, giveBack: (late: T) => void, timeoutMs?: number): Promise<T> {
    return new Promise((resolve, reject) => {
      const stopWaiting = (): boolean => {
        clearTimeout(timer);
        return this.#waiting.delete(fail);
      };
      const fail = (error: Error): void => {
        stopWaiting();
        reject(error);
      };
      const timer = timeoutMs && setTimeout(() => fail(this.#noConnection()), timeoutMs);
      this.#waiting.add(fail);
      start(() => this.#waiting.has(fail)).then((value) => (stopWaiting() ? resolve(value) : giveBack(value)), fail);
    });
  }

  #noConnection(): Error {
    const { totalCount, idleCount, options } = this.shared.pool;
    const use = `${totalCount - idleCount} of the pool's ${options.max} are in use or connecting`;
    return unavailable(`no connection in ${this.#timeoutMs} ms; ${use}`);
  }
}
