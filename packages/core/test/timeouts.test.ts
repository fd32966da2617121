import assert from 'node:assert/strict';
import { Timeouts } from '../src/receive/timeouts.ts';

describe('a blocked event loop', () => {
  it('is not charged to the one handler that is left when those that blocked it have ended', () => {
    let [now, beat] = [0, () => {}];
    const after = (_, callback) => {
      beat = callback;
      return () => {};
    };
    const timeouts = new Timeouts(
      { runtime: { elapsed: () => now, after }, subscription: { timeoutMs: 3000 } },
      () => {},
    );
    const aborted = [];
    const attempts = [0, 1, 2, 3].map((index) => ({ deadline: 3000, abort: () => aborted.push(index) }));
    for (const attempt of attempts) timeouts.add(attempt);
    now = 4500;
    for (const attempt of attempts.slice(0, 3)) timeouts.delete(attempt);
    beat();
    assert.deepEqual(aborted, []);
    now = 6300;
    beat();
    assert.deepEqual(aborted, [3]);
  });
});
