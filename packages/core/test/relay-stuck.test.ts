import assert from 'node:assert/strict';
import { TxwireError } from '@txwire/core/adapter';
import { Engine } from '../src/engine.ts';
import { overriding, simulatedProcess } from './support/process.ts';
import { SECOND, scenario } from './support/world.ts';

/** A sender whose publishes all get `state.result`, while there is one. */
function withSender(title, test) {
  scenario(title, async (world) => {
    const process = simulatedProcess(world.clock);
    const state = { result: undefined };
    const open = (context) => {
      const link = world.broker.open(context);
      const publish = async (to, messages) =>
        state.result ? messages.map(() => state.result) : link.publish(to, messages);
      return overriding(link, { publish });
    };
    const engine = await Engine.open({
      name: 'shop',
      store: process.store(world.store('shop')),
      broker: { system: 'picky', open },
      runtime: process.runtime,
      logger: { warn() {}, error() {} },
    });
    async function stuckAfter(step) {
      await step();
      await world.pass(15 * SECOND);
      return engine.relay.stuck();
    }
    const send = () => engine.sender.send('billing', 1, undefined);
    await test({ world, process, state, engine, send, stuckAfter }).finally(() => engine.close(0));
  });
}

const refusal = (code) => ({ outcome: 'refused', error: new TxwireError(code, 'No such exchange') });

describe('why the relay is stuck', () => {
  withSender('says nothing of a broker that is away', async ({ world, send, stuckAfter }) => {
    world.broker.cut();
    assert.equal(await stuckAfter(send), undefined);
  });

  withSender('says nothing of one message that is too large', async ({ state, send, stuckAfter }) => {
    state.result = refusal('MESSAGE_TOO_LARGE');
    assert.equal(await stuckAfter(send), undefined);
  });

  withSender('names writes that keep failing, until one succeeds', async ({ process, send, stuckAfter }) => {
    process.onCall = (name, when, [writes]) => name === 'write' && when === 'before' && writes.dequeue && 'fail';
    assert.match(await stuckAfter(send), /outbox.*The connection broke/);
    assert.equal(await stuckAfter(() => (process.onCall = () => {})), undefined);
  });

  withSender('names a refused route, until a message passes', async ({ state, send, stuckAfter }) => {
    state.result = refusal('BROKER_REFUSED');
    assert.match(await stuckAfter(send), /"billing".*No such exchange/);
    state.result = undefined;
    assert.equal(await stuckAfter(send), undefined);
  });

  withSender('or until nothing is held for it', async ({ state, engine, send, stuckAfter }) => {
    state.result = refusal('BROKER_REFUSED');
    assert.ok(await stuckAfter(send));
    state.result = undefined;
    assert.equal(await stuckAfter(() => engine.held.retry({ reason: 'unsendable' })), undefined);
  });

  withSender('names a broker that answers and confirms nothing', async ({ world, state, send, stuckAfter }) => {
    state.result = { outcome: 'unknown', error: new Error('The queue is full') };
    assert.match(await stuckAfter(send), /"billing".*The queue is full/);
    assert.equal(await stuckAfter(() => world.broker.cut()), undefined);
    world.broker.restore();
    assert.equal(await stuckAfter(() => (state.result = undefined)), undefined);
  });
});
