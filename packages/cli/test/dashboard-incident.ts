import { PermanentError } from '@txwire/core';
import { saga } from '@txwire/sagas';
import { until } from '@txwire/testing';

const heldIn = async (bus) => (await bus.stats()).destinations.invoices?.held ?? {};

/** Sends `[key, body]` pairs, each as its own transaction, and waits until so many are held for each reason. */
export async function sendAndHold(shop, billing, messages, expected) {
  for (let from = 0; from < messages.length; from += 100)
    await Promise.all(messages.slice(from, from + 100).map(([key, body]) => shop.send('invoices', body, { key })));
  await until(
    async () => {
      const held = await heldIn(billing);
      return Object.entries(expected).every(([reason, rows]) => held[reason] === rows);
    },
    { timeoutMs: 120_000 },
  );
}

function taxRateOf({ region }) {
  throw Object.assign(new Error(`relation "tax_rates_${region}" does not exist`), { code: '42P01' });
}

/**
 * A bad deploy fails 440 invoices. Beside them fail 50 of a load test, 9 of closed accounts, and one with a wrong field.
 * The first `followed` keys of the 440, and the one with the wrong field, each have a later invoice waiting.
 */
export async function badDeploy(shop, billing, followed = 14) {
  const story = { deployed: true, handled: [] };
  await billing.subscribe('invoices', ({ key, body }) => {
    if (body.account) throw new PermanentError(`Account ${body.account} is closed`);
    if (body.currency === 'EURO') throw new PermanentError('Unknown currency "EURO"');
    try {
      if (body.region && story.deployed) taxRateOf(body);
    } catch (cause) {
      throw new PermanentError(`Cannot price invoice ${body.invoice}`, { cause });
    }
    story.handled.push({ key, ...body });
  });
  const some = (length, make) => Array.from({ length }, (_, n) => make(n));
  const first = [
    ...some(440, (n) => [`customer-${n}`, { invoice: 1000 + n, cents: 900 + 37 * n, region: 1 + (n % 7) }]),
    ...some(50, (n) => [`customer-${500 + n}`, { invoice: 2000 + n, account: 90_000 + n, note: 'Load Test' }]),
    ...some(9, (n) => [`customer-${600 + n}`, { invoice: 3000 + n, account: 40_112 + n }]),
    ['customer-700', { invoice: 4000, cents: 1200, currency: 'EURO' }],
  ];
  await sendAndHold(shop, billing, first, { failed: 500 });
  const later = [
    ...some(followed, (n) => [`customer-${n}`, { invoice: 5000 + n }]),
    ['customer-700', { invoice: 4001 }],
  ];
  await sendAndHold(shop, billing, later, { waiting: later.length });
  return story;
}

/** A saga with two instances that wait for a timeout. `debt-9` has waited longer. */
export async function collections(shop, billing) {
  const running = await saga(billing, {
    name: 'collection',
    destination: 'debts',
    correlate: ({ body }) => body.id,
    startedBy: ['opened'],
    initial: () => ({}),
    on: {
      opened(it, { body }) {
        it.state.cents = body.cents;
        it.setTimeout('remind', { afterMs: 86_400_000 });
      },
    },
    timeouts: { remind() {} },
  });
  const open = async (id, cents) => {
    await shop.send('debts', { id, cents }, { type: 'opened' });
    return until(() => running.get(id));
  };
  const { updatedAt } = await open('debt-9', 4200);
  // Waits are ordered to the second.
  await until(() => Math.floor(Date.now() / 1000) > Math.floor(updatedAt / 1000));
  await open('debt-1', 150);
}
