import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readdirSync } from 'node:fs';
import { connect } from 'node:net';
import { fileURLToPath } from 'node:url';
import { startProcess, tempFolder, until } from '@txwire/testing';

const fixture = fileURLToPath(new URL('fixtures/abandon-servers.ts', import.meta.url));

function refuses(port) {
  const socket = connect(port, '127.0.0.1');
  return once(socket, 'connect').then(
    () => !socket.destroy(),
    (error) => error.code === 'ECONNREFUSED',
  );
}

describe('a process that abandons its servers', () => {
  for (const [ending, kinds] of [
    ['exit', ['nats']],
    ['SIGINT', ['postgres', 'rabbitmq']],
    ['SIGKILL', ['nats']],
  ]) {
    it(`leaves nothing behind after ${ending}`, async () => {
      const folder = await tempFolder();
      chmodSync(folder.path, 0o755);
      const child = spawn(process.execPath, ['--conditions=txwire-source', '--import=tsx', fixture, ...kinds], {
        env: { ...process.env, TMPDIR: folder.path, TXWIRE_SERVERS: 'process' },
        stdio: ['pipe', 'pipe', 'inherit'],
      });
      const ports = JSON.parse(await once(child.stdout, 'data'));
      const folders = () => readdirSync(folder.path).filter((name) => name.startsWith('txwire-'));
      assert.equal(folders().length, ports.length);

      ending === 'exit' ? child.stdin.end() : child.kill(ending);
      assert.deepEqual(await once(child, 'exit'), ending === 'exit' ? [0, null] : [null, ending]);
      for (const port of ports) await until(() => refuses(port));
      await until(() => folders().length === 0);
      await folder.remove();
    });
  }
});

describe('startProcess', () => {
  it('rejects for a program that does not exist', () =>
    assert.rejects(startProcess('txwire-no-such-program', []), { code: 'ENOENT' }));

  it('shows the output of a program that ends before it is ready', () =>
    assert.rejects(startProcess('sh', ['-c', 'echo broken >&2'], { ready: /fine/ }), /ended while starting.*broken/s));

  it('takes a program that ends just after it is ready to have started', async () => {
    assert.match((await startProcess('sh', ['-c', 'echo fine'], { ready: /fine/ })).logs(), /fine/);
  });
});
