import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { overriding } from './support/process.ts';
import { range, record, SECOND, scenario } from './support/world.ts';

describe("a store's sessions", () => {
  /** Gives each destination a backlog for handlers that take 20 s, and resolves to how many of those have started. */
  async function crowd(world, bus, destinations) {
    let started = 0;
    // Above every store's sessions, so that only their sharing holds a subscription back.
    const options = { concurrency: 20 };
    for (const to of destinations) await bus.subscribe(to, () => ++started && world.pass(20 * SECOND), options);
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
    [4, 1],
    [6, 3],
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

  for (const maxSessions of [4, 5, 6, 7]) {
    scenario(
      `let calls inside handlers and inside the app's calls finish together, on ${maxSessions}`,
      async (world) => {
        world.store('billing', { maxSessions });
        const bus = await world.bus('billing');
        const nest = async () => {
          await world.pass(SECOND);
          await bus.transaction((tx) => tx.db.append('effects', 1));
        };
        for (const n of range(maxSessions)) await bus.subscribe(`to${n}`, nest, { maxAttempts: 1 });
        await Promise.all(range(20).map((n) => bus.send(`to${n % maxSessions}`, n)));
        await world.pass(SECOND / 2);
        await Promise.all(range(20).map(() => bus.transaction(nest)));
        await world.until(() => world.effects().length === 40);
        assert.deepEqual(world.logged, []);
      },
    );
  }

  scenario('end such a wait with its cause, where there are too few to prevent it', async (world) => {
    const bus = await busWith(world, 'shop', () => ({ maxSessions: 3, timeoutMs: 3 * SECOND }));
    await crowd(world, bus, ['first', 'second']);
    await assert.rejects(
      bus.transaction(() => bus.transaction(() => {})),
      { code: 'STORE_UNAVAILABLE', message: /in 3000 ms: all 3 of the store's sessions .* larger pool/ },
    );
  });

  scenario('go first to a subscription that was made while slow handlers had them all', async (world) => {
    world.store('billing', { maxSessions: 4 });
    const bus = await world.bus('billing');
    await crowd(world, bus, ['first', 'second']);
    await bus.subscribe('quick', record());
    await bus.send('quick', 1);
    await world.until(() => world.effects().length === 1, 20 * SECOND);
  });

  scenario("are not all taken by the app's slow calls while a subscription has none", async (world) => {
    const bus = await world.bus('billing');
    await bus.subscribe('quick', record());
    const slow = range(40).map(() => bus.transaction(() => world.pass(20 * SECOND)));
    await world.pass(SECOND);
    await handlesAtOnce(world, bus);
    await Promise.all(slow);
  });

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
