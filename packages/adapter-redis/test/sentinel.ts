import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { freePort, startServer, until } from '@txwire/testing';
import { Redis } from 'ioredis';
import { startProcess } from '../../testing/src/servers/process.ts';
import { findAnyProgram } from '../../testing/src/servers/programs.ts';
import { afterTest, bareClient, proxyTo } from './support.ts';

const NAME = 'shop';

/** A primary, its replica and a sentinel. Clients are told of two others first: one refuses, and one is silent. */
export async function startSentinel() {
  const primary = await startServer('redis', { backend: 'process', config: 'repl-diskless-sync-delay 0' });
  afterTest(primary.stop);
  const replica = await startServer('redis', { backend: 'process', config: `replicaof 127.0.0.1 ${primary.port}` });
  afterTest(replica.stop);
  const [oldPrimary, newPrimary] = [bareClient(primary.url), bareClient(replica.url)];
  await until(async () => (await newPrimary.info('replication')).includes('master_link_status:up'));

  const [dir, port] = [await mkdtemp(`${tmpdir()}/txwire-sentinel-`), await freePort()];
  afterTest(() => rm(dir, { recursive: true }));
  const config = `bind 127.0.0.1\nport ${port}\ndir "${dir}"\nsentinel monitor ${NAME} 127.0.0.1 ${primary.port} 1\n`;
  await writeFile(`${dir}/sentinel.conf`, config);
  const program = await findAnyProgram(['redis-server', 'valkey-server'], 'redis-server');
  const sentinel = await startProcess(program, [`${dir}/sentinel.conf`, '--sentinel'], { ready: /\+slave slave/ });
  afterTest(() => sentinel.kill());

  const url = `redis://127.0.0.1:${port}`;
  const silent = await proxyTo(url);
  silent.stall();
  const sentinels = [await freePort(), silent.port, port].map((each) => ({ host: '127.0.0.1', port: each }));
  return {
    client: new Redis({ name: NAME, sentinels, lazyConnect: true }),
    newPrimary,
    /** The old primary stays up and goes on taking writes, which would be lost. */
    async failOver() {
      const admin = new Redis(url, { enableReadyCheck: false });
      afterTest(() => admin.disconnect());
      await until(() => admin.call('sentinel', 'failover', NAME).catch(() => false));
      await until(async () => !String(await oldPrimary.client('LIST')).includes('name=txwire:'));
    },
  };
}
