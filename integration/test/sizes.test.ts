import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { promisify } from 'node:util';
import { bareClient } from '../support/bare.ts';
import { bundled } from '../support/bundled.ts';
import { scenes } from '../support/scenes.ts';

const MAIN = new URL('sizes/main.ts', import.meta.url);
const ARRIVING_BYTES = 100e6;

async function underSmallHeap(scene, role, held = 0) {
  const task = { role, held, store: await scene.store('billing'), broker: scene.place, to: scene.to };
  const args = ['--max-old-space-size=128', await bundled(MAIN), JSON.stringify(task)];
  const { stdout } = await promisify(execFile)(process.execPath, args);
  return JSON.parse(stdout);
}

// Redis would take 512 MB, so its limit protects nothing.
scenes('under a heap of 128 MB', (test) => {
  test('100 MB in any part of a message is refused, with the limit', ['redis'], async (scene) => {
    for (const [what, outcome] of Object.entries(await underSmallHeap(scene, 'send')))
      assert.match(outcome, /^(MESSAGE_TOO_LARGE: .* the limit is \d+|INVALID_OPTION: .* \d+ bytes)/, what);
  });

  for (const [field, kind, messageOf, bytes = ARRIVING_BYTES] of [
    ['body', 'redis', (value) => [['body', value]]],
    ['other field', 'redis', (value) => [[value.length > 10 ? 'note' : 'body', value]]],
    // BullMQ itself reads a job's data into the heap, as a string.
    ['body', 'bullmq', (text) => ({ text }), 50e6],
  ]) {
    test(`a message with a huge ${field} is held whole, and the next is handled`, [kind], async (scene) => {
      const bare = await bareClient(scene);
      const huge = Buffer.alloc(bytes, randomBytes(999).toString('base64'));
      await bare.put(scene.to, messageOf(huge));
      await bare.put(scene.to, messageOf('"next"'));
      assert.deepEqual(await underSmallHeap(scene, 'receive', 1), ['next']);
      const { held } = await scene.bus('billing');
      const [{ id, error, messages }] = await held.list();
      assert.match(error, field === 'body' ? /the limit is \d+/ : /more than \d+ bytes outside its "body" field/);
      const parts = [];
      while (parts.length < messages) parts.push(...(await held.get(id, { after: parts.at(-1)?.position })).parts);
      assert.ok(Buffer.concat(parts.map(({ bytes }) => bytes)).includes(huge));
    });
  }
});
