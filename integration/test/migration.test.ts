import assert from 'node:assert/strict';
import { sharedServer, tcpProxy, until } from '@txwire/testing';
import { assertSound, mixedWorkload } from '../support/fleet/checks.ts';
import { Fleet } from '../support/fleet/fleet.ts';
import { FULL } from '../support/matrix.ts';

const WAIT = { timeoutMs: 60_000, intervalMs: 250 };

/** Takes a running fleet through the steps of docs/migration.md. */
async function startMigration(from, to, defer) {
  async function path(kind) {
    const proxy = await tcpProxy((await sharedServer(kind)).url);
    defer(proxy.close);
    return { proxy, broker: { kind, url: proxy.url } };
  }
  const [postgres, old, next] = await Promise.all([sharedServer('postgres'), path(from), path(to)]);
  const both = { old: old.broker, next: next.broker };
  const workload = mixedWorkload(`${from} to ${to}`);
  const before = { brokers: { default: old.broker } };
  const fleet = await Fleet.start({
    ...before,
    serverUrl: postgres.url,
    workload,
    senders: 2,
    receivers: 2,
    pauseMs: 400,
  });
  defer(() => fleet.close());
  const [shop, billing] = await Promise.all([fleet.observe('sender', both), fleet.observe('receiver', both)]);
  defer(() => Promise.all([shop.close(), billing.close()]));

  async function trafficFlows() {
    const { committed } = await fleet.progress();
    await fleet.reach(({ handled }) => handled > committed);
  }

  /** One replica at a time, so that old and new settings run side by side. */
  async function roll(members, wiring) {
    for (const member of members) await member.redeploy(wiring);
    await trafficFlows();
  }

  async function untilStats(bus, name, condition) {
    let last;
    const holds = async () => {
      const { destinations } = await bus.stats();
      last = workload.routes.map(({ destination }) => destinations[destination].paths[name]);
      return last.every(condition);
    };
    await until(holds, { ...WAIT, what: () => `${condition} of path ${name}, in ${JSON.stringify(last)}` });
  }

  async function verify(name) {
    await untilStats(shop, name, ({ confirmed, backlog }) => confirmed > 0 && backlog === 0);
    await untilStats(billing, name, ({ received }) => received > 0);
  }

  /** Ends up with one path. The other is cut once it has drained, to show that nothing more is needed from it. */
  async function keepOnly(kept, dropped) {
    await roll(fleet.senders, { brokers: both, sendVia: [kept] });
    await untilStats(shop, dropped, ({ backlog }) => backlog === 0);
    await untilStats(billing, dropped, ({ queued }) => queued === 0);
    assert.deepEqual((await billing.stats()).gaps, []);
    ({ old, next })[dropped].proxy.cut();
    const after = { brokers: { [kept]: both[kept] } };
    await roll(fleet.members, after);
    assertSound(await fleet.finish(after), 500);
  }

  fleet.allow(Number.POSITIVE_INFINITY);
  await trafficFlows();
  return {
    listenOnBoth: () => roll(fleet.receivers, { brokers: both, sendVia: ['old'] }),
    sendOnBoth: () => roll(fleet.senders, { brokers: both }),
    verify: () => verify('next'),
    dropOld: () => keepOnly('next', 'old'),
    rollBack: () => keepOnly('old', 'next'),
  };
}

describe('a live migration, under keyed load and with rolling restarts', function () {
  this.timeout(300_000);
  const cleanups = [];
  const defer = (cleanup) => cleanups.unshift(cleanup);
  afterEach(async () => {
    for (const cleanup of cleanups.splice(0)) await cleanup();
  });

  for (const [from, to, ending] of [
    ['redis', 'nats', 'rollBack'],
    ['rabbitmq', 'nats', 'dropOld'],
    ['nats', 'redis', 'dropOld'],
    ['redis', 'rabbitmq', 'dropOld'],
  ].slice(0, FULL ? 4 : 1)) {
    const way = ending === 'dropOld' ? `from ${from} to ${to}` : `from ${from} towards ${to}, and back,`;
    it(`${way} loses, doubles and reorders nothing`, async () => {
      const migration = await startMigration(from, to, defer);
      await migration.listenOnBoth();
      await migration.sendOnBoth();
      await migration.verify();
      await migration[ending]();
    });
  }
});
