import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const cwd = fileURLToPath(new URL('../../..', import.meta.url));

async function passesOn(version: RegExp, preload: string, ...files: string[]): Promise<void> {
  const env = { ...process.env, NODE_OPTIONS: `--import=${new URL(preload, import.meta.url)}` };
  const node = (...args: string[]) => promisify(execFile)(process.execPath, args, { cwd, env, timeout: 170_000 });
  assert.match((await node('--input-type=module', '-e', 'console.log(import.meta.resolve("bullmq"))')).stdout, version);
  const paths = files.map((file) => `packages/adapter-bullmq/test/${file}.test.ts`);
  const { stdout } = await node('node_modules/mocha/bin/mocha.js', '-R', 'dot', ...paths).catch((error) =>
    assert.fail(`${error.stdout}${error.stderr}`),
  );
  assert.match(stdout, /\d+ passing/);
}

describe('bullmq on BullMQ 5', () => {
  it('passes on its first and its last release', async () => {
    await Promise.all([
      passesOn(/bullmq@5\.0\.0/, '../../../integration/oldest/register.js', 'beside-5'),
      passesOn(/bullmq@5\.[1-9]/, './last-5.js', 'beside-5', 'conformance'),
    ]);
  }).timeout(180_000);
});
