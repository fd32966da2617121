import {
  asError,
  type Finding,
  hasCode,
  type Joined,
  type OpenStore,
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
import { VACUUM_OUTBOX } from './operations/outbox.ts';
import { QuickClaim } from './operations/quick-claim.ts';
import { forceFlush, SYNCHRONOUSLY } from './operations/transactions.ts';
import { surelyLogged, writeCalls } from './operations/writes.ts';
import { checkOptions, checkSource, type PostgresOptions } from './options.ts';
import { Connections } from './pool/connections.ts';
import { Reader } from './reads.ts';
import { Runner } from './runner.ts';
import { noticesClose, prepareSchema, type Server } from './schema/prepare.ts';
import { PostgresSession, type SessionParts } from './session/session.ts';
import { combine } from './sql/call.ts';
import type { Query } from './sql/query.ts';

/** Each read of the outbox steps over the index entries of deleted rows, and autovacuum comes only once a minute. */
const VACUUM_AFTER_ROWS = 50_000;

/**
 * Keeps txwire's state in PostgreSQL 14 or later, directly or through a pooler in transaction mode.
 *
 * Given a URL, the store has its own pool of up to 20 connections. Given the app's pool, it uses at most `max - 1`
 * connections, and leaves the pool open when it closes.
 */
export function postgres<Db = PoolClient>(
  urlOrPool: string | Pool,
  options: PostgresOptions<Db> = {},
): Store<NoInfer<Db>> {
  checkSource(urlOrPool);
  const settings = checkOptions(options);
  return {
    async open(context) {
      const { schema, timeoutMs, isolation } = settings;
      const connections = new Connections(urlOrPool, timeoutMs);
      const runner = new Runner(connections, schema);
      try {
        const server = await prepareSchema(runner, settings);
        const wrap = await options.orm?.openForTxwire((sql) =>
          runner.ask({ call: { sql, values: [] }, parse: (rows) => rows[0]?.[0] }),
        );
        const parts = { connections, runner, context, schema, server, wrap, isolation, timeoutMs };
        const notices = await noticesClose(runner);
        return new PostgresStore({ ...parts, noticesClose: notices, quickClaim: new QuickClaim(schema, notices) });
      } catch (error) {
        await connections.close();
        throw error;
      }
    },
  };
}

interface Parts<Db> extends SessionParts<Db> {
  readonly context: StoreContext;
  readonly server: Server;
}

class PostgresStore<Db> extends Reader implements OpenStore<Db> {
  readonly isolates = true;
  readonly maxSessions: number;
  readonly pool: object;
  readonly timeoutMs: number;
  readonly #parts: Parts<Db>;
  readonly #runner: Runner;
  readonly #sessions = new Roster<Session<Db>>();
  #dequeued = 0;
  #vacuuming = false;

  constructor(parts: Parts<Db>) {
    super();
    this.#parts = parts;
    this.#runner = parts.runner;
    this.maxSessions = parts.connections.shared.maxSessions;
    this.pool = parts.connections.shared;
    this.timeoutMs = parts.timeoutMs;
  }

  async write(writes: Writes): Promise<void> {
    await this.#runner.commit(combine([...writeCalls(writes), surelyLogged(writes) ? SYNCHRONOUSLY : forceFlush({})]));
    this.#dequeued += writes.dequeue?.positions.length ?? 0;
    if (this.#dequeued >= VACUUM_AFTER_ROWS && !this.#vacuuming) void this.#vacuum();
  }

  async session(): Promise<Session<Db>> {
    const { connections } = this.#parts;
    const leave = await connections.place();
    const session: Session<Db> = new PostgresSession(this.#parts, () => {
      this.#sessions.delete(session);
      leave();
    });
    this.#sessions.add(session);
    if (connections.closed) session.release();
    return session;
  }

  async join(handle: unknown): Promise<Joined<Db>> {
    if (this.#parts.connections.closed) throw closed();
    return join(handle, this.#parts);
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
    await this.#runner.maintain(VACUUM_OUTBOX).catch((error) => {
      // Autovacuum does the same work later, and other calls report an outage.
      if (!hasCode(error, 'CLOSED', 'STORE_UNAVAILABLE')) this.#parts.context.onError(asError(error));
    });
    this.#vacuuming = false;
  }
}
