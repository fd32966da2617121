import type { Bus, BusOptions, Message, Middleware } from '@txwire/core';
import { Child } from '../child.ts';
import { handlers } from '../handlers.ts';
import type { Run } from '../run.ts';
import { type Body, range } from '../trial.ts';
import type { Buses } from './buses.ts';

import { wrappers } from './wrappers.ts';

const STREAM_CHUNK = 1000;
const MISSES = [
  (n: number) => `body.n == ${-1 - n}`,
  (n: number) => `body.text == "order ${n}"`,
  (n: number) => `body.cents > ${n} && body.n > 0`,
  (n: number) => `body.text.startsWith("order ${n}")`,
];

/** Starts the receiving bus in this process, in the trial's form. */
export async function subscribe(buses: Buses, options?: Partial<BusOptions>): Promise<Bus> {
  const { run } = buses;
  if (run.trial.form === 'nestjs') return (await import('./nestjs.ts')).bootApp(buses, options);
  const middleware: Middleware[] = run.trial.middleware ? [{ handle: (_message, _tx, next) => next() }] : [];
  const bus = await buses.bus('billing', { middleware, ...options });
  const { one, many } = handlers(run, buses.storage.writer);
  const bodies = (messages: Message<Body>[]) => messages.map(({ body }) => body);
  const forms: Record<string, (name: string) => Promise<unknown>> = {
    subscribe: async (name) => buses.subscriptions.push(await bus.subscribe(name, ({ body }, { db }) => one(db, body))),
    transactions: (name) => bus.subscribeTransactions(name, (messages, { db }) => many(db, bodies(messages))),
    batches: (name) => bus.subscribeBatches(name, (messages, { db }) => many(db, bodies(messages))),
    stream: (name) =>
      bus.subscribeTransactions(
        name,
        async (messages, { db }) => {
          const chunk: Body[] = [];
          for await (const { body } of messages) {
            run.onHandler?.(body);
            if (chunk.push(body) === STREAM_CHUNK) await many(db, chunk.splice(0));
          }
          await many(db, chunk);
        },
        { stream: true },
      ),
    wrapper: (name) => wrappers[run.job.broker](run, bus, name, ({ body }, { db }) => one(db, body)),
    async triggers(destination) {
      // Every rule is checked for every message, and the last one fires.
      const misses = range((run.trial.rules ?? 1) - 1).map((n) => MISSES[n % MISSES.length]?.(n));
      const rules = [...misses, 'body.n >= 0'].map((when) => ({ when, run: { module: 'effect' }, consume: true }));
      await bus.triggers.put({ name: 'bench', destination, rules });
      await bus.triggers.start({ modules: { effect: ({ body }, { db }) => one(db, body as Body) } });
    },
    serve: (name) => bus.serve(name, ({ body }, { db }) => one(db, body).then(() => ({ n: body.n }))),
  };
  await Promise.all(buses.incoming.map(forms[run.trial.form ?? 'subscribe'] as (name: string) => Promise<unknown>));
  return bus;
}

/** They stay from run to run, so that the warm-up reaches them too. */
const replicas: Child[] = [];

/** Starts the receiving buses in processes of their own. */
export async function subscribeElsewhere(run: Run, count: number): Promise<void> {
  const children = range(count).map((index) => (replicas[index] ??= new Child('replica.ts')));
  const askAll = (question: object) => Promise.all(children.map((child) => child.ask<number>(question)));
  await askAll({ start: run.job });
  run.gather = async () => {
    run.handled = (await askAll({})).reduce((sum, handled) => sum + handled);
  };
  run.defer(async () => {
    const peaks = await askAll({ stop: true });
    if (run.trial.heavy) run.figures.receiverPeakMiB = Math.max(...peaks);
  });
}
