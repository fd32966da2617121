import { BROKERS, type BrokerName, type OrmName, type SideName, type Trial } from './trial.ts';

/** One line of the results. */
export interface Row {
  /** Ends with `@` and the broker. */
  readonly id: string;
  readonly title: string;
  readonly broker: BrokerName;
  readonly subject: Trial;
  readonly baseline?: readonly [label: string, trial: Trial];
  /** Default `rate`, the only one of which more is better when a baseline is compared. */
  readonly figure?: string;
  /** The least ratio to the baseline or, with no baseline, the least value. */
  readonly atLeast?: number;
  readonly atMost?: number;
  /** Runs only when a filter names it. */
  readonly optIn?: boolean;
}

type Details = Omit<Row, 'id' | 'title' | 'broker' | 'subject'>;
type Baseline = NonNullable<Row['baseline']>;

const tx = (count: number, more?: Partial<Trial>): Trial => ({ side: 'txwire', workload: 'drain', count, ...more });
const other = (side: SideName, count: number, more?: Partial<Trial>): Baseline => [side, tx(count, { side, ...more })];
const over = (baseline: Baseline, atLeast: number, figure = 'rate'): Details => ({ baseline, atLeast, figure });
const under = (figure: string, atMost: number): Details => ({ figure, atMost });

function on(broker: BrokerName, shared?: Details) {
  return (id: string, title: string, subject: Trial, details?: Details): Row => ({
    id: `${id}@${broker}`,
    title,
    broker,
    subject,
    ...shared,
    ...details,
  });
}

const PACKED = { form: 'batches', exclusive: true } as const;
const plain = tx(25_000);
const packed = tx(300_000, PACKED);
const apart = tx(60_000, { ...PACKED, via: 'transaction' });
const batches = (broker: BrokerName) => tx(broker === 'bullmq' ? 30_000 : 60_000, { form: 'batches' });
const BARE_COUNT = { rabbitmq: 120_000, redis: 300_000, nats: 150_000, bullmq: 40_000 };

function drains(broker: BrokerName): Row[] {
  const row = on(broker);
  const [bare, textbook] = [other('bare', BARE_COUNT[broker]), other('textbook', 18_000)];
  const onBullmq = broker === 'bullmq';
  const twiceBare = over(bare, broker === 'redis' ? 1.2 : 2);
  return [
    row('drain/subscribe', 'Drain, `subscribe`', plain, over(textbook, 1.7)),
    row('drain/packed', 'Drain, `subscribe`, exclusive', { ...plain, exclusive: true }, over(textbook, 2.5)),
    row('drain/batches', 'Drain, `subscribeBatches`', batches(broker), onBullmq ? over(bare, 0.8) : over(textbook, 4)),
    row('drain/transactions', 'Drain, `subscribeBatches`, exclusive, filled by `transaction`', apart, twiceBare),
    row(
      'drain/exclusive',
      'Drain, `subscribeBatches`, exclusive',
      packed,
      broker === 'rabbitmq' ? over(bare, 3) : twiceBare,
    ),
  ];
}

function targets(): Row[] {
  const row = on('rabbitmq');
  const asPlain: Baseline = ['the plain case', plain];
  const latency = { workload: 'latency' } as const;
  const live = { workload: 'live' } as const;
  const liveTextbook = other('textbook', 10_000, live);
  const sized = (kib: number) => ({ ...live, bytes: kib * 1024 });
  const shared = { work: 'shared-rows' } as const;
  const sends = tx(150_000, { workload: 'sends', ...PACKED });
  const replicas = (count: number, more: Partial<Trial>) => tx(count, { keys: 1000, perTransaction: 5, ...more });
  const mysql = { store: 'mysql' } as const;
  const mysqlLive = { ...mysql, workload: 'live' } as const;
  const slow = { work: 'wait-20ms' } as const;
  const ahead = (more: Partial<Trial>) => tx(10_000, { workload: 'ahead', form: 'stream', ...more });
  const requests = { workload: 'requests', form: 'serve' } as const;
  const triggers = (rules: number) => tx(15_000, { form: 'triggers', rules });
  const backlog = (count: number) => tx(count, { ...PACKED, heavy: true });
  const large = tx(500_000, { workload: 'large', form: 'stream', exclusive: true, replicas: 1, heavy: true });
  const idle = tx(10, { workload: 'idle', heavy: true });
  const operate = tx(1, { workload: 'operate', held: 1_000_000, heavy: true });
  const growth = (id: string, what: 'held' | 'keys' | 'senders', few: number, base: Trial) => {
    const [small, big] = [few, few * 10].map((size) => size.toLocaleString('en'));
    const baseline: Baseline = [`${small} ${id}`, { ...base, [what]: few }];
    return row(`growth/${what}`, `Drain with ${big} ${id}`, { ...base, [what]: few * 10 }, over(baseline, 0.9));
  };

  // biome-ignore format: one row a line.
  return [
    row('peer/pg-transactional-outbox', 'Drain, `subscribe`', plain, over(other('pg-transactional-outbox', 3000), 8)),
    row('peer/pg-boss', 'Drain, `subscribeBatches`, exclusive', packed, over(other('pg-boss', 60_000), 2)),
    row('peer/graphile-worker', 'Drain, `subscribe`', plain, { baseline: other('graphile-worker', 30_000) }),
    row('live/transaction', '16 producers through `transaction`', tx(10_000, live), over(liveTextbook, 1.3)),
    row('live/keys', '16 producers through `transaction`, 1,000 keys', tx(10_000, { ...live, keys: 1000 }), over(liveTextbook, 1.3)),
    row('live/join', '16 producers through `join`', tx(10_000, { ...live, via: 'join' }), over(liveTextbook, 1.1)),
    row('live/unguarded', '16 producers through `transaction`', tx(10_000, live), { baseline: other('unguarded', 10_000, live) }),
    row('bytes/64k', '16 producers, bodies of 64 KiB', tx(2000, sized(64)), over(other('textbook', 2000, sized(64)), 1)),
    row('bytes/512k', '16 producers, bodies of 512 KiB', tx(300, sized(512)), over(other('textbook', 300, sized(512)), 1)),
    row('mysql/drain', 'MySQL: drain, `subscribe`', tx(15_000, mysql), over(other('textbook-mysql', 15_000, mysql), 1.3)),
    row('mysql/live', 'MySQL: 16 producers, end to end', tx(8000, mysqlLive), over(other('textbook-mysql', 8000, mysqlLive), 1)),
    row('send/transaction', '`bus.send`, 256 callers', sends, over(['`bus.transaction`', { ...sends, count: 12_000, via: 'transaction' }], 5)),
    row('send/insert', '`bus.send`, 256 callers', sends, { baseline: ['one `INSERT` each', other('textbook', 8000, { workload: 'sends' })[1]] }),
    row('latency/p50', 'Commit to handler at 200/s, p50', tx(600, latency), over(other('textbook', 600, latency), 1, 'p50Ms')),
    row('latency/p99', 'Commit to handler at 200/s, p99', tx(600, latency), over(other('textbook', 600, latency), 1, 'p99Ms')),
    row('latency/join', 'Commit to handler at 200/s through `join`, p50', tx(600, { ...latency, via: 'join' }), over(other('textbook', 600, latency), 0.8, 'p50Ms')),
    row('shape/keys', 'Drain, 1,000 keys', { ...plain, keys: 1000 }, over(asPlain, 0.8)),
    row('shape/transactions', 'Drain, 10 messages a transaction', tx(30_000, { perTransaction: 10 }), over(asPlain, 0.8)),
    row('layers/nestjs', 'Drain, a NestJS handler', { ...plain, form: 'nestjs' }, over(asPlain, 0.9)),
    row('layers/middleware', 'Drain, one middleware', { ...plain, middleware: true }, over(asPlain, 0.9)),
    row('shape/paths', 'Drain, on Redis too', { ...plain, secondPath: 'redis' }, over(asPlain, 0.6)),
    row('replicas/fast', 'Three replicas, keyed, 5 messages a transaction', replicas(25_000, { replicas: 3 }), over(['one replica', replicas(25_000, { replicas: 1 })], 0.7)),
    row('replicas/slow', 'Three replicas, with a 20 ms handler', replicas(9000, { ...slow, replicas: 3 }), over(['one replica', replicas(3000, { ...slow, replicas: 1 })], 2.5)),
    row('shared-rows/rate', 'Handlers update 2 of 100 rows', tx(12_000, shared), over(other('textbook', 12_000, shared), 1.5)),
    row('shared-rows/deadlocks', 'Handlers update 2 of 100 rows: deadlocks', tx(12_000, shared), under('deadlocks', 0)),
    row('optimistic/default', 'Commit to handler, 10,000 messages sent over 2 s', ahead({ exclusive: true }), over(['not exclusive', ahead({})], 5, 'toHandlerMs')),
    row('optimistic/packed', 'Commit to handler, 10,000 messages sent over 2 s', ahead({ exclusive: true }), over(['packed, none sent ahead', ahead({ exclusive: true, via: 'join' })], 5, 'toHandlerMs')),
    row('requests/first', 'A first request, 64 callers', tx(5000, requests), over(other('textbook', 5000, { workload: 'requests' }), 1)),
    row('requests/repeat', 'A repeated request', tx(150_000, { ...requests, via: 'repeat' }), over(['a first request', tx(5000, requests)], 10)),
    row('saga', 'A saga: orders of three steps, each with a row', tx(4000, { side: 'saga', workload: 'orders' }), over(['DBOS', tx(2000, { side: 'dbos', workload: 'orders' })], 3)),
    row('triggers', '100 trigger rules', triggers(100), over(['one rule', triggers(1)], 0.8)),
    growth('held rows', 'held', 5000, plain),
    growth('keys', 'keys', 20_000, { ...packed, count: 400_000 }),
    growth('streams', 'senders', 10, { ...plain, workload: 'receive' }),
    row('backlog/rate', 'Drain, exclusive, a backlog of 1,000,000', backlog(1_000_000), over(['100,000', backlog(100_000)], 0.9)),
    row('backlog/memory', 'Peak memory, a backlog of 1,000,000', backlog(1_000_000), under('peakMiB', 256)),
    row('backlog/memory-small', 'Peak memory, a backlog of 100,000', backlog(100_000), under('peakMiB', 256)),
    row('large/sender', 'A transaction of 500,000: the sender’s peak memory', large, under('peakMiB', 256)),
    row('large/receiver', 'A transaction of 500,000: the receiver’s peak memory', large, under('receiverPeakMiB', 256)),
    row('retention', 'Rows left after the retention time, of 10,000 messages', { ...plain, workload: 'retention', keys: 1000, retentionMs: 1000, heavy: true }, under('rows', 100)),
    row('idle/cpu', 'An idle bus: share of a core', idle, under('corePercent', 1)),
    row('idle/queries', 'An idle bus: store queries a second', idle, under('queriesPerSecond', 2)),
    row('held/status', '`txwire status`, 1,000,000 held rows', operate, under('statusMs', 1000)),
    row('held/list', '`txwire held list`, 1,000,000 held rows', operate, under('listMs', 1000)),
    row('held/groups', '`txwire held groups`, 1,000,000 held rows', operate, under('groupsMs', 1000)),
    row('held/page', 'The slowest page by group, reason or blocked key, 1,000,000 held rows', operate, under('pageMs', 1000)),
    row('held/dashboard', 'The dashboard’s data, 1,000,000 held rows', operate, under('dashboardMs', 1000)),
    row('long', 'Ten minutes live, with a retention of one: the last three against the first three', tx(600, { workload: 'long', retentionMs: 60_000, heavy: true }), { figure: 'lastToFirst', atLeast: 0.9, optIn: true }),
  ];
}

const STORES = { sqlite: 'SQLite', redis: 'Redis' };
const ORMS: Record<OrmName, string> = {
  kysely: 'Kysely',
  drizzle: 'Drizzle',
  knex: 'Knex',
  typeorm: 'TypeORM',
  prisma: 'Prisma',
};

/** What differs by broker runs on each, and the rest on RabbitMQ. */
function survey(broker: BrokerName): Row[] {
  const line = (id: string, title: string, count: number, more?: Partial<Trial>) =>
    on(broker, { optIn: true })(`survey/${id}`, title, tx(count, more));
  const everywhere = [
    line('form/subscribe', '`subscribe`', 12_000),
    line('form/transactions', '`subscribeTransactions`', 12_000, { form: 'transactions' }),
    line('form/batches', '`subscribeBatches`', 25_000, { form: 'batches' }),
    line('form/exclusive', '`subscribeBatches`, exclusive', 120_000, PACKED),
    line('form/subscribe-exclusive', '`subscribe`, exclusive', 15_000, { exclusive: true }),
    line('wrapper', 'The wrapper for an existing consumer', 10_000, { form: 'wrapper' }),
    line('bridge', 'Across the bridge, into batches', 12_000, { form: 'batches', bridge: true }),
    line('requests', 'Requests, 64 callers', 3000, { workload: 'requests', form: 'serve' }),
    line('triggers', 'Triggers, one rule', 10_000, { form: 'triggers', rules: 1 }),
    ...(['sqlite', 'redis'] as const).flatMap((store) => [
      line(`store/${store}`, `The ${STORES[store]} store`, 10_000, { store }),
      line(`store/${store}-exclusive`, `The ${STORES[store]} store, exclusive batches`, 80_000, { store, ...PACKED }),
    ]),
    line('bytes/512k', 'Bodies of 512 KiB', 200, { bytes: 512 * 1024 }),
    line('keys/10', '10 keys', 8000, { keys: 10 }),
    line('destinations/200', '200 destinations', 10_000, { destinations: 200 }),
    line('delay/subscribe', '1 ms a round trip', 8000, { delayMs: 1 }),
    line('delay/exclusive', '1 ms a round trip, exclusive batches', 100_000, { ...PACKED, delayMs: 1 }),
  ];
  if (broker !== 'rabbitmq') return everywhere;
  return [
    ...everywhere,
    line('delay/live', '1 ms a round trip, 16 producers', 4000, { workload: 'live', delayMs: 1 }),
    line('once', '`once`, 64 callers', 5000, { workload: 'once' }),
    line('http', '`Idempotency-Key` under Express, 64 callers', 3000, { workload: 'http' }),
    line('cli-send', '`txwire send`, from its start to the last effect', 60_000, { workload: 'cliSend', ...PACKED }),
    ...Object.entries(ORMS).map(([orm, name]) => line(`orm/${orm}`, name, 8000, { orm: orm as OrmName })),
    line('bytes/32', 'Bodies of 32 bytes', 12_000, { bytes: 32 }),
    line('bytes/4k', 'Bodies of 4 KiB', 8000, { bytes: 4096 }),
    line('bytes/64k', 'Bodies of 64 KiB', 1500, { bytes: 65_536 }),
    line('bytes/4k-exclusive', 'Bodies of 4 KiB, exclusive batches', 20_000, { bytes: 4096, ...PACKED }),
    line('keys/1', 'One key', 6000, { keys: 1 }),
    line('keys/1-exclusive', 'One key, exclusive batches', 100_000, { keys: 1, ...PACKED }),
    line('keys/1k-exclusive', '1,000 keys, exclusive batches', 100_000, { keys: 1000, ...PACKED }),
    line('keys/million', 'A million keys, exclusive batches', 1_000_000, { keys: 1_000_000, ...PACKED, heavy: true }),
    line('destinations/20', '20 destinations', 10_000, { destinations: 20 }),
  ];
}

export const ROWS: readonly Row[] = [...BROKERS.flatMap(drains), ...targets(), ...BROKERS.flatMap(survey)];

export const isSurvey = ({ id }: Pick<Row, 'id'>): boolean => id.startsWith('survey/');
