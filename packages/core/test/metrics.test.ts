import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { memoryBroker, PermanentError, txwire } from '@txwire/core';
import { faulty, memoryStore, settled, until } from '@txwire/testing';
import { withoutSignals } from './support/process.ts';

/** Checks the text format, and returns the samples by their names and labels. */
function samplesIn(text) {
  const samples = new Map();
  const families = [];
  assert.ok(text.endsWith('\n'));
  for (const line of text.trimEnd().split('\n')) {
    const [, family] = /^# TYPE (\w+) (counter|gauge|histogram)$/.exec(line) ?? [];
    if (family) assert.ok(!families.includes(family) && families.push(family), `${family} is declared twice`);
    if (line.startsWith('#')) continue;
    const [, series, name, value] = /^((\w+)\{(?:\w+="[^"]*",?)+\}) (\d[\d.e+-]*)$/.exec(line) ?? assert.fail(line);
    assert.equal(name.replace(/_(bucket|sum|count)$/, ''), families.at(-1));
    assert.ok(!samples.has(series), `${series} is there twice`);
    samples.set(series, Number(value));
  }
  return samples;
}

describe('bus.metrics', () => {
  const broker = faulty(withoutSignals(memoryBroker()));
  const store = memoryStore();
  const common = { timing: { pollMs: 20, leaseMs: 1000, settleMs: 50 }, logger: { warn() {}, error() {} } };
  const labels = 'bus="billing",destination="billing"';
  let shop, billing, watcher;

  before(async () => {
    shop = await txwire({ ...common, name: 'shop', store: memoryStore(), broker });
    billing = await txwire({ ...common, name: 'billing', store, broker });
    watcher = await txwire({ ...common, name: 'billing', store, relay: false });
    await billing.subscribe('billing', ({ body }) => body === 'bad' && Promise.reject(new PermanentError('no')));
    broker.drop((_, { body }) => body.includes('lost'));
    broker.duplicate((_, { body }) => body.includes('twice'));
    for (const body of ['good', 'lost', 'twice']) await shop.send('billing', body);
    for (const body of ['bad', 'behind']) await shop.send('billing', body, { key: 'k' });
    await shop.send('billing', 'later', { delayMs: 3_600_000 });
    await settled(shop, billing);
    await until(async () => (await billing.stats()).gaps.length > 0);
  });
  after(() => Promise.all([shop, billing, watcher].map((bus) => bus.close({ timeoutMs: 0 }))));

  it('reports what is held, missing, refused and handled', async () => {
    const samples = samplesIn(await billing.metrics());
    const expected = {
      [`txwire_held_transactions{${labels},reason="failed"}`]: 1,
      [`txwire_held_transactions{${labels},reason="waiting"}`]: 1,
      [`txwire_held_transactions{${labels},reason="torn"}`]: 0,
      [`txwire_gaps{${labels}}`]: 1,
      [`txwire_missing_transactions{${labels}}`]: 1,
      [`txwire_handled_messages_total{${labels}}`]: 2,
      [`txwire_duplicate_messages_total{${labels}}`]: 1,
      [`txwire_path_received_messages_total{${labels},path="default"}`]: 5,
      [`txwire_latency_seconds_bucket{${labels},le="600"}`]: 2,
      [`txwire_latency_seconds_bucket{${labels},le="+Inf"}`]: 2,
      [`txwire_latency_seconds_count{${labels}}`]: 2,
    };
    assert.deepEqual(
      Object.fromEntries(Object.keys(expected).map((series) => [series, samples.get(series)])),
      expected,
    );
  });

  it("reports a sender's backlog while its broker is away", async () => {
    broker.cut('shop');
    await shop.send('billing', 'stuck');
    const sample = async (name, more = '') =>
      samplesIn(await shop.metrics()).get(`txwire_${name}{bus="shop",destination="billing"${more}}`);
    await until(() => sample('path_oldest_age_seconds', ',path="default"'));
    assert.equal(await sample('path_backlog_messages', ',path="default"'), 1);
    assert.equal(await sample('delayed_messages'), 1);
  });

  it("keeps counters to one process, and gives a watcher each replica's apart", async () => {
    await until(async () => (await watcher.stats()).destinations.billing.handled === 2);
    assert.equal(samplesIn(await watcher.metrics()).get(`txwire_handled_messages_total{${labels}}`), 0);
    const handled = [...samplesIn(await watcher.metrics({ counters: 'replicas' }))].filter(([series]) =>
      /^txwire_handled_messages_total\{bus="billing",replica="[\w-]+",destination="billing"/.test(series),
    );
    assert.deepEqual(
      handled.map(([, value]) => value),
      [2],
    );
    await assert.rejects(watcher.metrics({ counters: 'all' }), { code: 'INVALID_OPTION' });
  });

  it('has exactly the metrics that the manual and its alerts name', async () => {
    const manual = await readFile(new URL('../../../docs/operations.md', import.meta.url), 'utf8');
    const names = (text) =>
      new Set(text.match(/\btxwire_\w+/g).map((name) => name.replace(/_(bucket|sum|count)$/, '')));
    assert.deepEqual(names(manual), names(await billing.metrics()));
  });
});
