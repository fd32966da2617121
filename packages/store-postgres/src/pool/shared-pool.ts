import { Socket } from 'node:net';
import { within } from '@txwire/core/adapter';
import { OWN_POOL_SIZE, Shares } from '@txwire/sql';
import pg from 'pg';
import type { Profile } from './link.ts';

const CLOSE_WAIT_MS = 1000;

const appPools = new WeakMap<pg.Pool, SharedPool>();

/** A pool, with what all the stores that use it have in common. */
export class SharedPool extends Shares {
  readonly pool: pg.Pool;
  /** Each inspected connection's profile, and how often anyone has taken it from the pool since txwire last did. */
  readonly #inspected = new WeakMap<pg.PoolClient, { profile: Profile; takings: number }>();
  /** The open sockets, if the pool is txwire's own. */
  readonly #sockets: Set<Socket> | undefined;
  #stores = 0;

  static enter(source: string | pg.Pool, timeoutMs: number): SharedPool {
    const shared = typeof source === 'string' ? SharedPool.#own(source, timeoutMs) : SharedPool.#borrowed(source);
    if (++shared.#stores === 1) shared.pool.on('error', ignoreIdleError).on('acquire', shared.#count);
    return shared;
  }

  static #borrowed(pool: pg.Pool): SharedPool {
    const shared = appPools.get(pool) ?? new SharedPool(pool, undefined);
    appPools.set(pool, shared);
    return shared;
  }

  static #own(connectionString: string, timeoutMs: number): SharedPool {
    const sockets = new Set<Socket>();
    const pool = new pg.Pool({
      connectionString,
      max: OWN_POOL_SIZE,
      connectionTimeoutMillis: timeoutMs,
      keepAlive: true,
      keepAliveInitialDelayMillis: timeoutMs,
      fallback_application_name: 'txwire',
      stream() {
        const socket = new Socket();
        sockets.add(socket);
        return socket.once('close', () => sockets.delete(socket));
      },
    });
    return new SharedPool(pool, sockets);
  }

  private constructor(pool: pg.Pool, sockets: Set<Socket> | undefined) {
    super(pool.options.max, sockets ? 'store' : 'app');
    this.pool = pool;
    this.#sockets = sockets;
  }

  /** For a connection that was just taken. Nothing if it is new, or if the app has had it and may have left it in any state. */
  profileOf(client: pg.PoolClient): Profile | undefined {
    const known = this.#inspected.get(client);
    if (known?.takings !== 1) return undefined;
    known.takings = 0;
    return known.profile;
  }

  remember(client: pg.PoolClient, profile: Profile): void {
    this.#inspected.set(client, { profile, takings: 0 });
  }

  async leave(): Promise<void> {
    if (this.#sockets) {
      const goodbyes = [...this.#sockets].map((socket) => new Promise((resolve) => socket.once('close', resolve)));
      await within(CLOSE_WAIT_MS, Promise.all([this.pool.end(), ...goodbyes]), () => {});
      for (const socket of this.#sockets) socket.destroy();
    } else if (--this.#stores === 0) {
      this.pool.off('error', ignoreIdleError).off('acquire', this.#count);
      appPools.delete(this.pool);
    }
  }

  readonly #count = (client: pg.PoolClient): void => {
    const known = this.#inspected.get(client);
    if (known) known.takings++;
  };
}

/** The pool has already dropped the connection. If the server is away, the next call says so. */
function ignoreIdleError(): void {}
