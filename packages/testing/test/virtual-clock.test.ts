import assert from 'node:assert/strict';
import { sleep } from '@txwire/core/adapter';
import { virtualClock } from '@txwire/testing';
import fc from 'fast-check';

describe('virtualClock', () => {
  it('fires timers by time and then by age, and none that was cancelled', () =>
    fc.assert(
      fc.asyncProperty(fc.array(fc.tuple(fc.nat(20), fc.boolean()), { size: 'medium' }), async (plan) => {
        const clock = virtualClock({ startMs: 0 });
        const fired = [];
        const cancels = plan.map(([ms], index) => clock.after(ms, () => fired.push([clock.now(), index])));
        for (const [index, [, keep]] of plan.entries()) if (!keep) cancels[index]();
        await clock.advance(20);
        const kept = plan.flatMap(([ms, keep], index) => (keep ? [[ms, index]] : []));
        assert.deepEqual(
          fired,
          kept.sort((a, b) => a[0] - b[0]),
        );
        assert.deepEqual([clock.now(), clock.timers], [20, 0]);
      }),
    ));

  it('lets a chain of promises finish before the next timer, and stops at the given time', async () => {
    const clock = virtualClock();
    const steps = [];
    clock.after(5, async () => {
      for (let hop = 0; hop < 100; hop++) await null;
      steps.push('chain');
    });
    clock.after(5, () => steps.push('next'));
    clock.after(6, () => steps.push('too late'));
    await clock.advance(5);
    assert.deepEqual(steps, ['chain', 'next']);
  });

  it('runs until a promise settles, and no further', async () => {
    const clock = virtualClock({ startMs: 0 });
    clock.after(60_001, assert.fail);
    assert.equal(await clock.run(sleep(60_000, undefined, clock).then(clock.now)), 60_000);
    await assert.rejects(
      clock.run(() => Promise.reject(new Error('mine'))),
      /mine/,
    );
  });

  it('names the seed when work is stuck or never ends', async () => {
    const clock = virtualClock({ seed: 7 });
    const never = new Promise(() => {});
    await assert.rejects(clock.run(never), /Stuck.*seed 7/);
    const tick = () => clock.after(100, tick);
    tick();
    await assert.rejects(clock.run(never, { limitMs: 1000 }), /after 1000 virtual ms.*seed 7/);
  });

  it('draws the same values from one seed, and others from another', () => {
    const draw = (seed) => {
      const clock = virtualClock({ seed });
      return Array.from({ length: 1000 }, () => [clock.random(), clock.uuid()]);
    };
    const values = draw(1);
    assert.deepEqual(draw(1), values);
    assert.equal(new Set([...values, ...draw(2)].flat()).size, 4000);
    for (const [random, uuid] of values) {
      assert.ok(random >= 0 && random < 1);
      assert.match(uuid, /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/);
    }
  });

  it('refuses bad input', async () => {
    assert.throws(() => virtualClock({ sead: 1 }), /"sead" is not a known option/);
    assert.throws(() => virtualClock({ seed: Number.NaN }), /"seed" must be/);
    await assert.rejects(virtualClock().advance(-1), /whole number of milliseconds/);
  });
});
