import assert from 'node:assert/strict';
import { PermanentError } from '@txwire/core';
import { namespaces } from '../src/model/names.ts';
import { simulateSchedules } from './simulation/schedules.ts';
import { overriding } from './support/process.ts';
import { DAY, range, SECOND, scenario } from './support/world.ts';

const MINUTE = 60 * SECOND;
/** The virtual clock starts at midnight on 1 January 2030. */
const minutely = { name: 'report', cron: '* * * * *', destination: 'reports', body: { full: true } };

const tickOf = ({ headers }) => headers['txwire-tick'];
const noteTick = (message, tx) => tx.db.append('effects', tickOf(message));
const minutes = (...list) => list.map((minute) => new Date(Date.UTC(2030, 0, 1, 0, minute)).toISOString());
const setClock = (world, time) => world.clock.step(Date.parse(time) - world.clock.now());

/** A plain consumer refuses no duplicate, so it shows what was really sent. */
async function watch(world) {
  const seen = await world.plainConsumer('reports');
  return () => seen.map(tickOf);
}

describe('schedules', () => {
  scenario('send each tick once, on time, whatever the number of replicas', async (world) => {
    const ticks = await watch(world);
    const replicas = await Promise.all(range(3).map(() => world.bus('shop')));
    await Promise.all(replicas.map((bus) => bus.schedules.put(minutely)));
    await world.pass(59 * SECOND);
    assert.deepEqual(ticks(), []);
    await world.pass(2 * MINUTE + 3 * SECOND);
    assert.deepEqual([ticks(), world.logged], [minutes(1, 2, 3), []]);
  });

  scenario('a tick is an ordinary message, which middleware sees at put', async (world) => {
    const seen = [];
    await (await world.bus('billing')).subscribe('reports', (message) => seen.push(message));
    const send = (message, next) => next({ ...message, key: 'k', headers: { ...message.headers, tenant: 't' } });
    const shop = await world.bus('shop', { middleware: [{ send }] });
    await shop.schedules.put({ ...minutely, body: Buffer.of(0, 255), type: 'due', headers: { a: 'b' } });
    const [{ body, type, key, headers, sender }] = await world.until(() => seen.length > 0 && seen);
    assert.deepEqual([body, type, key, sender], [Buffer.of(0, 255), 'due', undefined, 'shop']);
    assert.deepEqual(headers, { a: 'b', tenant: 't', 'txwire-schedule': 'report', 'txwire-tick': minutes(1)[0] });
  });

  scenario('two buses may use one name', async (world) => {
    await (await world.bus('billing')).subscribe('reports', noteTick);
    for (const name of ['shop', 'depot']) await (await world.bus(name)).schedules.put(minutely);
    assert.deepEqual(await world.settle(2), minutes(1, 1));
  });

  scenario('a run that fails does not stop the next', async (world) => {
    const billing = await world.bus('billing');
    await billing.subscribe('reports', (message, tx) => {
      if (tickOf(message) === minutes(1)[0]) throw new PermanentError('No');
      noteTick(message, tx);
    });
    const shop = await world.bus('shop');
    await shop.schedules.put(minutely);
    // The first two are sent together.
    world.clock.step(2 * MINUTE);
    assert.deepEqual(await world.settle(2), minutes(2, 3));
    await world.held(billing, 'failed');
  });

  for (const [missed, expected] of [
    [undefined, minutes(...range(251, 1))],
    ['latest', minutes(250, 251)],
  ]) {
    scenario(`after downtime, ${missed ?? 'all'} of the missed ticks are sent`, async (world) => {
      const ticks = await watch(world);
      const before = await world.bus('shop');
      await before.schedules.put({ ...minutely, missed });
      await before.close();
      await world.pass(250 * MINUTE + 10 * SECOND);
      await (await world.bus('shop')).schedules.put({ ...minutely, missed });
      await world.pass(MINUTE);
      assert.deepEqual(ticks(), expected);
    });
  }

  scenario('the latest is found among millions', async (world) => {
    const ticks = await watch(world);
    const shop = await world.bus('shop');
    await shop.schedules.put({ ...minutely, cron: '* * 9 * * *', timeZone: 'Asia/Tokyo', missed: 'latest' });
    setClock(world, '2040-01-01T05:00:00Z');
    await world.pass(5 * SECOND);
    assert.deepEqual(ticks(), ['2040-01-01T00:59:59.000Z']);
  });

  scenario('new times start now, after the ticks that the old ones owe', async (world) => {
    const ticks = await watch(world);
    const script = await world.bus('shop', { relay: false });
    await script.schedules.put({ ...minutely, cron: '*/4 * * * *' });
    await world.pass(10 * MINUTE + SECOND);
    await script.schedules.put(minutely);
    await world.bus('shop');
    await world.pass(MINUTE + 5 * SECOND);
    assert.deepEqual(ticks(), minutes(4, 8, 11));
  });

  scenario('a clock that is set back repeats no tick', async (world) => {
    const ticks = await watch(world);
    await (await world.bus('shop')).schedules.put(minutely);
    await world.pass(2 * MINUTE + 5 * SECOND);
    world.clock.step(-2 * MINUTE);
    await world.pass(3 * MINUTE);
    assert.deepEqual(ticks(), minutes(1, 2, 3));
  });

  // Berlin's clocks go from 02:00 to 03:00 at 01:00 UTC on 31 March 2030, and from 03:00 back to 02:00 on 27 October.
  for (const [what, cron, from, to, expected] of [
    [
      'a skipped time runs at the change',
      '30 2 * * *',
      '03-30T00:00',
      '04-01T12:00',
      '03-30T01:30 03-31T01:00 04-01T00:30',
    ],
    ['a repeated time runs once', '30 2 * * *', '10-26T00:00', '10-28T12:00', '10-26T00:30 10-27T00:30 10-28T01:30'],
    [
      'an hourly one runs every hour in spring',
      '30 * * * *',
      '03-31T00:00',
      '03-31T03:00',
      '03-31T00:30 03-31T01:30 03-31T02:30',
    ],
    [
      'an hourly one runs every hour in autumn',
      '30 * * * *',
      '10-27T00:00',
      '10-27T03:00',
      '10-27T00:30 10-27T01:30 10-27T02:30',
    ],
  ]) {
    scenario(`at a daylight-saving change, ${what}`, async (world) => {
      const ticks = await watch(world);
      setClock(world, `2030-${from}Z`);
      const shop = await world.bus('shop', { timing: { pollMs: 10 * MINUTE, leaseMs: DAY } });
      await shop.schedules.put({ ...minutely, cron, timeZone: 'Europe/Berlin' });
      await world.pass(Date.parse(`2030-${to}Z`) - world.clock.now());
      assert.equal(
        ticks()
          .map((tick) => tick.slice(5, 16))
          .join(' '),
        expected,
      );
    });
  }

  scenario('are listed in pages, replaced and removed', async (world) => {
    const ticks = await watch(world);
    const { schedules } = await world.bus('shop');
    await schedules.put(minutely);
    await schedules.put({ ...minutely, name: 'yearly', cron: '@yearly' });
    await schedules.put({ ...minutely, body: 'short' });
    const defaults = { timeZone: 'UTC', missed: 'all', type: undefined, headers: {} };
    const nextAt = Date.parse(minutes(1)[0]);
    assert.deepEqual(await schedules.list({ limit: 1 }), [{ ...minutely, ...defaults, body: 'short', nextAt }]);
    assert.equal((await schedules.list({ after: 'report' }))[0].nextAt, Date.UTC(2031, 0));
    assert.deepEqual([await schedules.remove('report'), await schedules.remove('report')], [true, false]);
    await world.pass(2 * MINUTE);
    assert.deepEqual(ticks(), []);
  });

  scenario('bad input is refused at put, and changes nothing', async (world) => {
    const validate = (value) => (value.full ? { value } : { issues: [{ message: 'is not full' }] });
    const { schedules } = await world.bus('shop', {
      destinations: { reports: { schema: { '~standard': { validate } } } },
    });
    await schedules.put(minutely);
    const before = await schedules.list();
    const crons = ['', '* * *', '61 * * * *', '*/0 * * * *', '0 0 0 1 1 * 2031', '2031-01-01T00:00:00', '@reboot', 'x'];
    for (const [change, error] of [
      ...crons.map((cron) => [{ cron }, /"cron" is not a valid expression/]),
      [{ cron: '0 0 30 2 *' }, /never comes/],
      [{ timeZone: 'Mars/Olympus' }, /"timeZone" must be an IANA name/],
      [{ timeZone: '' }, /"timeZone" must be an IANA name/],
      [{ timezone: 'UTC' }, /"timezone" is not a known option/],
      [{ name: 'a b' }, /"name"/],
      [{ destination: 'a b' }, /destination "a b"/],
      [{ body: { full: 1n } }, /BigInt/],
      [{ body: {} }, /is not full/],
      [{ headers: { 'txw-id': '1' } }, /header name/],
      [{ key: 'k' }, /would hold up all later ones/],
      [{ missed: 'some' }, /"missed"/],
    ])
      await assert.rejects(schedules.put({ ...minutely, ...change }), error);
    assert.deepEqual(await schedules.list(), before);
  });

  scenario('in a time zone that this Node lacks are reported once, and hold up nothing', async (world) => {
    const ticks = await watch(world);
    const shop = await world.bus('shop');
    const errors = [];
    shop.on('error', (error) => errors.push(error));
    await shop.schedules.put(minutely);
    const store = await world.store('shop').open({ onError: assert.ifError });
    const rows = { table: 'state', namespace: namespaces.schedules('shop') };
    const [stored] = await store.get(rows.table, rows.namespace, ['report']);
    const value = stored.value.replace('UTC', 'Mars/Olympus');
    const records = range(101).map((n) => ({ ...stored, ...rows, op: 'put', key: `mars${n}`, value, dueAt: 1 }));
    await store.write({ records });
    await world.pass(2 * MINUTE + 5 * SECOND);
    await shop.flush();
    assert.deepEqual([ticks(), errors.length], [minutes(1, 2), 101]);
  });

  scenario('cost an idle bus no query', async (world) => {
    const shop = await world.bus('shop');
    const callsInAMinute = async () => {
      const calls = [];
      await world.pass(10 * SECOND);
      world.processOf(shop).onCall = (name, when) => void (when === 'before' && calls.push(name));
      await world.pass(MINUTE);
      return [...calls];
    };
    const without = await callsInAMinute();
    await shop.schedules.put({ ...minutely, cron: '@yearly' });
    assert.deepEqual(await callsInAMinute(), without);
    assert.deepEqual(without, Array(60).fill('poll'));
  });
});

describe('schedules, in the simulation', () => {
  it('show no anomaly in 25 seeds', async () => {
    for (const seed of range(25, 1)) assert.deepEqual(await simulateSchedules(seed), [], `seed ${seed}`);
  });

  it('are caught if replicas do not exclude each other', async () => {
    const blind = (write) => (write.namespace.startsWith('schedules ') ? { ...write, expect: undefined } : write);
    const store = (real) => ({
      async open(context) {
        const open = await real.open(context);
        return overriding(open, { write: (writes) => open.write({ ...writes, records: writes.records?.map(blind) }) });
      },
    });
    for (const seed of range(50, 1))
      if ((await simulateSchedules(seed, { store })).some((text) => /sent \d+ times/.test(text))) return;
    assert.fail('No seed showed it.');
  });
});
