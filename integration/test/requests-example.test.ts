import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { until } from '@txwire/testing';

describe('the payments example', () => {
  it('charges once for a payment that is repeated, and whose answer is lost', async () => {
    const main = new URL('../../examples/payments/main.ts', import.meta.url);
    const child = fork(main, { env: { ...process.env, PORT: '0', AMQP_URL: '' }, stdio: ['ignore', 'pipe', 2, 'ipc'] });
    const exited = once(child, 'exit');
    let output = '';
    child.stdout.on('data', (chunk) => (output += chunk));
    try {
      const [origin] = await until(() => output.match(/http:\S+(?=\n)/));
      const headers = { 'x-user': 'ann', 'idempotency-key': 'order-17', 'content-type': 'application/json' };
      const pay = () => fetch(`${origin}/payments`, { method: 'POST', headers, body: '{"cents":900}' });
      const responses = [...(await Promise.all([pay(), pay(), pay()])), await pay()];
      const accepted = responses.filter(({ status }) => status !== 409);
      const [location, ...others] = new Set(accepted.map((response) => response.headers.get('location')));
      assert.deepEqual([accepted.at(-1).status, others], [202, []]);
      await until(async () => (await (await fetch(origin + location, { headers })).json()).state === 'paid');
      assert.equal((await fetch(origin + location, { headers: { 'x-user': 'bob' } })).status, 404);
      assert.deepEqual(output.match(/provider: .*/g), ['provider: paid 900 cents, and lost the answer']);
      child.kill('SIGTERM');
      assert.deepEqual(await exited, [0, null]);
    } finally {
      child.kill('SIGKILL');
    }
  });
});
