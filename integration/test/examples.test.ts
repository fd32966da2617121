import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { tempFolder, testbed, until } from '@txwire/testing';
import amqp from 'amqplib';
import mysql from 'mysql2/promise';
import pg from 'pg';

const TSX = createRequire(import.meta.url).resolve('tsx/esm');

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

  it('three NestJS services bill and mail each committed order', async () => {
    const root = fileURLToPath(new URL('../..', import.meta.url));
    const [bed, other] = await Promise.all([
      testbed({ broker: 'rabbitmq', store: 'postgres', shared: true }),
      testbed({ store: 'mysql', shared: true }),
      promisify(execFile)('node_modules/.bin/tsc', ['-p', 'examples/nestjs'], { cwd: root }).catch(({ stdout }) =>
        assert.fail(stdout),
      ),
    ]);
    await using _beds = { [Symbol.asyncDispose]: () => Promise.all([bed.close(), other.close()]) };
    const [POSTGRES_URL, MYSQL_URL] = [await bed.storeUrl('shop'), await other.storeUrl('billing')];
    const env = { AMQP_URL: bed.brokerUrl, POSTGRES_URL, MYSQL_URL, PORT: '0' };
    using mailer = start('nestjs/dist/mailer.js', env);
    using billing = start('nestjs/dist/billing.js', env);
    using shop = start('nestjs/dist/shop.js', env);
    const services = [mailer, billing, shop];
    const what = () => services.map((service) => service.output()).join('');
    await until(() => services.every((service) => /is (running|at)/.test(service.output())), {
      timeoutMs: 60_000,
      what,
    });

    const [, url] = /is at (\S+)/.exec(shop.output());
    const headers = { 'content-type': 'application/json' };
    const place = async (id, cents) =>
      (await fetch(`${url}/orders`, { method: 'POST', headers, body: JSON.stringify({ id, cents }) })).status;
    assert.deepEqual([await place('a', 900), await place('a', 1), await place('b', 100)], [201, 409, 201]);
    const orders = async () => (await fetch(`${url}/orders`)).json();
    const mails = () => mailer.output().match(/(?<=for order ).*/g) ?? [];
    await until(async () => mails().length >= 2 && (await orders()).every(({ state }) => state === 'invoiced'), {
      what,
    });
    assert.equal((await fetch(`${url}/ready`)).status, 200);

    for (const { child, ended } of services.toReversed()) {
      child.kill('SIGTERM');
      assert.deepEqual(await ended, [null, 'SIGTERM']);
    }
    assert.deepEqual(mails().sort(), ['a: 900 cents', 'b: 100 cents']);
    const database = await mysql.createConnection(MYSQL_URL);
    const [invoices] = await database.query('select * from invoices order by 1').finally(() => database.end());
    assert.deepEqual(invoices, [
      { order_id: 'a', cents: 900 },
      { order_id: 'b', cents: 100 },
    ]);
  });

  it('the Testcontainers test passes', async () => {
    using test = start('testcontainers/billing.test.ts');
    assert.deepEqual(await test.ended, [0, null], test.output());
    assert.match(test.output(), /pass 1$/m);
  });
});
