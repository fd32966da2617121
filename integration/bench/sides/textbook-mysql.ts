import { randomUUID } from 'node:crypto';
import mysql2, { type Connection, type Pool } from 'mysql2/promise';
import { openClient } from '../clients/client.ts';
import { handlers } from '../handlers.ts';
import type { Run } from '../run.ts';
import { inWindows } from '../trial.ts';
import { mysqlWriter, openMysql, placeOrder } from './mysql.ts';
import type { LiveSide } from './side.ts';

const BATCH = 100;
const TABLES = [
  'create table outbox (position bigint auto_increment primary key, id char(36) not null, json longtext not null)',
  'create table inbox (id char(36) primary key, handled_at timestamp not null default current_timestamp)',
];
const ENQUEUE = 'insert into outbox (id, json) values (?, ?)';
const TAKE = `select position, id, json from outbox order by position limit ${BATCH} for update skip locked`;

async function inTransaction(pool: Pool, work: (db: Connection) => Promise<unknown>): Promise<void> {
  const db = await pool.getConnection();
  await db.beginTransaction();
  await work(db);
  await db.commit();
  db.release();
}

/** The outbox and inbox that teams write by hand on MySQL. It has no notifications, so producers wake the relay. */
export async function open(run: Run): Promise<LiveSide> {
  const { url, admin } = await openMysql(run);
  for (const table of TABLES) await admin.query(table);
  const [consumers, producers, relaying] = [16, 20, 1].map((connectionLimit) => {
    const pool = mysql2.createPool({ uri: url, connectionLimit });
    run.defer(() => pool.end());
    return pool;
  }) as [Pool, Pool, Pool];
  // At REPEATABLE READ the relay's gap lock would stop every producer while it publishes.
  await relaying.query('set session transaction isolation level read committed');
  const json = (n: number) => JSON.stringify(run.body(n));
  const { one } = handlers(run, mysqlWriter);
  const inHand = new Set<Promise<void>>();

  await (await openClient(run)).consume((message) => {
    const done = inTransaction(consumers, async (db) => {
      const [{ affectedRows }] = await db.execute('insert ignore into inbox (id) values (?)', [message.id]);
      if (affectedRows) await one(db, JSON.parse(message.json));
    }).finally(() => inHand.delete(done));
    inHand.add(done);
    return done;
  });
  run.defer(() => Promise.all(inHand));

  let wake = (): void => {};
  return {
    fill: () =>
      inWindows(run.trial.count, 1000, (ns) =>
        admin.query('insert into outbox (id, json) values ?', [ns.map((n) => [randomUUID(), json(n)])]),
      ),
    async relay() {
      wake = await relay(run, relaying);
    },
    send: (n) => producers.execute(ENQUEUE, [randomUUID(), json(n)]),
    async order(n) {
      await inTransaction(producers, async (db) => {
        await placeOrder(db, n);
        await db.execute(ENQUEUE, [randomUUID(), json(n)]);
      });
      wake();
    },
  };
}

/** Resolves to the function that wakes it. */
async function relay(run: Run, pool: Pool): Promise<() => void> {
  const client = await openClient(run);
  let wanted = false;
  let running: Promise<void> | undefined;

  async function drain(): Promise<void> {
    while (wanted) {
      wanted = false;
      await inTransaction(pool, async (db) => {
        const [rows] = await db.execute(TAKE);
        if (rows.length === 0) return;
        await client.publish(rows);
        await db.query('delete from outbox where position in (?)', [rows.map(({ position }) => position)]);
        wanted ||= rows.length === BATCH;
      });
    }
    running = undefined;
  }

  function wake(): void {
    wanted = true;
    running ??= drain();
  }

  run.defer(() => running);
  wake();
  return wake;
}
