import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { testbed, until } from '@txwire/testing';
import pg from 'pg';
import { OLDEST_CLIENTS } from '../../packages/core/src/model/clients.ts';

const README = readFileSync(new URL('../../README.md', import.meta.url), 'utf8');

describe('the README', () => {
  it('names the oldest version of each client that txwire accepts', () => {
    const rows = [...README.matchAll(/^\| `@txwire\/\S+` \| `(\S+)` \| (\S+) \|/gm)];
    // NestJS's own packages bring the last two.
    const { testcontainers, '@nestjs/common': _, rxjs, ...clients } = OLDEST_CLIENTS;
    assert.deepEqual(Object.fromEntries(rows.map(([, client, oldest]) => [client, oldest])), clients);
  });

  it('opens with a send and a receive, in at most 25 lines, that run', async () => {
    const [, code] = /```js\n(.*?)\n```/s.exec(README);
    assert.ok(code.split('\n').length <= 25);

    await using bed = await testbed({ broker: 'rabbitmq', store: 'postgres', shared: true });
    const DATABASE_URL = await bed.storeUrl('shop');
    const program = spawn(
      process.execPath,
      ['--conditions=txwire-source', '--import=tsx', '--input-type=module', '--eval', code],
      {
        cwd: new URL('..', import.meta.url),
        env: { ...process.env, DATABASE_URL, AMQP_URL: bed.brokerUrl },
        stdio: ['ignore', 'pipe', 'inherit'],
      },
    );
    const exited = once(program, 'exit');
    let output = '';
    program.stdout.on('data', (text) => {
      output += text;
    });
    try {
      await until(() => output === 'Billed 900 cents\nBilled 100 cents\n', {
        timeoutMs: 45_000,
        what: () => `two bills, in: ${output}`,
      });
    } finally {
      program.kill('SIGINT');
    }
    assert.deepEqual(await exited, [0, null]);

    const db = new pg.Client(DATABASE_URL);
    await db.connect();
    const { rows } = await db
      .query({ text: 'select entry, cents from books order by cents', rowMode: 'array' })
      .finally(() => db.end());
    assert.deepEqual(rows, [
      ['invoice', 100],
      ['invoice', 900],
      ['order', 1000],
    ]);
  });
});
