import assert from 'node:assert/strict';
import { chmodSync, existsSync, mkdirSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { findProgram, tempFolder, uniqueName, until } from '@txwire/testing';
import { findAnyProgram } from '../src/servers/programs.ts';

/** It puts the program in place a while before it has finished. */
const SLOW_APT_GET = `#!/bin/sh
for package; do :; done
[ "$package" = update ] && exit
cd "$(dirname "$0")" && touch "$package" && sleep 0.5 && touch finished`;

describe('findProgram', () => {
  it('takes a later name for a program when the first is missing', async () => {
    assert.equal(await findAnyProgram([uniqueName('absent'), 'sh'], 'dash'), await findProgram('sh'));
  });

  it('prefers any name in TXWIRE_SERVERS_PREFIX to the first name on the PATH', async () => {
    await using prefix = await tempFolder();
    mkdirSync(join(prefix.path, 'bin'));
    await prefix.write({ 'bin/fork': '' });
    const { TXWIRE_SERVERS_PREFIX = '' } = process.env;
    process.env.TXWIRE_SERVERS_PREFIX = prefix.path;
    try {
      assert.equal(await findAnyProgram(['sh', 'fork'], 'dash'), join(prefix.path, 'bin/fork'));
    } finally {
      Object.assign(process.env, { TXWIRE_SERVERS_PREFIX });
    }
  });

  it('waits for an install that is under way', async function () {
    if (process.getuid() !== 0 || !existsSync('/etc/debian_version')) this.skip();
    // Its turn may come after real installs.
    this.timeout(300_000);
    await using folder = await tempFolder();
    await folder.write({ 'apt-get': SLOW_APT_GET });
    chmodSync(join(folder.path, 'apt-get'), 0o700);
    const name = uniqueName('program');
    const { PATH } = process.env;
    process.env.PATH = folder.path + delimiter + PATH;
    try {
      const first = findProgram(name);
      await until(() => existsSync(join(folder.path, name)), { timeoutMs: 280_000 });
      assert.equal(await findProgram(name), join(folder.path, name));
      assert.ok(existsSync(join(folder.path, 'finished')));
      await first;
    } finally {
      process.env.PATH = PATH;
      rmSync(`/run/txwire-apt-${name}`, { force: true });
    }
  });
});
