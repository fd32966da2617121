import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { memoryBroker, txwire } from '@txwire/core';
import { faulty, memoryStore, virtualClock } from '@txwire/testing';

describe('docs/testing.md', () => {
  it('opens with a program that passes, and exits by itself', async () => {
    const page = readFileSync(new URL('../../../docs/testing.md', import.meta.url), 'utf8');
    const [, program] = /```ts\n(.*?)```/s.exec(page);
    const args = ['--conditions=txwire-source', '--import=tsx', '--input-type=module', '--eval'];
    const script = `${program.replace('await using', 'const')} await bed.close();`;
    const { stderr } = await promisify(execFile)(process.execPath, [...args, script], { timeout: 50_000 });
    assert.equal(stderr, '');
  });

  it('is right that one seed gives the same run of a real bus, an hour long', async () => {
    async function run(seed) {
      const runtime = virtualClock({ seed });
      const broker = faulty(memoryBroker({ runtime }), { seed, runtime });
      broker.duplicate(0.3);
      broker.delay(0.5);
      const bus = await runtime.run(txwire({ name: 'shop', runtime, broker, store: memoryStore({ runtime }) }));
      const handled = [];
      await runtime.run(bus.subscribe('reminders', ({ id }) => void handled.push([id, runtime.now()])));
      for (let sent = 0; sent < 20; sent++) await runtime.run(bus.send('reminders', 'pay', { delayMs: 3_600_000 }));
      await runtime.advance(3_599_000);
      assert.deepEqual(handled, []);
      await runtime.runUntil(() => handled.length === 20);
      await runtime.run(bus.close());
      return handled;
    }
    assert.deepEqual(await run(7), await run(7));
  });
});
