import { connect, type Socket } from 'node:net';
import { backoff, sleep, within } from '@txwire/core/adapter';
import { type Borrower, demand, OWN_POOL_SIZE, PoolUser, Shares } from '@txwire/sql';
import mysql2, { type ConnectionOptions, type Pool, type PoolConnection } from 'mysql2';
import { closed, conflict, explain, isLostRace, unavailable } from '../errors.ts';
import type { Settings } from '../options.ts';
import { number, type Sql, text } from '../sql.ts';
import { Link, type Profile } from './link.ts';

const CLOSE_WAIT_MS = 1000;
const MOST_DEADLOCKS = 12;

/** Each server lacks some of these. */
const VARIABLES = `show session variables
  where variable_name in ('tx_isolation', 'transaction_isolation', 'xa_detach_on_prepare')`;
const PROFILE = 'select hex(database()), @@max_allowed_packet, @@innodb_lock_wait_timeout, @@wait_timeout';

const appShares = new WeakMap<Pool, Shares>();

function sharesOf(pool: Pool): Shares {
  const shares = appShares.get(pool) ?? new Shares(pool.config.connectionLimit || OWN_POOL_SIZE, 'app');
  appShares.set(pool, shares);
  return shares;
}

export class Connections extends PoolUser<Link, Shares> {
  readonly #pool: Pool;
  /** The open sockets, if the pool is the store's own. */
  readonly #sockets: Set<Socket> | undefined;
  readonly #prefix: string;
  readonly #timeoutMs: number;
  readonly #profiles = new WeakMap<PoolConnection, Profile>();
  #names: string | undefined;

  constructor(source: string | Pool, { timeoutMs, prefix }: Settings) {
    const sockets = new Set<Socket>();
    const own = typeof source === 'string';
    const pool = own ? ownPool(source, timeoutMs, sockets) : source;
    super(own ? new Shares(OWN_POOL_SIZE, 'store') : sharesOf(source), timeoutMs);
    this.#pool = pool;
    this.#sockets = own ? sockets : undefined;
    this.#prefix = prefix;
    this.#timeoutMs = timeoutMs;
  }

  /** Lends any free connection, and explains what goes wrong on it. */
  async use<T>(work: (link: Link) => Promise<T>): Promise<T> {
    const link = await this.link();
    try {
      return await work(link);
    } catch (error) {
      throw explain(error);
    } finally {
      if (link.inTransaction) await link.reset();
      link.release();
    }
  }

  /** Each of the statements sees all that has committed, and nothing else. */
  read<T>(query: (sql: Sql) => Promise<T>): Promise<T> {
    return this.use(async (link) => {
      if (!link.autocommits || link.target.isolation === 'read uncommitted') await link.begin('read committed');
      return query(link);
    });
  }

  /**
   * Runs one transaction at READ COMMITTED, which locks no gaps. After a deadlock it runs it again. If this process
   * freezes or is cut off meanwhile, the server ends the transaction, since other replicas need its locks.
   */
  transact(work: (sql: Sql) => Promise<void>): Promise<void> {
    return this.use(async (link) => {
      for (let deadlocks = 1; deadlocks <= MOST_DEADLOCKS; deadlocks++) {
        try {
          link.logged = false;
          link.locksGaps = false;
          link.inTransaction = true;
          await link.rows(`call @_begin(${link.idleSeconds(this.#timeoutMs)})`);
          await work(link);
          return await link.commit();
        } catch (error) {
          if (!isLostRace(error)) throw error;
          await link.rollback();
          await sleep(backoff(deadlocks, 2, 100));
        }
      }
      throw conflict('others keep locking the same rows');
    });
  }

  /** Gives up a connection. The server would finish a statement of the user's first, and keep its locks until then. */
  abandon(link: Link): void {
    const running = link.busyForUser && !link.lost;
    link.release();
    // If this fails, the transaction still rolls back when its statement ends.
    if (running) this.use((other) => other.rows(`kill ${link.connection.threadId}`)).catch(() => {});
  }

  protected async connect({ wanted, queue }: Borrower): Promise<Link> {
    for (;;) {
      const leave = await queue();
      const connection = await new Promise<PoolConnection>((resolve, reject) => {
        if (!wanted()) throw closed();
        this.#pool.getConnection((error, taken) => (error ? reject(error) : resolve(taken)));
      }).catch((error) => {
        leave();
        throw unavailable(error);
      });
      const link: Link = new Link(connection, () => {
        this.links.delete(link);
        leave();
      });
      this.links.add(link);
      try {
        if (!wanted() || (await this.#inspect(link))) return link;
      } catch (error) {
        link.release();
        throw explain(error);
      }
    }
  }

  protected async leavePool(): Promise<void> {
    if (!this.#sockets) return;
    await within(CLOSE_WAIT_MS, new Promise((resolve) => this.#pool.end(resolve)), () => {});
    for (const socket of this.#sockets) socket.destroy();
  }

  protected closedError(): Error {
    return closed();
  }

  protected noConnection(timeoutMs: number): Error {
    return unavailable(`no connection in ${timeoutMs} ms, from a pool of ${this.#pool.config.connectionLimit}`);
  }

  /** Destroys a connection that the app gave back inside a transaction, which the store's next BEGIN would commit. */
  async #inspect(link: Link): Promise<boolean> {
    const known = this.#profiles.get(link.connection);
    if (!known || !this.#sockets) link.inTransaction = await link.probe();
    if (link.inTransaction) {
      link.release();
      return false;
    }
    link.target = known ?? (await this.#profile(link));
    this.#profiles.set(link.connection, link.target);
    // The store's own pool is not probed again, so it must be as a new link assumes.
    if (this.#sockets && !link.autocommits) await link.rows('set autocommit = 1');
    return true;
  }

  async #profile(link: Link): Promise<Profile> {
    const variables = Object.fromEntries((await link.rows(VARIABLES)).map((row) => row.map(text)));
    const level: string = variables.transaction_isolation ?? variables.tx_isolation;
    const [[database, maxPacket, lockTimeout, idleTimeout] = []] = await link.rows(PROFILE);
    if (!link.autocommits) await link.rollback();
    if (!this.#names) {
      demand(database, 'mysql', 'the pool must have a "database"');
      const name = Buffer.from(text(database), 'hex').toString();
      this.#names = `\`${name.replaceAll('`', '``')}\`.${this.#prefix}_`;
    }
    return {
      names: this.#names,
      maxPacket: number(maxPacket),
      isolation: level.toLowerCase().replace('-', ' ') as Profile['isolation'],
      detachesXa: variables.xa_detach_on_prepare === 'ON',
      lockTimeout: number(lockTimeout),
      idleTimeout: number(idleTimeout),
    };
  }
}

/** It makes the sockets itself, so that it can close those of a server that has gone silent. */
function ownPool(uri: string, timeoutMs: number, sockets: Set<Socket>): Pool {
  return mysql2.createPool({
    uri,
    connectionLimit: OWN_POOL_SIZE,
    connectTimeout: timeoutMs,
    stream({ config: { host, port = 3306, socketPath } }: { config: ConnectionOptions }) {
      const tcp = { host, port, noDelay: true, keepAlive: true, keepAliveInitialDelay: timeoutMs };
      const socket = connect(socketPath ? { path: socketPath } : tcp);
      sockets.add(socket);
      return socket.once('close', () => sockets.delete(socket));
    },
  });
}
