import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { overriding } from './support/process.ts';
import { range, record, SECOND, scenario } from './support/world.ts';

describe("a store's sessions", () => {
  /** Gives each destination a backlog for handlers that take 20 s, and resolves to how many of those have started. */
  async function crowd(world, bus, destinations) {
    let started = 0;
    for (const to of destinations) await bus.subscribe(to, () => ++started && world.pass(20 * SECOND));
    for (const to of destinations) {
      await Promise.all(range(20).map((n) => bus.send(to, n)));
      await world.pass(SECOND);
    }
    return started;
  }

  async function handlesAtOnce(world, bus) {
    await bus.send('quick', 1);
    await world.until(() => world.effects().length === 1, SECOND);
  }

  for (const [maxSessions, alone] of [
    [3, 1],
    [4, 2],
    [6, 4],
    [7, 4],
    [8, 5],
    [19, 16],
  ]) {
    scenario(`go ${alone} of ${maxSessions} to a lone subscription, which leaves room for a new one`, async (world) => {
      world.store('billing', { maxSessions });
      const bus = await world.bus('billing');
      const started = await crowd(world, bus, ['slow']);
      await bus.subscribe('quick', record());
      await handlesAtOnce(world, bus);
      assert.equal(started, alone);
    });
  }

  for (const when of ['before', 'after']) {
    scenario(`have room for a subscription that was made ${when} two others got slow`, async (world) => {
      const bus = await world.bus('billing');
      if (when === 'before') await bus.subscribe('quick', record());
      await crowd(world, bus, ['first', 'second']);
      if (when === 'after') await bus.subscribe('quick', record());
      await handlesAtOnce(world, bus);
    });
  }

  /** A bus on the shop's store, with these members of the open store replaced. */
  async function busWith(world, name, overrides) {
    const open = async (context) => {
      const store = await world.store('shop').open(context);
      return overriding(store, overrides(store));
    };
    return world.bus(name, { store: { open } });
  }

  scenario("are waited for while another bus's calls on the same pool keep getting theirs", async (world) => {
    const shared = { pool: {}, timeoutMs: 3 * SECOND };
    const [busy, other] = [await busWith(world, 'busy', () => shared), await busWith(world, 'other', () => shared)];
    const ahead = range(80).map(() => busy.transaction(() => world.pass(SECOND)));
    await Promise.all([...ahead, other.transaction(() => {})]);
  });

  scenario("are begun in the caller's async context, not in that of the call which made room", async (world) => {
    const caller = new AsyncLocalStorage();
    const seen = [];
    const bus = await busWith(world, 'shop', (store) => ({
      session: () => seen.push(caller.getStore()) && store.session(),
    }));
    await Promise.all(range(20).map((n) => caller.run(n, () => bus.transaction(() => {}))));
    caller.disable();
    assert.deepEqual(seen, range(20));
  });
});
