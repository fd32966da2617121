import { Roster, Semaphore, TxwireError, within } from '@txwire/core/adapter';
import pg from 'pg';
import { closed, unavailable } from '../errors.ts';
import { Link } from './link.ts';
import { Statements } from './statements.ts';

const OWN_POOL_SIZE = 20;
/** Kept from sessions, so that reads and writes go on while every session is in a handler. */
export const SPARE_CONNECTIONS = 2;
const SESSIONS_PER_RESERVER = 6;
const CHECKS_PER_TIMEOUT = 10;
const CLOSE_WAIT_MS = 1000;

/** What the stores on one pool have in common. */
interface Shared {
  readonly places: Semaphore;
  stores: number;
  reservers: number;
}

const sharedByPool = new WeakMap<pg.Pool, Shared>();

/** One open store's use of a pool. No wait for the server is unbounded. */
export class Connections {
  readonly maxSessions: number;
  readonly #pool: pg.Pool;
  readonly #statements: Statements;
  readonly #timeoutMs: number;
  readonly #shared: Shared;
  readonly #links = new Roster<Link>();
  /** Each rejects one call that is waiting for a place or a connection. */
  readonly #waiting = new Roster<(error: Error) => void>();
  /** Every client of the store's own pool whose socket is open. */
  readonly #ownClients: Set<pg.Client> | undefined;
  readonly #watchdog: NodeJS.Timeout;
  #closing: Promise<void> | undefined;

  constructor(source: string | pg.Pool, schema: string, timeoutMs: number) {
    if (typeof source === 'string') {
      this.#ownClients = new Set();
      this.#pool = ownPool(source, timeoutMs, this.#ownClients);
    } else {
      this.#pool = source;
    }
    this.#statements = new Statements(schema);
    this.#timeoutMs = timeoutMs;
    this.maxSessions = this.#pool.options.max - SPARE_CONNECTIONS;
    this.#shared = sharedByPool.get(this.#pool) ?? { places: new Semaphore(this.maxSessions), stores: 0, reservers: 0 };
    sharedByPool.set(this.#pool, this.#shared);
    if (++this.#shared.stores === 1) this.#pool.on('error', ignoreIdleError);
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
    return this.#wait(this.#shared.places.acquire(), (leave) => leave());
  }

  /** The same for a reserver, or nothing if those have their share: they must leave sessions to use what they reserve. */
  async placeForReserver(): Promise<(() => void) | undefined> {
    const shared = this.#shared;
    if (shared.reservers + 1 > this.maxSessions / SESSIONS_PER_RESERVER) return undefined;
    shared.reservers++;
    const leave = await this.place().catch((error) => {
      shared.reservers--;
      throw error;
    });
    return () => {
      shared.reservers--;
      leave();
    };
  }

  async link(): Promise<Link> {
    if (this.closed) throw closed();
    const connecting = this.#pool.connect().then(
      (client) => this.#track(client),
      (error) => Promise.reject(unavailable(error)),
    );
    const link = await this.#wait(connecting, (late) => late.release(), this.#timeoutMs);
    if (!link.identified) await link.identify();
    else if (link.busy) await link.run([]);
    const { lost } = link;
    if (!lost && !link.inTransaction) return link;
    void link.release();
    if (lost) throw unavailable(lost);
    // The app gave this one back inside a transaction, which a COMMIT of ours must not complete.
    return this.link();
  }

  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  async #close(): Promise<void> {
    clearInterval(this.#watchdog);
    for (const reject of this.#waiting) reject(closed());
    await Promise.all([...this.#links].map((link) => link.release(closed())));
    if (!this.#ownClients) {
      if (--this.#shared.stores === 0) this.#pool.off('error', ignoreIdleError);
      return;
    }
    const goodbyes = [...this.#ownClients].map((client) => new Promise((resolve) => client.once('end', resolve)));
    await within(CLOSE_WAIT_MS, Promise.all([this.#pool.end(), ...goodbyes]), () => {});
    for (const client of this.#ownClients) client.connection.stream.destroy();
  }

  #track(client: pg.PoolClient): Link {
    if (!client.connection) {
      client.release();
      throw new TxwireError('UNSUPPORTED', `txwire needs a pool of pg's JavaScript client, not of pg-native`);
    }
    const link: Link = new Link(client, this.#statements, this.#pool.options, () => this.#links.delete(link));
    this.#links.add(link);
    return link;
  }

  /** Waits until the store closes or the time runs out. What arrives after that is given back. */
  #wait<T>(arrival: Promise<T>, giveBack: (late: T) => unknown, timeoutMs?: number): Promise<T> {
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
      arrival.then((value) => (stopWaiting() ? resolve(value) : giveBack(value)), fail);
    });
  }

  #noConnection(): Error {
    const { totalCount, idleCount, options } = this.#pool;
    const use = `${totalCount - idleCount} of the pool's ${options.max} are in use or connecting`;
    return unavailable(`no connection in ${this.#timeoutMs} ms; ${use}`);
  }
}

function ownPool(connectionString: string, timeoutMs: number, clients: Set<pg.Client>): pg.Pool {
  class TrackedClient extends pg.Client {
    constructor(config?: string | pg.ClientConfig) {
      super(config);
      clients.add(this);
      this.once('end', () => clients.delete(this));
    }
  }
  return new pg.Pool({
    connectionString,
    max: OWN_POOL_SIZE,
    connectionTimeoutMillis: timeoutMs,
    keepAlive: true,
    keepAliveInitialDelayMillis: timeoutMs,
    fallback_application_name: 'txwire',
    Client: TrackedClient,
  });
}

/** The pool has already dropped the connection. If the server is away, the next call says so. */
function ignoreIdleError(): void {}
