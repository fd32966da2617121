import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { tempFolder, testbed } from '@txwire/testing';
import { factsOf, loadCel } from '../src/features/triggers/cel.ts';

const trigger = (rules, more = {}) => ({ name: 't', destination: 'orders', rules, ...more });
const run = { module: 'm' };

describe('trigger rules', () => {
  let bed;
  let folder;
  let triggers;

  beforeEach(async () => {
    [bed, folder] = [await testbed(), await tempFolder()];
    ({ triggers } = await bed.bus('shop'));
  });
  afterEach(() => Promise.all([bed.close(), folder.remove()]));

  const judge = async (rule, message) =>
    (await triggers.test('orders', message, { triggers: [trigger([rule])] })).rules[0];
  const save = async (content) => {
    const path = join(folder.path, 'triggers.yaml');
    await writeFile(path, content);
    return path;
  };

  it('evaluates conditions over every part of a message', async () => {
    const message = {
      body: { cents: 901, tags: ['a'], note: null, odd: { constructor: 'x', n: 1 }, type: 'inner' },
      headers: { 'x-region': 'eu' },
      type: 'order.placed',
      sender: 'shop',
      transaction: { position: 2, count: 2 },
    };
    const expected = {
      'type == "order.placed" && sender == "shop" && key == ""': 'matched',
      'type.startsWith("order.") && body.type != "type" && type(body.cents) == double': 'matched',
      'headers["x-region"] in ["eu", "uk"]': 'matched',
      'transaction.last && !transaction.first && transaction.position == 2': 'matched',
      'body.cents * 2 == 1802 && body.cents % 2 == 1': 'matched',
      'body.tags.exists(tag, tag == "a")': 'matched',
      'body.odd.n == 1 && body.odd.constructor == "x"': 'matched',
      'body.absent == 1 || body.cents > 900': 'matched',
      '!has(body.absent) && body.?absent.orValue(3) == 3': 'matched',
      'body.cents < 900.5': 'false',
      'body.absent != 1': 'missing-field',
      '!(body.absent == 1)': 'missing-field',
      'body.toString == 1': 'missing-field',
      'body.tags[1] == "a"': 'missing-field',
      'body.note > 1': 'missing-field',
      'headers.absent == "a"': 'missing-field',
      'body.type > 1': 'error',
      'body.cents': 'error',
    };
    for (const [when, outcome] of Object.entries(expected))
      assert.equal((await judge({ when, run }, message)).outcome, outcome, when);
    assert.equal((await judge({ when: 'size(body) == 2', run }, { body: Buffer.of(1, 255) })).outcome, 'matched');
  });

  it('gives the same answers by its shortcut as by the library', async () => {
    const cel = await loadCel();
    const values = [undefined, null, 0, 1, 1.5, '1', '', true, false, [1], { b: 1 }, { b: 'x' }];
    const tests = ['== 1', '!= 1', '< 1.5', '>= 1', '== "1"', '> "0"', '!= true', '== null', 'in [1]', ''];
    const atoms = ['body.a', 'body["a"].b'].flatMap((field) => tests.map((test) => `${field} ${test}`));
    const texts = atoms.flatMap((atom) => [atom, `${atom} && body.c == 1`, `body.c > 0 || ${atom}`]);
    for (const text of [
      ...texts,
      'body.a.startsWith("1")',
      'size(body.a) > 0',
      '!(body.a * 2 > 1)',
      'body.a.all(n, n > 0)',
    ]) {
      const [quick, slow] = [cel.condition(text), cel.condition(`true ? (${text}) : false`)];
      for (const body of values.flatMap((a) => [undefined, 0, 1].map((c) => JSON.stringify({ a, c })))) {
        const facts = factsOf({ id: '', body: JSON.parse(body), headers: {}, transaction: { position: 1, count: 1 } });
        const [a, b] = [quick(facts), slow(facts)].map((result) => (typeof result === 'boolean' ? result : 'lack'));
        assert.equal(a, b, `${text} on ${body}`);
      }
    }
  });

  it('says in a dry run which rules fire, and why', async () => {
    const rules = [{ when: 'body.a > 1', run }, { when: 'body.b', run }, { name: 'halt', stop: true }, { run }];
    await triggers.put(trigger(rules, { forward: 'rest' }));
    await triggers.put(trigger([{ run }], { name: 'off', enabled: false }));
    await triggers.put(trigger([{ run: { program: 'p', args: ['{body.a}'] } }], { name: 'u' }));
    const result = await triggers.test('orders', { body: { a: 1 } });
    assert.deepEqual(
      result.rules.map(({ fires, why }) => [fires, why]),
      [
        [false, 'Its condition is false.'],
        [false, 'It counts as false: body.b is missing.'],
        [true, 'It has no condition.'],
        [false, 'It is not checked: trigger "t", rule "halt" stopped the trigger.'],
        [true, 'It has no condition.'],
      ],
    );
    assert.deepEqual([result.rules[4].args, result.consumed, result.forward], [['1'], false, ['rest']]);
  });

  it('keeps message text as text in arguments', async () => {
    const body = { text: '{id} $HOME; "a b"', dash: '-v', less: -5, nested: { a: [1] }, nul: 'a\0', empty: '' };
    const argsOf = (...args) => judge({ run: { program: 'p', args } }, { body, key: 'k' });
    assert.deepEqual(
      (await argsOf('{body.text}', '{{{key}}}', '--x={body.dash}', '{body.less}', '{body.nested}', '--', '{body.dash}'))
        .args,
      [body.text, '{k}', '--x=-v', '-5', '{"a":[1]}', '--', '-v'],
    );
    for (const template of ['{body.dash}', '{body.empty}{body.dash}'])
      assert.match((await argsOf(template)).error, /an option/);
    assert.match((await argsOf('{body.nul}')).error, /NUL/);
    assert.match((await argsOf('{body.absent}')).error, /body.absent is missing/);
  });

  it('refuses a bad trigger, naming the rule and the fault', async () => {
    const faults = [
      [[{ run }, { when: 'body.a >', run }], /rule 2: "when" is not valid: .*character/],
      [[{ name: 'big', when: 'bdy.a', run }], /rule "big": "when" is not valid: Unknown variable: bdy/],
      [[{ when: 'key', run }], /gives string, not true or false/],
      [[{ when: 'transaction.lst', run }], /lst/],
      [[{ when: 'key.matches("(")', run }], /regular expression/],
      [[{ when: '', run }], /"when" is not valid/],
      [[{ run, consumes: true }], /rule 1: "consumes" is not a known option/],
      [[{ run: { module: 'm', send: 'x' } }], /exactly one of/],
      [[{ run: { send: 'orders' } }], /fire again for ever/],
      [[{ run: { program: 'p', args: ['{bdy}'] } }], /"run.args.0" is not valid/],
      [[{ run: { program: 'p', args: ['{id'] } }], /lone brace/],
      [
        [
          { name: 'a', run },
          { name: 'a', run },
        ],
        /earlier rule/,
      ],
      [[{ when: 'true' }], /does nothing/],
      [[null], /rule 1 must be/],
      [[], /must have a rule/],
    ];
    for (const [rules, message] of faults)
      await assert.rejects(triggers.put(trigger(rules)), { code: 'INVALID_TRIGGER', message });
    await assert.rejects(triggers.put(undefined), { code: 'INVALID_TRIGGER' });
    assert.deepEqual(await triggers.list(), []);
  });

  const yaml = `triggers:
  - name: café
    destination: orders
    rules:
      - when: |
          body.city == "Zürich"
            && body.cents > 5
        run: { module: m }
`;

  it('loads files as people save them', async () => {
    const when = 'body.city == "Zürich"\n  && body.cents > 5\n';
    const given = trigger([{ when, run }], { name: 'café' });
    const json = JSON.stringify([given], null, '\t');
    for (const text of [yaml, json, JSON.stringify(given)]) {
      for (const saved of [text, text.replaceAll('\n', '\r'), `\ufeff${text.replaceAll('\n', '\r\n')}`]) {
        await triggers.load(await save(saved));
        assert.deepEqual(await triggers.list(), [{ ...given, mode: 'concurrent', enabled: true }]);
        await triggers.remove('café');
      }
    }
    const { rules } = await triggers.test('orders', { body: { city: 'Zürich', cents: 6 } }, { file: await save(yaml) });
    assert.deepEqual([rules[0].fires, await triggers.list()], [true, []]);
  });

  it('loads all of a file or nothing, and names the line', async () => {
    const second = (line) =>
      `${yaml}  - name: b\n    destination: orders\n    rules:\n      - run: { module: m }\n        ${line}\n`;
    const faults = [
      [second('when: body.a ==='), /line 13: trigger "b", rule 1: "when" is not valid/],
      [second('stopp: true'), /line 13: .*"stopp" is not a known option/],
      [second('consume: yes'), /line 13: .*must be true or false/],
      [second('when:'), /line 13: .*must be a CEL expression/],
      [second('when: ! body.paid'), /line 13: .*must be in quotes/],
      [second('run: { module: n }'), /line 13: .*unique/],
      [second('').replace('name: b', 'name: café'), /line 9: .*earlier trigger/],
      [`${yaml}---\n${yaml}`, /line 9: .*one list/],
      [Buffer.from(yaml, 'latin1'), /not UTF-8/],
      ['# nothing\n', /no triggers/],
    ];
    for (const [content, message] of faults)
      await assert.rejects(triggers.load(await save(content)), { code: 'INVALID_TRIGGER', message });
    await assert.rejects(triggers.load(join(folder.path, 'absent')), /cannot be read \(ENOENT\)/);
    assert.deepEqual(await triggers.list(), []);
  });

  it('loses no change when several are made at once', async () => {
    await Promise.all(['c', 'a', 'b'].map((name) => triggers.put(trigger([{ run }], { name }))));
    assert.deepEqual(
      (await triggers.list()).map(({ name }) => name),
      ['a', 'b', 'c'],
    );
  });
});
