import {
  asError,
  type Finding,
  type HeldLease,
  type HeldRow,
  hasCode,
  type Joined,
  type OpenStore,
  type Reserver,
  Roster,
  type Session,
  type Store,
  type StoreContext,
  type Writes,
} from '@txwire/core/adapter';
import type { Pool, PoolClient } from 'pg';
import { diagnosis } from './diagnose.ts';
import { closed } from './errors.ts';
import { join } from './join.ts';
import { lease } from './operations/held-reads.ts';
import { VACUUM_OUTBOX } from './operations/outbox.ts';
import { forceFlush, SYNCHRONOUSLY } from './operations/transactions.ts';
import { surelyLogged, writeCalls } from './operations/writes.ts';
import { checkOptions, checkSource, type PostgresOptions } from './options.ts';
import type { Wrap } from './orms/orm.ts';
import { Reader } from './reads.ts';
import { Runner } from './runner.ts';
import { prepareSchema } from './schema/prepare.ts';
import { PostgresReserver } from './session/reserver.ts';
import { PostgresSession } from './session/session.ts';
import type { Query } from './sql/query.ts';
import { Connections } from './wire/connections.ts';

/** Each read of the outbox steps over the index entries of deleted rows, and autovacuum comes only once a minute. */
const VACUUM_AFTER_ROWS = 50_000;

/**
 * Keeps txwire's state in PostgreSQL 14 or later, directly or through a pooler in transaction mode.
 *
 * Given a URL, the store has its own pool of up to 20 connections. Given the app's pool, it runs at most `max - 2`
 * transactions at once, and leaves the pool open when it closes.
 */
export function postgres<Db = PoolClient>(
  urlOrPool: string | Pool,
  options: PostgresOptions<Db> = {},
): Store<NoInfer<Db>> {
  checkSource(urlOrPool);
  const settings = checkOptions(options);
  return {
    async open(context) {
      const { schema, timeoutMs } = settings;
      const connections = new Connections(urlOrPool, schema, timeoutMs);
      try {
        const database = await prepareSchema(new Runner(connections), settings);
        const wrap = await options.orm?.openForTxwire();
        return new PostgresStore({ connections, context, schema, database, wrap });
      } catch (error) {
        await connections.close();
        throw error;
      }
    },
  };
}

interface Parts<Db> {
  readonly connections: Connections;
  readonly context: StoreContext;
  readonly schema: string;
  readonly database: string;
  readonly wrap: Wrap<Db> | undefined;
}

class PostgresStore<Db> extends Reader implements OpenStore<Db> {
  readonly maxSessions: number;
  readonly #parts: Parts<Db>;
  readonly #runner: Runner;
  readonly #sessions = new Roster<Session<Db>>();
  #dequeued = 0;
  #vacuuming = false;

  constructor(parts: Parts<Db>) {
    super();
    this.#parts = parts;
    this.#runner = new Runner(parts.connections);
    this.maxSessions = parts.connections.maxSessions;
  }

  async write(writes: Writes): Promise<void> {
    await this.#runner.commit([...writeCalls(writes), surelyLogged(writes) ? SYNCHRONOUSLY : forceFlush({})]);
    this.#dequeued += writes.dequeue?.positions.length ?? 0;
    if (this.#dequeued >= VACUUM_AFTER_ROWS && !this.#vacuuming) void this.#vacuum();
  }

  async lease(request: HeldLease): Promise<HeldRow[]> {
    const { call, parse } = lease(request);
    const [result] = await this.#runner.commit([call]);
    return parse(result?.rows ?? []);
  }

  async session(): Promise<Session<Db>> {
    const { connections, wrap } = this.#parts;
    const leave = await connections.place();
    const session: Session<Db> = new PostgresSession(connections, wrap, () => {
      this.#sessions.delete(session);
      leave();
    });
    this.#sessions.add(session);
    if (connections.closed) session.release();
    return session;
  }

  async reserver(scope: string, idleMs: number): Promise<Reserver | undefined> {
    const { connections } = this.#parts;
    const leave = await connections.placeForReserver();
    if (!leave) return undefined;
    const link = await connections.link().catch((error) => {
      leave();
      throw error;
    });
    const reserver = new PostgresReserver(link, scope, idleMs, leave);
    // Behind a pooler a claim cannot share a round trip, so there would be nothing to gain.
    if (link.direct) return reserver;
    await reserver.close();
    return undefined;
  }

  async join(handle: unknown): Promise<Joined<Db>> {
    const { connections, schema, database } = this.#parts;
    if (connections.closed) throw closed();
    return join(handle, schema, database);
  }

  diagnose(): Promise<Finding[]> {
    return this.ask(diagnosis);
  }

  close(): Promise<void> {
    const closing = this.#parts.connections.close();
    for (const session of this.#sessions) session.release();
    return closing;
  }

  protected ask<T>(query: Query<T>): Promise<T> {
    return this.#runner.ask(query);
  }

  /** The server skips it, with a warning, for a role that may not vacuum the table. */
  async #vacuum(): Promise<void> {
    this.#dequeued = 0;
    this.#vacuuming = true;
    await this.ask({ call: VACUUM_OUTBOX, parse: () => {} }).catch((error) => {
      // Autovacuum does the same work later, and other calls report an outage.
      if (!hasCode(error, 'CLOSED', 'STORE_UNAVAILABLE')) this.#parts.context.onError(asError(error));
    });
    this.#vacuuming = false;
  }
}
