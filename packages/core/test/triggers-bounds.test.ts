import assert from 'node:assert/strict';
import { testbed } from '@txwire/testing';
import { loadCel } from '../src/features/triggers/cel.ts';
import { record, SECOND, scenario } from './support/world.ts';

const trigger = (rule, more = {}) => ({ name: 'rules', destination: 'billing', rules: [rule], ...more });
const HOUR = 3600 * SECOND;

describe('triggers: patterns', () => {
  let bed;
  let triggers;
  before(async () => {
    bed = await testbed();
    ({ triggers } = await bed.bus('shop'));
  });
  after(() => bed.close());

  const judge = async (rule, body) =>
    (await triggers.test('billing', { body }, { triggers: [trigger({ run: { module: 'm' }, ...rule })] })).rules[0];

  it('does not backtrack, however the call is written', async () => {
    const body = { text: `${'a'.repeat(28)}!`, pattern: '^(a+)+$' };
    const start = performance.now();
    for (const when of [
      'body.text.matches("^(a+)+$")',
      'body.text.matches(body.pattern)',
      '((body.text) // matches\n) . // matches\n matches (r"^(a+)+$")',
      '[body.text].exists(text, text.matches("^(a+)+$"))',
      '{"matches": body.text.matches("^(a+)+$")}.matches',
      '"é😀" == "" || body["text"].lowerAscii().matches("^(a+)+$")',
    ])
      assert.equal((await judge({ when }, body)).outcome, 'false', when);
    const { args } = await judge({ run: { program: 'p', args: ['{body.text.matches("^(a+)+$")}'] } }, body);
    assert.deepEqual(args, ['false']);
    assert.ok(performance.now() - start < 5000);
    const long = { text: `${'a'.repeat(500_000)}!` };
    assert.equal((await judge({ when: 'body.text.matches("^(a+)+!$")' }, long)).outcome, 'matched');
  });

  it("has RE2's syntax, and finds the pattern anywhere in the text", async () => {
    for (const [pattern, text] of [
      ['b+', 'abbc'],
      ['(?i)^ORDER', 'order'],
      ['^\\p{Greek}.\\z', 'λ😀'],
      ['^[[:digit:]]+$', '42'],
    ])
      assert.equal((await judge({ when: `body.matches(r"${pattern}")` }, text)).outcome, 'matched', pattern);
    assert.equal((await judge({ when: 'body.a.matches("1")' }, { a: 1 })).outcome, 'error');
    await assert.rejects(judge({ when: 'key.matches(1)' }, {}), /string\.matches\(int\)/);
    assert.equal((await judge({ when: 'body.a.matches("1")' }, {})).outcome, 'missing-field');
  });

  it('refuses a trigger whose pattern RE2 refuses', async () => {
    for (const pattern of ['(?=a)', '(?<!a)b', '(a)\\1', 'a{1001}']) {
      await assert.rejects(triggers.put(trigger({ when: `key.matches(r"${pattern}")`, consume: true })), {
        code: 'INVALID_TRIGGER',
        message: /rule 1: "when" is not valid: "matches" takes an RE2 regular expression/,
      });
    }
  });

  it('does not search a long text for a duration', async () => {
    const when = '(duration(body)) > duration("1h") && timestamp(0) + duration(body) > timestamp(0)';
    assert.equal((await judge({ when }, '1h30m')).outcome, 'matched');
    const start = performance.now();
    assert.match((await judge({ when }, '1'.repeat(3000))).why, /invalid_duration/);
    assert.ok(performance.now() - start < 5000);
  });

  it("bounds the work of a message's own pattern", async () => {
    const when = 'body.text.matches(body.pattern)';
    assert.equal((await judge({ when }, { text: 'ab', pattern: 'b$' })).outcome, 'matched');
    for (const [text, pattern, why] of [
      ['a', '(?=a)', /invalid_regular_expression/],
      ['a', 'a?'.repeat(200), /too_large/],
      ['a'.repeat(100_000), '[ab]{1000}c', /too_large/],
    ])
      assert.match((await judge({ when }, { text, pattern })).why, why);
  });
});

describe('triggers: one that is stored and not valid', () => {
  before(loadCel);

  scenario('keeps its messages waiting until it is replaced, while other destinations carry on', async (world) => {
    const [billing, shop] = [await world.bus('billing'), await world.bus('shop')];
    const modules = { a: record('a'), b: record('b') };
    const good = trigger({ when: 'body.matches("^x")', run: { module: 'a' } });
    await billing.triggers.put(good);
    await billing.triggers.start({ modules });
    await billing.subscribe('billing', record());

    const store = await world.store('billing').open({ onError: assert.ifError });
    const [stored] = await billing.triggers.list();
    const value = JSON.stringify([{ ...stored, rules: [{ when: 'body.matches("^(?=x)")', run: { module: 'a' } }] }]);
    await store.write({
      records: [{ op: 'put', table: 'state', namespace: 'triggers', key: 'all', value, version: 'v' }],
    });
    await world.until(() => world.logged.some((line) => /In the store: trigger "rules".*RE2/.test(line)));
    await assert.rejects((await world.bus('billing')).triggers.start({ modules }), { code: 'INVALID_TRIGGER' });

    await billing.triggers.put(trigger({ run: { module: 'b' } }, { name: 'other', destination: 'audit' }));
    assert.equal((await billing.triggers.test('audit', { body: 1 })).rules[0].fires, true);
    await shop.send('billing', 'x');
    await shop.send('audit', 'y');
    assert.deepEqual(await world.settle(1, 'b'), ['y']);
    assert.deepEqual([world.effects('a'), world.effects()], [[], []]);

    await billing.triggers.put(good);
    assert.deepEqual([await world.settle(1), world.effects('a')], [['x'], ['x']]);
    await store.close();
  });
});

describe('triggers: when the wall clock steps back', () => {
  before(loadCel);

  scenario('the service still takes over within its notice', async (world) => {
    const [billing, shop] = [await world.bus('billing'), await world.bus('shop')];
    await billing.subscribe('billing', record());
    await billing.triggers.put(trigger({ run: { module: 'a' } }));
    world.clock.step(-HOUR);
    await billing.triggers.start({ modules: { a: record('a') } });
    await shop.send('billing', 1, { key: 'k' });
    await world.until(() => world.effects().length === 1, 10 * SECOND);
  });

  scenario('the application still takes its destination back within its notice', async (world) => {
    const [billing, shop] = [await world.bus('billing'), await world.bus('shop')];
    await billing.subscribe('billing', record());
    await billing.triggers.put(trigger({ run: { module: 'a' } }));
    await billing.triggers.remove('rules');
    world.clock.step(-HOUR);
    await shop.send('billing', 1, { key: 'k' });
    await world.until(() => world.effects().length === 1, 10 * SECOND);
  });
});
