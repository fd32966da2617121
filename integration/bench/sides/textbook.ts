import { randomUUID } from 'node:crypto';
import { openClient, type Wire } from '../clients/client.ts';
import { handlers, inTransaction, placeOrder, prepared, type Sql } from '../handlers.ts';
import type { Run } from '../run.ts';
import { inWindows } from '../trial.ts';
import type { LiveSide } from './side.ts';

const BATCH = 100;
const TABLES = `
  create table outbox (serial bigserial primary key, id uuid not null, json text not null);
  create table inbox (id uuid primary key, handled_at timestamptz not null default now())`;
const ENQUEUE = 'insert into outbox (id, json) values ($1, $2)';
const ENQUEUE_AND_NOTIFY = `with row as (${ENQUEUE}) select pg_notify('outbox', '')`;
const TAKE = `
  delete from outbox
  where serial = any (array(select serial from outbox order by serial limit ${BATCH} for update skip locked))
  returning id, json`;
const CLAIM = 'insert into inbox (id) values ($1) on conflict do nothing';

const enqueue = (db: Sql, json: string) => prepared(db, 'notify', ENQUEUE_AND_NOTIFY, randomUUID(), json);

/** The outbox and inbox that teams write by hand. */
export async function open(run: Run): Promise<LiveSide & { request(n: number): Promise<void> }> {
  await run.admin.query(TABLES);
  const [consumers, producers] = [run.pool(16), run.pool(20)];
  const json = (n: number) => JSON.stringify(run.body(n));
  const { one } = handlers(run);
  const inHand = new Set<Promise<void>>();
  const callers = new Map<number, () => void>();

  await (await openClient(run)).consume((message) => {
    const body = JSON.parse(message.json);
    const done = inTransaction(consumers, async (db) => {
      const { rowCount } = await prepared(db, 'claim', CLAIM, message.id);
      if (!rowCount || body.isReply) return;
      await one(db, body);
      if (callers.has(body.n)) await enqueue(db, JSON.stringify({ n: body.n, isReply: true }));
    })
      .then(() => void (body.isReply && callers.get(body.n)?.()))
      .finally(() => inHand.delete(done));
    inHand.add(done);
    return done;
  });
  run.defer(() => Promise.all(inHand));

  return {
    async fill() {
      await inWindows(run.trial.count, 1000, (ns) =>
        run.admin.query('insert into outbox (id, json) select gen_random_uuid(), unnest($1::text[])', [ns.map(json)]),
      );
      await run.admin.query('analyze outbox');
    },
    relay: () => relay(run),
    send: (n) => prepared(producers, 'enqueue', ENQUEUE, randomUUID(), json(n)),
    order: (n) =>
      inTransaction(producers, async (db) => {
        await placeOrder(db, n);
        await enqueue(db, json(n));
      }),
    request: (n) =>
      new Promise((resolve, reject) => {
        callers.set(n, resolve);
        enqueue(producers, json(n)).catch(reject);
      }),
  };
}

async function relay(run: Run): Promise<void> {
  const pool = run.pool(2);
  const [client, listener] = await Promise.all([openClient(run), pool.connect()]);
  let wanted = false;
  let running: Promise<void> | undefined;

  async function drain(): Promise<void> {
    while (wanted) {
      wanted = false;
      await inTransaction(pool, async (db) => {
        const rows: Wire[] = (await prepared(db, 'take', TAKE)).rows;
        if (rows.length > 0) await client.publish(rows);
        wanted ||= rows.length === BATCH;
      });
    }
    running = undefined;
  }

  function wake(): void {
    wanted = true;
    running ??= drain();
  }

  await listener.on('notification', wake).query('listen outbox');
  run.defer(async () => {
    listener.off('notification', wake).release();
    await running;
  });
  wake();
}
