import assert from 'node:assert/strict';
import { nats } from '@txwire/adapter-nats';
import { txwire } from '@txwire/core';
import { sqlite } from '@txwire/store-sqlite';
import { tempFolder, testbed, uniqueName, until } from '@txwire/testing';
import { killAll, QUICK, run, SLOW_MS, start } from './support.ts';

describe('the command, moving messages', function () {
  this.timeout(SLOW_MS);
  let bed, folder, billing, options, queue, calls;
  const bodies = () => calls.map((messages) => messages.map(({ body }) => body));

  before(async () => {
    [bed, folder] = await Promise.all([testbed({ broker: 'nats', store: 'sqlite' }), tempFolder()]);
    billing = await bed.bus('billing', QUICK);
  });
  beforeEach(async () => {
    [queue, calls] = [uniqueName('billing'), []];
    const env = { TXWIRE_NAME: 'ops', TXWIRE_STORE: `sqlite:${queue}.db`, TXWIRE_BROKER: bed.brokerUrl };
    options = { env, cwd: folder.path };
    await billing.subscribeTransactions(queue, (messages) => calls.push(messages));
  });
  afterEach(killAll);
  after(() => Promise.all([bed.close(), folder.remove()]));

  it('sends lines one by one and in order, however they were saved, and once if they have ids', async () => {
    const lines = [1, 2, 3].map((n) => ({ n, customer: { name: 'Zoë' } }));
    const [first, second, third] = lines.map((line) => JSON.stringify(line));
    await folder.write({
      'windows.jsonl': `\ufeff${first}\r\n\r\n ${second} \r${third}`,
      'powershell.jsonl': Buffer.from(`\ufeff${first}\r\n${second}\r\n`, 'utf16le'),
    });
    const args = ['send', queue, '--key-from', 'customer.name', '--id-from', 'n'];
    assert.equal((await run([...args, 'windows.jsonl'], options)).stdout, `Sent 3 messages to "${queue}".\n`);
    assert.equal((await run([...args, 'powershell.jsonl', '--encoding', 'utf-16le'], options)).code, 0);
    await until(async () => (await billing.stats()).process[queue]?.duplicates === 2);
    assert.deepEqual(
      bodies(),
      lines.map((line) => [line]),
    );
    assert.deepEqual([calls[0][0].key, calls[0][0].id], ['Zoë', '1']);
  });

  it("publishes nothing of a service's outbox without that service's routes", async () => {
    const routes = { orders: { subject: queue } };
    const store = sqlite(`${folder.path}/${queue}.db`);
    const service = async (body, settings) => {
      const bus = await txwire({ name: 'ops', store, broker: nats(bed.brokerUrl, { routes }), ...settings });
      await bus.send('orders', body);
      await bus.close();
    };
    await service(1);
    await service(2, { relay: false });
    assert.equal((await run(['resend', 'orders', '--no-relay'], options)).code, 0);
    const refused = await run(['send', 'other'], { ...options, input: '0' });
    assert.match(refused.stderr, /"ops" has a route for "orders" on broker "default", and this command does not/);
    assert.equal(refused.code, 2);
    await folder.write({ 'routed.json': JSON.stringify({ broker: { url: bed.brokerUrl, routes } }) });
    assert.equal((await run(['send', 'orders', '--config', 'routed.json'], { ...options, input: '3' })).code, 0);
    await until(() => calls.length === 3);
    assert.deepEqual(bodies().flat().sort(), [1, 2, 3]);
    // The service itself may give a route up.
    await service(4, { broker: nats(bed.brokerUrl) });
    assert.equal((await run(['send', 'other'], { ...options, input: '0' })).code, 0);
  });

  it('sends nothing if any line is bad, and standard input as one transaction', async () => {
    const bad = [
      ['{"body":2,}', /line 3: this is not valid JSON/],
      ['{"body":12345678901234567890}', /line 3: the number 12345678901234567890 is too large/],
      ['{"body":2,"kee":"k"}', /line 3: send: "kee" is not a known option/],
      ['{"body":"\xe9"}', /is not utf-8 text.*--encoding/],
    ];
    for (const [line, cause] of bad) {
      const input = Buffer.from(`{"body":1}\n\n${line}\n`, 'latin1');
      const { code, stderr } = await run(['send', queue, '--envelope'], { ...options, input });
      assert.match(stderr, cause);
      assert.match(stderr, /^txwire: standard input[^\n]+Nothing was sent\.\n$/);
      assert.equal(code, 2);
    }
    // Its relay would publish whatever the others had left in the outbox.
    const input = '"12345678901234567890"\n0.30000000000000004\n';
    await run(['send', queue, '--transaction'], { ...options, input });
    await bed.settled();
    assert.deepEqual(bodies(), [['12345678901234567890', 0.30000000000000004]]);
  });

  it('sends nothing when SIGTERM comes before the end of its input', async () => {
    const sending = start(['send', queue], { ...options, input: null });
    // More than a pipe holds, so the write ends only once the command is reading.
    await new Promise((resolve) => sending.stdin.write('1\n'.repeat(1_000_000), resolve));
    const { code, stderr } = await sending.stop();
    assert.deepEqual([code, stderr, calls], [143, 'txwire: Nothing was sent.\n', []]);
  });

  it('resends what is retained, and the receiver refuses it', async () => {
    await run(['send', queue], { ...options, input: '1\n2\n' });
    const { stdout } = await run(['resend', queue, '--since', '1h', '--json'], options);
    assert.deepEqual(JSON.parse(stdout), { destination: queue, resent: 2 });
    await until(async () => (await billing.stats()).process[queue]?.duplicates === 2);
    assert.deepEqual(bodies().sort(), [[1], [2]]);
  });

  it('tails with no store, takes nothing from the consumer, and stops on SIGTERM', async () => {
    const tail = start(['tail', queue, '--json', '--broker', bed.brokerUrl]);
    const seen = tail.says(/\{"path".*\n/);
    let [sent, showing] = [0, false];
    const show = () => {
      showing = true;
    };
    seen.then(show, show);
    await tail.says(/Showing/);
    await until(async () => showing || !(await billing.send(queue, { n: ++sent }, { key: 'k' })));
    const { sender, key, body } = JSON.parse((await seen)[0]);
    assert.deepEqual([sender, key, body.n <= sent], ['billing', 'k', true]);
    assert.equal((await tail.stop()).code, 0);
    await until(() => calls.length === sent);
  });

  it('bridges whole transactions until SIGTERM', async () => {
    const source = uniqueName('source');
    const args = ['bridge', source, '--from', 'default', '--to', bed.brokerUrl, '--to-destination', queue];
    const bridge = start(args, options);
    await bridge.says(/Bridging/);
    await billing.transaction((tx) => [tx.send(source, 1), tx.send(source, 2)]);
    await until(() => calls.length > 0);
    const { code, stdout } = await bridge.stop();
    assert.deepEqual([code, stdout, bodies()], [0, 'Moved 2 messages.\n', [[1, 2]]]);
  });

  it('applies, lists, tests and runs triggers', async () => {
    const source = uniqueName('source');
    const rules = [{ name: 'large', when: 'body.cents > 1000', run: { module: 'review' }, consume: true }];
    await folder.write({
      'triggers.json': JSON.stringify({ triggers: [{ name: 'audit', destination: source, rules }] }),
      'review.mjs': `export default (message, tx) => tx.send('${queue}', message.body);`,
    });
    const applied = await run(['triggers', 'apply', 'triggers.json'], options);
    assert.equal(applied.code, 0, applied.stderr);
    assert.match((await run(['triggers', 'list'], options)).stdout, /audit +source\S+ +concurrent +1 +enabled/);
    const tested = await run(['triggers', 'test', source, '{"cents":2000}'], options);
    assert.match(tested.stdout, /audit +large +yes.*would be consumed/s);

    const service = start(['triggers', 'run', '--module', 'review=review.mjs'], options);
    await service.says(/Running/);
    for (const cents of [5, 2000]) await billing.send(source, { cents }, { key: 'k' });
    await until(() => calls.length > 0);
    assert.deepEqual([(await service.stop()).code, bodies()], [0, [[{ cents: 2000 }]]]);
  });
});
