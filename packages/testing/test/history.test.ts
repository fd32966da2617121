import assert from 'node:assert/strict';
import { checkHistory, describeAnomalies } from '@txwire/testing';

/** Transaction `a` sends a1 and a2, and `b` sends b1 and b2, all with one key. */
function sent(id, order, changes = {}) {
  const messages = [1, 2].map((n) => ({ id: `${id}${n}`, destination: 'billing', key: 'k', digest: 'right' }));
  return { id, sender: 'shop', outcome: 'committed', order, messages, ...changes };
}

/** Each argument is one commit of the receiver. */
function handled(...commits) {
  const effects = commits.flatMap((ids, commit) => ids.split(' ').map((message) => ({ message, commit })));
  return { name: 'main', destination: 'billing', effects };
}

const run = (subscription, a = {}, b = {}) => ({
  transactions: [sent('a', 1, a), sent('b', 2, b)],
  subscriptions: [subscription],
});
const whole = handled('a1 a2', 'b1 b2');
const good = run(whole);
const withEach = (changes) => ({
  ...whole,
  effects: whole.effects.map((effect) => ({ ...effect, ...changes(effect) })),
});
const plain = (...seen) => ({ plainConsumers: [{ name: 'bare', destination: 'billing', seen }] });
const trigger = (...firings) => ({ triggers: [{ name: 'alert', matches: ['a1', 'b1'], firings }] });
const excuses = (subscription) => ['a1', 'a2'].map((message) => ({ message, reason: 'discarded', subscription }));
const withoutB = (b) => run(handled('a1 a2'), {}, b);
const executed = (...pairs) => pairs.map(([request, response]) => ({ request, response }));
const tenures = (...numbers) => ({ leasedWrites: numbers.map((tenure) => ({ lease: 'relay', tenure })) });

const sound = {
  'an empty history': {},
  'whole transactions in order': good,
  'many transactions in one commit': run(handled('a1 a2 b1 b2')),
  'an aborted transaction that nobody saw': withoutB({ outcome: 'aborted', stateCommitted: false }),
  'an unknown outcome that nobody saw': withoutB({ outcome: 'unknown' }),
  'an unknown outcome that arrived whole': run(whole, { outcome: 'unknown' }),
  'either order for overlapping transactions': run(handled('b1 b2', 'a1 a2'), { order: [1, 3] }, { order: [2, 4] }),
  'either order for different senders': run(handled('b1 b2', 'a1 a2'), { sender: 'till' }),
  'an excused transaction, and its successor': { ...run(handled('b1 b2')), excuses: excuses() },
  'an excused transaction that is retried late': { ...run(handled('b1 b2', 'a1 a2')), excuses: excuses('main') },
  'pieces in a partial subscription': run({ ...handled('b2', 'a1'), partial: true }),
  'repeats at a plain consumer': { ...good, ...plain({ message: 'a1' }, { message: 'a1' }) },
  'one firing for each committed match': { ...withoutB({ outcome: 'aborted' }), ...trigger('a1') },
  'repeated calls with one response': {
    requests: [{ id: 'r' }, { id: 'r', response: 'x' }, { id: 'r', response: 'x' }],
    executions: executed(['r', 'x']),
  },
  'a lease that changes hands': tenures(1, 1, 2, 5),
};

const broken = {
  'a lost transaction': [withoutB(), 'lost b1', 'lost b2'],
  'a second effect': [run(handled('a1 a2', 'b1 b2', 'a2')), 'duplicated a2'],
  'a second effect in a partial subscription': [run({ ...handled('a1', 'a1'), partial: true }), 'duplicated a1'],
  'a message that nobody sent': [run(handled('a1 a2', 'b1 b2', 'z')), 'invented z'],
  'a message at the wrong destination': [run({ ...handled('a1'), destination: 'mail' }), 'invented a1'],
  'a changed body': [run(withEach(({ message }) => ({ digest: message === 'b1' ? 'wrong' : 'right' }))), 'altered b1'],
  'a handled rollback': [run(whole, { outcome: 'aborted' }), 'aborted-visible a1', 'aborted-visible a2'],
  'a rollback at a plain consumer': [
    { ...withoutB({ outcome: 'aborted' }), ...plain({ message: 'b1' }) },
    'aborted-visible b1',
  ],
  'a control message at a plain consumer': [{ ...good, ...plain({ message: 'status' }) }, 'invented status'],
  'a release before the commit': [
    run(
      withEach(() => ({ at: 5 })),
      { commitAt: 5 },
      { commitAt: 6 },
    ),
    'released-early b1',
    'released-early b2',
  ],
  'half a transaction': [run(handled('a1 a2', 'b1')), 'lost b2', 'torn b'],
  'half of an unknown outcome': [run(handled('a1 a2', 'b1'), {}, { outcome: 'unknown' }), 'lost b2', 'torn b'],
  'a transaction in two commits': [run(handled('a1', 'a2', 'b1 b2')), 'torn a'],
  'a transaction turned around': [run(handled('a2 a1', 'b1 b2')), 'torn a'],
  'a skipped predecessor': [run(handled('b1 b2')), 'lost a1', 'lost a2', 'skipped a'],
  "another subscription's excuse": [
    { ...run(handled('b1 b2')), excuses: excuses('audit') },
    'lost a1',
    'lost a2',
    'skipped a',
  ],
  'a reversed key': [run(handled('b1 b2', 'a1 a2')), 'reordered a'],
  'reversed intervals': [run(handled('b1 b2', 'a1 a2'), { order: [1, 2] }, { order: [3, 4] }), 'reordered a'],
  'subscriptions that disagree': [
    {
      transactions: [sent('a', [1, 3]), sent('b', [2, 4])],
      subscriptions: [whole, { ...handled('b1 b2', 'a1 a2'), name: 'audit' }],
    },
    'order-disagreement a',
  ],
  'state from a rollback': [withoutB({ outcome: 'aborted', stateCommitted: true }), 'state-without-messages b'],
  'state whose messages never came': [
    withoutB({ outcome: 'unknown', stateCommitted: true }),
    'lost b1',
    'lost b2',
    'state-without-messages b',
  ],
  'messages whose state is missing': [
    run(whole, { outcome: 'unknown', stateCommitted: false }),
    'messages-without-state a',
  ],
  'a commit whose state is missing': [run(whole, { stateCommitted: false }), 'messages-without-state a'],
  'a trigger that fires twice': [{ ...good, ...trigger('a1', 'b1', 'a1') }, 'fired-twice a1'],
  'a trigger that never fires': [{ ...good, ...trigger('a1') }, 'never-fired b1'],
  'a firing with no match': [{ ...good, ...trigger('a1', 'a2', 'b1') }, 'wrongly-fired a2'],
  'a firing for a rollback': [{ ...withoutB({ outcome: 'aborted' }), ...trigger('a1', 'b1') }, 'wrongly-fired b1'],
  'a second execution': [{ requests: [{ id: 'r' }], executions: executed(['r', 'x'], ['r', 'x']) }, 'executed-twice r'],
  'an execution that nobody asked for': [{ executions: executed(['r', 'x']) }, 'invented r'],
  "another request's reply": [
    { requests: [{ id: 'r', response: 'y' }, { id: 's' }], executions: executed(['r', 'x'], ['s', 'y']) },
    'wrong-reply r',
  ],
  'a reply with no execution': [{ requests: [{ id: 'r', response: 'x' }] }, 'wrong-reply r'],
  'a write by a former lease holder': [tenures(1, 2, 1), 'stale-write relay'],
  'work that is stuck': [{ stuck: ['3 held rows'] }, 'stuck 3 held rows'],
};

const found = (history) => checkHistory(history).map(({ kind, subject }) => `${kind} ${subject}`);

describe('checkHistory', () => {
  for (const [name, history] of Object.entries(sound)) {
    it(`accepts ${name}`, () => assert.deepEqual(found(history), []));
  }

  for (const [name, [history, ...expected]] of Object.entries(broken)) {
    it(`catches ${name}`, () => assert.deepEqual(found(history), expected));
  }

  it('refuses a history that contradicts itself', () => {
    assert.throws(() => checkHistory({ transactions: [sent('a', 1), sent('a', 2)] }), /sends "a1" twice/);
    assert.throws(() => checkHistory(trigger()), /match "a1"/);
  });

  it('describes each kind with its count and examples', () => {
    const text = describeAnomalies(checkHistory(withoutB()), 1);
    assert.equal(text, 'lost: 2\n  b1 in main: transaction b committed');
  });

  it('finds the one fault among a million messages', () => {
    const transactions = Array.from({ length: 50_000 }, (_, order) => ({
      ...sent(`t${order}`, order),
      messages: Array.from({ length: 20 }, (_, n) => ({
        id: `${order}.${n}`,
        destination: 'billing',
        key: `k${order % 100}`,
      })),
    }));
    const effects = transactions.flatMap(({ id, messages }) => messages.map((m) => ({ message: m.id, commit: id })));
    effects.push({ message: '777.7', commit: 'late' });
    assert.deepEqual(found({ transactions, subscriptions: [{ ...whole, effects }] }), ['duplicated 777.7']);
  });
});
