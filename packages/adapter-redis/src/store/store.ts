import {
  type OpenStore,
  Semaphore,
  type Session,
  type Store,
  TxwireError,
  validate,
  within,
} from '@txwire/core/adapter';
import * as v from 'valibot';
import { Connection, DEFAULT_TIMEOUT_MS, type RedisSource, templateOf } from '../connection.ts';
import { diagnoseRedis } from '../diagnose.ts';
import { Claims, NO_HOLDING } from './claims.ts';
import type { RedisDb } from './db.ts';
import { encodeWrites } from './encode.ts';
import { Keyspace } from './keyspace.ts';
import { reads } from './reads.ts';
import { Blobs, Runner, resendMsOf } from './runner.ts';
import { openSession } from './session.ts';

/** How long `close` waits for Redis to take back the claims of open sessions. */
const CLOSE_MS = 1000;

export interface RedisStoreOptions {
  /** The start of every key of the store. Default `'txwire:store:'`. On Redis Cluster it must have a hash tag. */
  readonly prefix?: string | undefined;
  /** How many transactions one bus can have open. They share one connection. Default 64. */
  readonly maxSessions?: number | undefined;
  /** How long a call may wait for Redis. Default 10,000. */
  readonly timeoutMs?: number | undefined;
}

const positive = v.pipe(v.number(), v.safeInteger(), v.minValue(1));
const OPTIONS = v.strictObject({
  prefix: v.optional(v.pipe(v.string(), v.nonEmpty('must not be empty')), 'txwire:store:'),
  maxSessions: v.optional(positive, 64),
  timeoutMs: v.optional(positive, DEFAULT_TIMEOUT_MS),
});

/**
 * Keeps txwire's data in Redis 7.0 or later, beside your own keys. A client lends only its settings: the store opens a
 * connection of its own.
 *
 * `tx.db` queues writes for one script, which checks the claim and the keys' types before it runs them. Redis cannot
 * roll back, so a command that fails all the same gives `COMMIT_TORN`. Reads are not isolated, and `join` is unsupported.
 */
export function redisStore(source: RedisSource, options: RedisStoreOptions = {}): Store<RedisDb> {
  const { prefix, maxSessions, timeoutMs } = validate(OPTIONS, options, 'redisStore');
  const template = templateOf(source, 'redisStore');
  const keyspace = new Keyspace(template, prefix);
  const resendMs = resendMsOf(timeoutMs);
  return {
    async open(context) {
      let opened = false;
      const connection = new Connection(template, {
        name: 'store',
        timeoutMs: timeoutMs - resendMs,
        onConnect: () => claims.reconnected(),
        onError: (error) => opened && context.onError(new TxwireError('STORE_UNAVAILABLE', error.message)),
      });
      const runner = new Runner(connection, keyspace.prefix, resendMs);
      const claims = new Claims(runner);
      try {
        await runner.checkServer();
      } catch (error) {
        connection.close();
        throw error;
      }
      opened = true;
      return openStore({ connection, runner, claims, keyspace }, maxSessions, timeoutMs);
    },
  };
}

interface Opened {
  readonly connection: Connection;
  readonly runner: Runner;
  readonly claims: Claims;
  readonly keyspace: Keyspace;
}

function openStore(opened: Opened, maxSessions: number, timeoutMs: number): OpenStore<RedisDb> {
  const { connection, runner, claims, keyspace } = opened;
  const vacancies = new Semaphore(maxSessions);
  const sessions = new Set<Session<RedisDb>>();
  let closed = false;
  return {
    ...reads(runner),
    maxSessions,
    timeoutMs,
    async write(writes) {
      const blobs = new Blobs();
      // When Redis is full, new messages must wait. Pruning, relaying and leasing go on, since they lead to free memory.
      const script = writes.enqueue?.length || writes.parts?.length ? 'commit' : 'commitEvenIfFull';
      await runner.change(script, { claim: NO_HOLDING, commands: [], writes: encodeWrites(writes, blobs) }, blobs);
    },
    async session() {
      const leave = await vacancies.acquire();
      if (closed) {
        leave();
        throw new TxwireError('CLOSED', 'The Redis store is closed.');
      }
      const session = openSession(runner, claims, keyspace, () => {
        sessions.delete(session);
        leave();
      });
      sessions.add(session);
      return session;
    },
    async join() {
      throw new TxwireError(
        'UNSUPPORTED',
        'join: the Redis store cannot join a MULTI, because EXEC goes on after a command fails, and so could keep your writes without their messages. Queue the writes on tx.db in bus.transaction().',
      );
    },
    diagnose: () => runner.use(diagnoseRedis),
    async close() {
      closed = true;
      for (const session of sessions) session.release();
      await within(CLOSE_MS, claims.settled(), () => {});
      connection.close();
    },
  };
}
