import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { Session } from 'node:inspector/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { cpuTimes } from './proc.ts';
import { type Body, type BrokerName, bodyOf, type Figures, type Job, type Trial } from './trial.ts';

const STALL_MS = 30_000;

/** Where handlers leave their marks. */
export interface Effects {
  count(): Promise<number>;
  distinct(): Promise<number>;
}

/** What the sides and the workload of one run share. */
export class Run {
  readonly job: Job;
  readonly trial: Trial;
  readonly figures: Figures = {};
  /** For the harness's own queries. */
  readonly admin: pg.Pool;
  effects: Effects = {
    count: () => this.number('select count(*) from effects'),
    distinct: () => this.number('select count(distinct n) from effects'),
  };
  /** How many effects there must be in the end. */
  expected: number;
  /** Messages that handlers have finished with, which may not have committed yet. */
  handled = 0;
  /** Adds what other processes have handled to `handled`. */
  gather: (() => Promise<void>) | undefined;
  onHandler: ((body: Body) => void) | undefined;
  readonly #cleanups: (() => unknown)[] = [];

  constructor(job: Job) {
    this.job = job;
    this.trial = job.trial;
    this.expected = job.trial.count;
    this.admin = new pg.Pool({ connectionString: job.urls.postgres, max: 1, idleTimeoutMillis: 0 });
  }

  readonly body = (n: number): Body => bodyOf(n, this.trial.bytes);

  url(server: BrokerName | 'redisStore' | 'mysql' = this.job.broker): string {
    return this.job.urls[server] ?? assert.fail(`No server was started for ${server}`);
  }

  pool(max: number): pg.Pool {
    const pool = new pg.Pool({ connectionString: this.job.urls.postgres, max });
    this.defer(() => pool.end());
    return pool;
  }

  async number(sql: string): Promise<number> {
    return Number((await this.admin.query({ text: sql, rowMode: 'array' })).rows[0]?.[0]);
  }

  /** Runs when the run ends, the newest first. */
  defer(cleanup: () => unknown): void {
    this.#cleanups.push(cleanup);
  }

  /** Calls `step` again and again until the run ends. */
  repeat(step: () => Promise<unknown>): void {
    let stopped = false;
    const loop = (async () => {
      while (!stopped) await step();
    })();
    this.defer(() => {
      stopped = true;
      return loop;
    });
  }

  async stop(): Promise<void> {
    for (const cleanup of this.#cleanups.splice(0).reverse()) await cleanup();
  }

  /** Resolves when every effect has committed. It leaves the store alone until the handlers say that they are done. */
  async finished(count = this.expected): Promise<void> {
    let [seen, seenAt] = [-1, 0];
    while (this.handled < count || (await this.effects.count()) < count) {
      if (this.handled !== seen) [seen, seenAt] = [this.handled, performance.now()];
      assert(performance.now() - seenAt < STALL_MS, `Stalled with ${seen} of ${count} handled`);
      await sleep(this.gather ? 20 : 4);
      await this.gather?.();
    }
  }

  /** Records the rate of `work`, and what each of its messages cost. It may return how many there were. */
  async timed(work: () => Promise<unknown>): Promise<void> {
    const before = await this.#totals();
    const stopProfile = this.job.profile ? await startProfile(this.job.profile) : undefined;
    const [start, cpu] = [performance.now(), process.cpuUsage()];
    const result = await work();
    const [seconds, { user, system }] = [(performance.now() - start) / 1000, process.cpuUsage(cpu)];
    await stopProfile?.();
    const after = await this.#totals();
    after.nodeUs += user + system;
    const count = typeof result === 'number' ? result : this.trial.count;
    Object.assign(this.figures, { rate: count / seconds, seconds });
    for (const [name, total] of Object.entries(after)) {
      if (total > 0) this.figures[name] = (total - before[name as keyof typeof before]) / count;
    }
  }

  /** Node's is that of this process's children. */
  async #totals() {
    const cpuOf = cpuTimes();
    return {
      nodeUs: cpuOf([process.pid]),
      postgresUs: cpuOf(this.job.pids.postgres),
      brokerUs: cpuOf(this.job.pids.broker),
      walBytes: await this.number(`select pg_current_wal_insert_lsn() - '0/0'`),
    };
  }
}

async function startProfile(path: string): Promise<() => Promise<void>> {
  const session = new Session();
  session.connect();
  await session.post('Profiler.enable');
  await session.post('Profiler.start');
  return async () => {
    const { profile } = await session.post('Profiler.stop');
    session.disconnect();
    await writeFile(path, JSON.stringify(profile));
  };
}
