import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { tempFolder, testbed, until } from '@txwire/testing';
import amqp from 'amqplib';
import pg from 'pg';

const TSX = createRequire(import.meta.url).resolve('tsx');

function start(file: string, env = {}, cwd?: string) {
  const path = fileURLToPath(new URL(`../../examples/${file}`, import.meta.url));
  const child = spawn(process.execPath, ['--conditions=txwire-source', '--import', TSX, path], {
    cwd,
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
    timeout: 120_000,
    killSignal: 'SIGKILL',
  });
  let output = '';
  child.stdout.on('data', (chunk) => (output += chunk));
  return { child, ended: once(child, 'close'), output: () => output, [Symbol.dispose]: () => child.kill('SIGKILL') };
}

describe('examples', function () {
  this.timeout(180_000);

  it('an existing amqplib service bills a repeated message once', async () => {
    await using bed = await testbed({ broker: 'rabbitmq', store: 'postgres', shared: true });
    const env = { AMQP_URL: bed.brokerUrl, DATABASE_URL: await bed.storeUrl('billing') };
    using billing = start('existing-amqplib/billing.ts', env);
    await until(() => billing.output().includes('consuming'), { timeoutMs: 60_000 });

    const connection = await amqp.connect(env.AMQP_URL);
    const channel = await connection.createChannel();
    const database = new pg.Client(env.DATABASE_URL);
    await database.connect();
    try {
      const invoices = async () => (await database.query('select * from invoices')).rows;
      const publish = () =>
        channel.sendToQueue('billing', Buffer.from('{"order":"a","cents":900}'), { messageId: 'a' });
      publish();
      await until(async () => (await invoices()).length > 0);
      publish();
      await until(() => billing.output().includes('refused a duplicate'));
      billing.child.kill('SIGTERM');
      assert.deepEqual(await billing.ended, [0, null]);
      assert.deepEqual(await invoices(), [{ order_id: 'a', cents: 900 }]);
      assert.equal((await channel.checkQueue('billing')).messageCount, 0);
    } finally {
      await Promise.all([database.end(), connection.close()]);
    }
  });

  it('a migration bills each invoice once at every step', async () => {
    await using old = await testbed({ broker: 'rabbitmq', shared: true });
    await using next = await testbed({ broker: 'nats' });
    await using folder = await tempFolder();
    using migration = start('migration/main.ts', { AMQP_URL: old.brokerUrl, NATS_URL: next.brokerUrl }, folder.path);
    assert.deepEqual(await migration.ended, [0, null]);
    assert.deepEqual(migration.output().match(/\d+(?= billed)/g), ['20', '40', '60', '80', '100']);
  });

  it('the Testcontainers test passes', async () => {
    using test = start('testcontainers/billing.test.ts');
    assert.deepEqual(await test.ended, [0, null], test.output());
    assert.match(test.output(), /pass 1$/m);
  });
});
