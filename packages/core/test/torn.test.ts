import assert from 'node:assert/strict';
import { TxwireError } from '@txwire/core';
import { overriding } from './support/process.ts';
import { SECOND, scenario } from './support/world.ts';

/** A billing service whose next commit tears whenever its handler returns true. */
async function tearing(world, handler) {
  let tears = false;
  let opened;
  const tear = (session) => async (writes) => {
    const torn = tears;
    tears = false;
    await session.commit(torn ? {} : writes);
    if (torn) throw new TxwireError('COMMIT_TORN', 'Redis cannot undo the commands that ran before the last');
  };
  const store = {
    async open(context) {
      opened = await world.store('billing').open(context);
      return overriding(opened, {
        session: () => opened.session().then((session) => overriding(session, { commit: tear(session) })),
      });
    },
  };
  const billing = await world.bus('billing', { store });
  await billing.subscribe('billing', async (message) => {
    tears = await handler(message, billing);
  });
  return { billing, opened };
}

describe('a torn commit', () => {
  scenario('is held even if an operator changed its row while it ran', async (world) => {
    const { billing } = await tearing(world, async ({ attempt }, bus) => {
      assert.ok(attempt > 1);
      await bus.held.skip({ destination: 'billing' });
      return true;
    });
    await billing.send('billing', 1, { key: 'k' });
    await world.pass(60 * SECOND);
    await world.held(billing, 'torn');
  });

  scenario('of the first release is not run by a plain retry, even once it has expired', async (world) => {
    const { billing, opened } = await tearing(world, () => true);
    await billing.send('billing', 1, { ttlMs: 10 * SECOND });
    await world.held(billing, 'torn');
    const [row] = await opened.scan('held', { limit: 1 });
    const detail = JSON.stringify({ ...JSON.parse(row.detail), applied: undefined });
    await opened.write({ held: [{ op: 'put', row: { ...row, detail }, expect: row.version }] });
    await world.held(billing, 'expired');
    assert.equal(await billing.held.retry({ destination: 'billing' }), 0);
  });
});
