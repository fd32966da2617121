import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { systemRuntime } from '@txwire/core/adapter';
import { freePort, startServer, tempFolder, testbed, until } from '@txwire/testing';
import { killAll, QUICK, run, SLOW_MS, stuckKey } from './support.ts';

describe('the command, on a stuck key', function () {
  this.timeout(SLOW_MS);
  let bed, shop, billing, story, env;
  const json = async (...args) => JSON.parse((await run([...args, '--json'], { env })).stdout);

  async function begin(store, stuck) {
    bed = await testbed({ broker: 'nats', store, shared: true });
    [shop, billing] = [await bed.bus('shop', QUICK), await bed.bus('billing', QUICK)];
    env = { TXWIRE_NAME: 'billing', TXWIRE_STORE: await bed.storeUrl('billing'), TXWIRE_BROKER: bed.brokerUrl };
    story = await stuckKey(shop, billing, stuck);
  }
  afterEach(async () => {
    killAll();
    await bed.close();
  });

  it('tells of a message that nobody has published', async () => {
    await begin('postgres');
    const runtime = { ...systemRuntime, now: () => Date.now() - 120_000 };
    await (await bed.bus('idle', { runtime, relay: false })).send('billing', 1);
    const status = await run(['status', '--name', 'idle', '--store', await bed.storeUrl('idle')], { env });
    assert.match(status.stdout, /waited over a minute to be published/);
    assert.equal(status.code, 1);
  });

  it('finds it and its cause, retries it, and its successors run in order', async () => {
    await begin('postgres');
    const status = await run(['status'], { env });
    assert.equal(status.code, 1, status.stderr);
    const [, id] = /customer-7 +billing +shop +2 +\d+ s +(\S+), failed: card declined/.exec(status.stdout) ?? [];
    assert.ok(id, status.stdout);
    const [found, waiting, shown, traced] = await Promise.all([
      json('held', 'list', '--search', 'declined'),
      run(['held', 'list', '--reason', 'waiting'], { env }),
      run(['held', 'show', id], { env }),
      run(['trace', story.ids[2]], { env }),
    ]);
    assert.deepEqual(
      found.map((row) => row.id),
      [id],
    );
    assert.ok(waiting.stdout.includes(`waits for ${id}`), waiting.stdout);
    assert.match(shown.stdout, /error +card declined.*\{"invoice":1\}/s);
    assert.match(traced.stdout, /waits for .* failed \(card declined\)/);
    assert.deepEqual(story.handled, [100]);

    story.broken = false;
    assert.match((await run(['held', 'retry', id], { env })).stdout, /^1 transaction ran and committed/);
    await bed.settled();
    assert.deepEqual(story.handled, [100, 1, 2, 3]);
    const after = await Promise.all([
      json('trace', story.ids[2]),
      run(['status'], { env }),
      run(['held', 'retry', id], { env }),
    ]);
    assert.deepEqual([after[0].state, after[1].code, after[2].code], ['handled', 0, 4]);
  });

  it('discards only when told to twice, and keeps what messages say away from the terminal', async () => {
    await begin('sqlite', { body: { note: '\x9b2J' }, error: 'no \u202eway' });
    const [{ id }] = await billing.held.list({ reason: 'failed' });
    const shown = await run(['held', 'show', id], { env });
    assert.match(shown.stdout, /no \\u202eway.*\\u009b2J/s);

    const refused = await run(['held', 'discard', id], { env });
    assert.deepEqual([refused.code, (await billing.held.list()).length], [2, 3]);
    assert.match(refused.stderr, /delete 1 transaction \(1 message; 1 failed; keys customer-7\) for good.*--yes/);
    story.broken = false;
    assert.deepEqual(await json('held', 'discard', id, '--yes'), { discarded: 1 });
    await bed.settled();
    assert.deepEqual(story.handled, [100, 2, 3]);
  });

  it('skips a blocker, which stays held, and publishes nothing by looking', async () => {
    await begin('redis');
    story.broken = false;
    const skipped = await json('held', 'skip', '--destination', 'billing', '--key', 'customer-7');
    assert.deepEqual(skipped, { skipped: 1, keys: ['customer-7'], moreKeys: false });
    await until(() => story.handled.length === 3);
    assert.deepEqual(story.handled, [100, 2, 3]);

    await billing.close();
    const silent = await bed.bus('billing', { ...QUICK, relay: false });
    await silent.send('receipts', 1);
    const { destinations } = await json('status');
    assert.deepEqual([destinations.billing.held.failed, destinations.receipts.outbox], [1, 1]);
    assert.equal((await silent.stats()).destinations.receipts.outbox, 1);
  });
});

describe('the command, given', function () {
  this.timeout(SLOW_MS);
  let folder;
  before(async () => {
    folder = await tempFolder();
    await folder.write({ 'empty.db': '', 'typo.yaml': 'stroe: x', 'broken.yaml': 'name: a\nstore: "x://u:secret@h' });
  });
  after(() => folder.remove());

  const cases = [
    ['no store', () => ['held', 'list'], 2, /No store is set\. Pass --store/],
    ['a URL of no known kind', () => ['status', '--store', 'mongodb://u:secret@127.0.0.1/db'], 2, /Use postgres:/],
    ['a misspelt flag', () => ['held', 'list', '--stor=postgres://u:secret@127.0.0.1'], 2, /unknown option/],
    ['a misspelt setting', () => ['status', '--config', 'typo.yaml'], 2, /typo.yaml: "stroe" is not a known option/],
    ['a broken settings file', () => ['status', '--config', 'broken.yaml'], 2, /broken.yaml, line 2/],
    ['a SQLite file that is not there', () => ['held', 'list', '--store', 'sqlite:no.db'], 2, /no SQLite file no.db/],
    ['no choice of rows', () => ['held', 'discard', '--yes', '--store', 'empty.db'], 2, /either an id .* or a filter/],
    [
      'a store that is down',
      (port) => ['held', 'list', '--store', `postgres://u:secret@127.0.0.1:${port}/db`],
      3,
      /ECONNREFUSED.*Check --store/,
    ],
    [
      'a broker that is down',
      (port) => ['tail', 'billing', '--broker', `amqp://u:secret@127.0.0.1:${port}`],
      3,
      /Cannot reach broker "default"/,
    ],
    [
      'a bridge onto the same queue',
      (port) => ['bridge', 'q', '--from', `amqp://u:secret@localhost:${port}`, '--to', `amqp://127.0.0.1:${port}/%2F`],
      2,
      /same queue/,
    ],
  ];
  for (const [what, args, exitCode, cause] of cases) {
    it(`${what}, says so in one line`, async () => {
      const { code, stdout, stderr } = await run(args(await freePort()), { cwd: folder.path });
      assert.match(stderr, /^txwire: [^\n]+\n$/);
      assert.match(stderr, cause);
      assert.doesNotMatch(stderr, /secret/);
      assert.deepEqual([code, stdout, existsSync(join(folder.path, 'no.db'))], [exitCode, '', false]);
    });
  }

  it('settings in three places, puts flags before the environment, and that before the file', async () => {
    await folder.write({ 'app/txwire.yaml': '\ufeffname: from-file\r\nstore: sqlite:../empty.db\r\n' });
    const name = async (args, options) => JSON.parse((await run(['status', '--json', ...args], options)).stdout).name;
    const env = { TXWIRE_NAME: 'from-env', TXWIRE_CONFIG: join(folder.path, 'app/txwire.yaml') };
    const names = [
      name([], { cwd: join(folder.path, 'app') }),
      name([], { env }),
      name(['--name', 'from-flag'], { env }),
    ];
    assert.deepEqual(await Promise.all(names), ['from-file', 'from-env', 'from-flag']);
  });

  it('a Redis that can lose messages, has the doctor name each setting and its fix', async () => {
    const server = await startServer('redis', {
      config: 'appendonly no\nmaxmemory 64mb\nmaxmemory-policy allkeys-lru',
    });
    const args = ['doctor', '--name', 'shop', '--store', 'empty.db', '--broker', server.url];
    const { code, stdout } = await run(args, { cwd: folder.path }).finally(() => server.stop());
    assert.match(stdout, /danger: maxmemory-policy.*\n.*\n {2}Fix: .*noeviction/);
    assert.match(stdout, /danger: appendonly/);
    assert.equal(code, 1);
  });

  it('a role, prints the schema with its grants', async () => {
    const { stdout } = await run(['schema', '--schema', 'messages', '--role', 'app']);
    assert.match(stdout, /create schema[^;]*"messages".*grant[^;]*"app"/is);
  });
});
