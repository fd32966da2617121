import { randomBytes } from 'node:crypto';

export const BROKERS = ['rabbitmq', 'redis', 'nats', 'bullmq'] as const;
export type BrokerName = (typeof BROKERS)[number];
export type SideName =
  | 'txwire'
  | 'bare'
  | 'unguarded'
  | 'textbook'
  | 'textbook-mysql'
  | 'pg-transactional-outbox'
  | 'pg-boss'
  | 'graphile-worker'
  | 'saga'
  | 'dbos';
export type OrmName = 'kysely' | 'drizzle' | 'knex' | 'typeorm' | 'prisma';
export type WorkloadName =
  | 'drain'
  | 'receive'
  | 'live'
  | 'sends'
  | 'latency'
  | 'long'
  | 'ahead'
  | 'large'
  | 'requests'
  | 'once'
  | 'http'
  | 'orders'
  | 'retention'
  | 'idle'
  | 'operate'
  | 'cliSend';

/** One side doing one workload. Rows that name equal trials share their runs. */
export interface Trial {
  readonly side: SideName;
  readonly workload: WorkloadName;
  /** Messages; for `orders`, orders; for `idle` and `long`, seconds. */
  readonly count: number;
  /** Default 256. */
  readonly bytes?: number;
  /** Too long to repeat or warm up by default. It gets a new process, so that peak memory is its own. */
  readonly heavy?: boolean;
  /** Added to each round trip to PostgreSQL and the broker. */
  readonly delayMs?: number;
  /** What a handler does besides its insert. */
  readonly work?: 'shared-rows' | 'wait-20ms';

  // The rest is for txwire's side alone.
  readonly form?: 'subscribe' | 'transactions' | 'batches' | 'stream' | 'wrapper' | 'triggers' | 'serve' | 'nestjs';
  /** The receiving bus has one middleware, which only calls `next`. */
  readonly middleware?: boolean;
  readonly exclusive?: boolean;
  readonly store?: 'sqlite' | 'redis' | 'mysql';
  readonly orm?: OrmName;
  readonly keys?: number;
  readonly perTransaction?: number;
  readonly destinations?: number;
  readonly senders?: number;
  /** Subscribers in processes of their own. */
  readonly replicas?: number;
  readonly secondPath?: BrokerName;
  readonly bridge?: boolean;
  readonly rules?: number;
  /** Failed transactions that the subscription holds before the timing starts. */
  readonly held?: number;
  readonly retentionMs?: number;
  /** How to send, where that is not the workload's own way. */
  readonly via?: 'transaction' | 'join' | 'repeat';
}

/** One run of a trial, as a worker process gets it. */
export interface Job {
  readonly trial: Trial;
  readonly broker: BrokerName;
  /** Names its database and its queues. */
  readonly name: string;
  readonly urls: Partial<Record<BrokerName | 'redisStore' | 'mysql', string>> & { readonly postgres: string };
  readonly pids: { readonly postgres: number[]; readonly broker: number[] };
  /** Where to write a CPU profile of the timed part. */
  readonly profile?: string | undefined;
}

/** A name ends with its unit. `rate` is messages a second; `Us` and `walBytes` are for each message. */
export type Figures = Record<string, number>;

export interface Body {
  readonly n: number;
  readonly text: string;
}

const LETTERS = randomBytes(1 << 20).toString('base64url');

/** Its JSON is `bytes` long. The text is random and differs between neighbours, so compression flatters no side. */
export function bodyOf(n: number, bytes = 256): Body {
  const length = bytes - `{"n":${n},"text":""}`.length;
  const start = (n * 7919) % (LETTERS.length - length);
  return { n, text: LETTERS.slice(start, start + length) };
}

export const range = (length: number, from = 0): number[] => Array.from({ length }, (_, index) => from + index);

/** Calls `work` for 0 to `count` - 1, `width` at a time. */
export async function inParallel(count: number, width: number, work: (n: number) => Promise<unknown>): Promise<void> {
  let next = 0;
  await Promise.all(
    range(width).map(async () => {
      while (next < count) await work(next++);
    }),
  );
}

export async function inWindows(count: number, size: number, work: (ns: number[]) => Promise<unknown>): Promise<void> {
  for (let from = 0; from < count; from += size) await work(range(Math.min(size, count - from), from));
}

export function quantile(values: readonly number[], share: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  const at = (sorted.length - 1) * share;
  const [low, high] = [sorted[Math.floor(at)] as number, sorted[Math.ceil(at)] as number];
  return low + (high - low) * (at % 1);
}
