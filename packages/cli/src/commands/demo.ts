import { randomBytes } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Broker, memoryBroker, txwire } from '@txwire/core';
import { Database } from '../demo/database.ts';
import { type Fault, LINES_AN_ORDER, ORDERS } from '../demo/orders.ts';
import { type Outcome, run } from '../demo/run.ts';
import { withoutTxwire, withTxwire } from '../demo/services.ts';
import { EXIT, type ExitCode, Failure } from '../failure.ts';
import { answer, type Cell, count, note, print, printTable, withProgress } from '../output.ts';
import { brokerAt, scratchStore, storeKind } from '../servers.ts';
import { BackgroundLog, requireReachable } from '../session.ts';
import type { Invocation } from '../settings.ts';

const STORE_NAMES = { sqlite: 'SQLite', postgres: 'PostgreSQL', mysql: 'MySQL', redis: 'Redis' };

const FAULT_NAMES: Record<Fault, string> = {
  duplicate: 'The broker delivers a message twice',
  reorder: 'A message is overtaken on its way',
  'shop crash': 'The shop crashes while it sends',
  'billing crash': 'Billing crashes before it acknowledges',
};

const HARM_NAMES = {
  lost: 'Lines never billed',
  doubled: 'Lines billed twice',
  torn: 'Orders billed in part',
  reordered: 'Lines billed out of order',
};
const HARMS = Object.keys(HARM_NAMES) as (keyof typeof HARM_NAMES)[];

/** It reads only its flags: the environment and the settings file may well name production. */
export async function demo(invocation: Invocation): Promise<ExitCode> {
  const { stop, json, store } = invocation;
  const kind = store === undefined ? 'sqlite' : storeKind(store);
  const broker = await brokerFor(invocation);
  const queue = `demo-${randomBytes(4).toString('hex')}`;
  const folder = await mkdtemp(join(tmpdir(), 'txwire-demo-'));
  const opened: Database[] = [];
  try {
    for (const service of ['shop', 'billing'])
      opened.push(await Database.at(store ?? `sqlite:${join(folder, `${service}.db`)}`));
    const [shop, billing] = opened as [Database, Database];
    if (!json) introduce(STORE_NAMES[kind], invocation.broker ? broker.system : 'the in-memory broker');
    const stage = { broker, shop, billing, stop };
    const outcomes = {
      without: await withProgress(() => 'Running without txwire', run(withoutTxwire, `${queue}-plain`, stage)),
      with: await withProgress(() => 'Running with txwire', run(withTxwire, `${queue}-txwire`, stage)),
    };
    const ok = HARMS.every((harm) => outcomes.with[harm] === 0);
    answer(invocation, { ok, store: kind, broker: broker.system, orders: ORDERS, ...outcomes }, () =>
      compare([outcomes.without, outcomes.with], ok),
    );
    if (invocation.broker) note(`The empty queues ${queue}-plain and ${queue}-txwire are still on the broker.`);
    if (kind !== 'sqlite') note(`The demo's data is still in the store, under txwire_demo.`);
    return ok ? EXIT.ok : EXIT.attention;
  } finally {
    await Promise.all(opened.map((database) => database.close()));
    await rm(folder, { recursive: true, force: true });
  }
}

async function brokerFor({ broker: [url, another] = [] }: Invocation): Promise<Broker> {
  if (another !== undefined) throw new Failure('The demo runs on one broker. Pass --broker once.');
  if (url === undefined) return memoryBroker();
  const broker = await brokerAt({ url, options: {} });
  const bus = await txwire({ name: 'demo', store: await scratchStore(), broker, logger: new BackgroundLog() });
  await requireReachable(bus).finally(() => bus.close());
  return broker;
}

function introduce(store: string, broker: string): void {
  print('txwire demo', 'bold');
  print();
  print(`A shop saves ${ORDERS} orders of ${LINES_AN_ORDER} lines each, and sends every line to a billing service.`);
  print(`Both run on ${store} and ${broker}, twice, through the same faults.`);
  print();
}

function compare(outcomes: readonly Outcome[], ok: boolean): void {
  const money = (cents: number): string =>
    (cents / 100).toLocaleString('en-US', { style: 'currency', currency: 'USD' });
  const verdict = (text: string, good: boolean): Cell => ({ text, style: good ? 'green' : 'red' });
  const row = (label: string, cell: (outcome: Outcome) => Cell): Cell[] => [`  ${label}`, ...outcomes.map(cell)];
  const section = (text: string): Cell[] => [{ text, style: 'bold' }, '', ''];
  printTable(
    ['', 'without txwire', 'with txwire'],
    [
      section('Faults injected'),
      ...Object.entries(FAULT_NAMES).map(([fault, label]) => row(label, ({ faults }) => faults[fault as Fault])),
      section(''),
      section("What billing's database shows"),
      ...HARMS.map((harm) => row(HARM_NAMES[harm], (outcome) => verdict(count(outcome[harm]), outcome[harm] === 0))),
      row('Sold', ({ soldCents }) => money(soldCents)),
      row('Billed', ({ soldCents, billedCents }) => verdict(money(billedCents), billedCents === soldCents)),
    ],
  );
  print();
  if (ok) print('With txwire, every order was billed whole, in order and exactly once.', 'green');
  else print('With txwire, the two databases should agree, and they do not. Please report this.', 'red');
}
