import { randomInt } from 'node:crypto';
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
import type { Pool as CallbackPool } from 'mysql2';
import type { Pool, PoolConnection } from 'mysql2/promise';
import { diagnose, tablesWithoutTransactions } from './diagnose.ts';
import { closed } from './errors.ts';
import { join } from './join.ts';
import { checkOptions, checkSource, type MysqlOptions } from './options.ts';
import { Connections } from './pool/connections.ts';
import { Reader } from './reads.ts';
import { prepareSchema } from './schema/prepare.ts';
import { Questions } from './session/questions.ts';
import { MysqlSession, type SessionParts } from './session/session.ts';
import type { Sql, Target } from './sql.ts';
import { sweepMarks } from './tables/marks.ts';
import { sweepPieces } from './tables/pieces.ts';
import { lock } from './tables/ranges.ts';
import { applyWrites } from './writes.ts';

const SWEEP_MS = 60_000;

/**
 * Keeps txwire's state in MySQL 8.0.29 or later, or MariaDB 10.6 or later.
 *
 * Given a URL, the store has its own pool of up to 20 connections. Given the app's mysql2 pool, it uses at most
 * `connectionLimit - 1` connections, and leaves the pool open when it closes.
 */
export function mysql<Db = PoolConnection>(
  urlOrPool: string | Pool | CallbackPool,
  options: MysqlOptions<Db> = {},
): Store<NoInfer<Db>> {
  const source = checkSource(urlOrPool);
  const settings = checkOptions(options);
  return {
    async open(context) {
      const connections = new Connections(source, settings);
      try {
        await prepareSchema(connections, settings);
        const target = await connections.use(async (link) => link.target);
        const irreversible = (await connections.read(tablesWithoutTransactions)).map((name) => name.toLowerCase());
        const wrap = await options.orm?.openForTxwire((sql) =>
          connections.read(async (link) => (await link.rows(sql))[0]?.[0]),
        );
        return new MysqlStore(
          { ...settings, connections, questions: new Questions(connections), irreversible, wrap },
          target,
          context,
        );
      } catch (error) {
        await connections.close();
        throw error;
      }
    },
  };
}

class MysqlStore<Db> extends Reader implements OpenStore<Db> {
  readonly isolates = true;
  readonly maxSessions: number;
  readonly pool: object;
  readonly timeoutMs: number;
  readonly #parts: SessionParts<Db>;
  readonly #target: Target;
  readonly #context: StoreContext;
  readonly #sessions = new Roster<Session<Db>>();
  /** Set while a sweep is waiting to run. */
  #sweep: NodeJS.Timeout | undefined;
  #sweptAt = Number.NEGATIVE_INFINITY;

  constructor(parts: SessionParts<Db>, target: Target, context: StoreContext) {
    super();
    this.#parts = parts;
    this.#target = target;
    this.#context = context;
    this.maxSessions = parts.connections.shared.maxSessions;
    this.pool = parts.connections.shared;
    this.timeoutMs = parts.timeoutMs;
  }

  async write(writes: Writes): Promise<void> {
    await this.#parts.connections.transact(async (sql) => {
      await applyWrites(sql, writes);
      // A commit flushes the log, and so makes all earlier commits durable, only if it has changed something.
      if (!sql.logged) await lock(sql, [-randomInt(1, 64)]);
    });
    this.#sweep ??= setTimeout(
      () => this.#sweepNow(),
      Math.max(0, this.#sweptAt + SWEEP_MS - performance.now()),
    ).unref();
  }

  async session(): Promise<Session<Db>> {
    const { connections } = this.#parts;
    const leave = await connections.place();
    const session: Session<Db> = new MysqlSession(this.#parts, () => {
      this.#sessions.delete(session);
      leave();
    });
    this.#sessions.add(session);
    if (connections.closed) session.release();
    return session;
  }

  async join(handle: unknown): Promise<Joined<Db>> {
    if (this.#parts.connections.closed) throw closed();
    return join(handle, this.#target);
  }

  diagnose(): Promise<Finding[]> {
    return this.read(diagnose);
  }

  close(): Promise<void> {
    clearTimeout(this.#sweep);
    const closing = this.#parts.connections.close();
    for (const session of this.#sessions) session.release();
    return closing;
  }

  protected read<T>(query: (sql: Sql) => Promise<T>): Promise<T> {
    return this.#parts.connections.read(query);
  }

  /** Runs after the first write, and then at most once a minute while there are more. */
  #sweepNow(): void {
    this.#sweep = undefined;
    this.#sweptAt = performance.now();
    this.#parts.connections
      .transact((sql) => sweepPieces(sql).then(() => sweepMarks(sql)))
      .catch((error) => {
        // The next sweep does the same work, and other calls report an outage.
        if (!hasCode(error, 'CLOSED', 'STORE_UNAVAILABLE', 'COMMIT_UNKNOWN')) this.#context.onError(asError(error));
      });
  }
}
