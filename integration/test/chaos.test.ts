import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { checkHistory } from '@txwire/testing';
import { leaks, MemoryLog } from '../chaos/memory.ts';
import { readOptions } from '../chaos/options.ts';
import { report } from '../chaos/report.ts';
import { runChaos } from '../chaos/run.ts';
import { WORKLOADS } from '../chaos/workloads/index.ts';
import { FULL } from '../support/matrix.ts';

const MAIN = fileURLToPath(new URL('../chaos/main.ts', import.meta.url));

describe('chaos', () => {
  (FULL ? it : it.skip)('runs every workload on every server, through one fault of each kind', async function () {
    this.timeout(540_000);
    const options = readOptions(['--messages=40000', '--faults=47', '--seed=short', '--minutes=6']);
    const lines = [];
    const result = await runChaos(options, (line) => lines.push(line));
    assert.equal(result.failures.length, 0, [...lines, report(result)].join('\n'));
    assert.match(report(result), /^Passed: 4\d,\d{3} messages and 47 faults of 40 kinds .* 4 wipes, 4 purges/m);
    assert.equal(result.memory.length, 4);
  });

  for (const [args, complaint] of [
    [['--brokers', 'redis,kafka'], /"kafka" is not one of rabbitmq/],
    [['--messages', '1e6'], /--messages must be a whole number/],
    [['--workloads', 'upgrade', '--stores', 'mysql'], /"upgrade" cannot run on mysql/],
    [['--workloads', 'topics', '--brokers', 'redis'], /"topics" cannot run on .*redis/],
    [['--kinds', '('], /Invalid regular expression/],
  ]) {
    it(`refuses ${args.join(' ')}`, () => assert.throws(() => readOptions(args), complaint));
  }

  it('exits with 2 for a bad option', () => {
    const node = ['--conditions=txwire-source', '--import=tsx'];
    const { status, stderr } = spawnSync(process.execPath, [...node, MAIN, '--falts', '3'], { encoding: 'utf8' });
    assert.match(stderr, /Unknown option '--falts'/);
    assert.equal(status, 2);
  });
});

describe("the judges of chaos's workloads", () => {
  /** What a workload finds wrong with these books. An entry is an id, and after a colon its digest. */
  async function complaints(name, entries, sent = {}) {
    const [route] = WORKLOADS[name].routes('', ['nats']);
    const effects = async (book) =>
      (entries[book] ?? []).map((entry) => entry.split(': ')).map(([message, digest]) => ({ message, digest }));
    const { destination } = route;
    const subscriptions = [{ name: destination, destination, effects: await effects(destination) }];
    const history = { transactions: [], excuses: [], ...sent, subscriptions };
    const verdict = await WORKLOADS[name].judge(route, { books: { effects }, senders: [] }, history);
    const found = [...checkHistory({ ...sent, ...verdict.history }), ...verdict.anomalies];
    return found.map(({ kind, subject }) => `${kind} ${subject}`);
  }

  it('find a request that ran twice, and an outcome that is missing or from nowhere', async () => {
    const entries = {
      requests: ['a', 'b', 'c'],
      'requests/executions': ['a: 1', 'a: 2', 'b: 3', 'c: 4'],
      'requests-outcomes': ['a: 1', 'b: 5'],
    };
    assert.deepEqual(await complaints('requests', entries), ['executed-twice a', 'wrong-reply b', 'lost c']);
  });

  it('find a saga step on a stale state, a cleared timeout that ran, and a second charge', async () => {
    const steps = (id, text) => text.split(', ').map((step) => `${id}: ${step}`);
    const entries = {
      sagas: ['a.0', 'b.0', 'c.0'],
      'sagas/steps': [
        ...steps('a', '1 item, 2 deadline, 3 refunded, 4 reminder'),
        ...steps('b', '1 item, 2 charged, 2 reminder'),
        ...steps('c', '1 item, 2 reminder, 3 deadline, 4 charged'),
      ],
      'sagas/completions': ['a', 'c'],
      'sagas-charges': ['a', 'a', 'b', 'c'],
    };
    assert.deepEqual(await complaints('sagas', entries), ['torn b', 'torn c', 'lost b', 'duplicated a']);
  });

  it('find a tick that is missing or doubled, and a message that came early', async () => {
    const tick = (second) => new Date(second * 1000).toISOString();
    const entries = { 'delayed-ticks': [1, 3, 3].map(tick), 'delayed/early': ['a'] };
    const expected = [`lost ${tick(2)}`, `duplicated ${tick(3)}`, 'released-early a'];
    assert.deepEqual(await complaints('schedules', entries), expected);
  });

  it('find a rule that did not fire, and a consumed message that went on', async () => {
    const messages = [
      { id: 'a', destination: 'triggered', type: 'probe', cents: 60_000 },
      { id: 'b', destination: 'triggered', type: 'paid', cents: 60_000 },
    ];
    const sent = {
      transactions: [{ id: 't', sender: 'shop', outcome: 'committed', messages }],
      excuses: [{ message: 'a', reason: 'filtered', subscription: 'triggered' }],
    };
    const entries = { triggered: ['a', 'b'], 'triggered/drop': ['a'] };
    assert.deepEqual(await complaints('triggers', entries, sent), ['never-fired b', 'invented a']);
  });
});

describe("chaos's memory log", () => {
  it('tells a leak from work in hand', async () => {
    const member = (name, mebibytes) => ({ name, ask: async () => ({ liveBytes: mebibytes.shift() * 2 ** 20 }) });
    const log = new MemoryLog([
      member('busy', [10, 20, 60, 21, 70, 22, 80, 23]),
      member('leaking', [10, 15, 20, 25, 30, 35, 40, 45]),
    ]);
    for (let n = 0; n < 8; n++) log.sample();
    assert.deepEqual(
      (await log.summary()).filter(leaks).map(({ name }) => name),
      ['leaking'],
    );
  });
});
