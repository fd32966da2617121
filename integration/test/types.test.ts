import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const fromHere = (path) => fileURLToPath(new URL(path, import.meta.url));

describe('public types', () => {
  it('accept the examples and right calls, and refuse wrong ones', () => {
    const tsc = spawnSync(fromHere('../../node_modules/.bin/tsc'), ['-p', fromHere('types')], { encoding: 'utf8' });
    assert.deepEqual({ output: tsc.stdout, status: tsc.status }, { output: '', status: 0 });
  });
});
