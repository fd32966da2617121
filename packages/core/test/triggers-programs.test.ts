import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { tempFolder, testbed, until } from '@txwire/testing';

const quiet = { warn() {}, error() {} };

describe('trigger programs', () => {
  let bed;
  let folder;
  let bus;

  beforeEach(async () => {
    [bed, folder] = [await testbed(), await tempFolder()];
    bus = await bed.bus('shop', { logger: quiet });
  });
  afterEach(async () => {
    delete process.env.SHOP_SECRET;
    await bed.close();
    await folder.remove();
  });

  const script = (text, more = {}) => ({ path: '/bin/sh', args: ['-c', text, 'script'], cwd: folder.path, ...more });
  const written = (name, encoding = 'utf8') => readFile(join(folder.path, name), encoding);
  const failure = async () => (await until(async () => (await bus.held.list({ reason: 'failed' }))[0])).error;

  async function fire(programs, { args, body = {}, ...options } = {}) {
    const rules = Object.keys(programs).map((program) => ({ run: { program, args } }));
    await bus.triggers.put({ name: 't', destination: 'orders', rules: [...rules, { consume: true }] });
    await bus.triggers.start({ programs, maxAttempts: 1, backoffMs: 1, ...options });
    await bus.send('orders', body, { id: 'm1' });
  }

  it('gets fields as arguments, the body on its input, and none of the environment', async () => {
    process.env.SHOP_SECRET = 'hunter2';
    const body = { note: '$(echo é); `echo` * "a b"' };
    const program = script('printf "%s|" "$@" > args; cat > input; env > env', { env: { PRINTER: 'hall' } });
    await fire({ program }, { args: ['{body.note}', 'id={id}'], body });
    await bed.settled();
    assert.equal(await written('args'), `${body.note}|id=m1|`);
    assert.equal(await written('input'), JSON.stringify(body));
    const env = await written('env');
    for (const line of [/^PRINTER=hall$/m, /^TXWIRE_MESSAGE_ID=m1$/m]) assert.match(env, line);
    assert.doesNotMatch(env, /hunter2/);
  });

  it('is not repeated once it has succeeded, and keeps its id until then', async () => {
    const first = script('echo $TXWIRE_FIRING_ID >> first');
    const second = script('echo $TXWIRE_FIRING_ID >> second; [ $(wc -l < second) -gt 2 ] || { echo jam >&2; exit 3; }');
    await fire({ first, second }, { maxAttempts: 2 });
    assert.equal(await failure(), 'In trigger "t", rule 2: It exited with 3. jam');
    await bus.held.retry({ reason: 'failed' });
    await bed.settled();
    const [once, thrice] = [(await written('first')).trim().split('\n'), (await written('second')).trim().split('\n')];
    assert.deepEqual([once.length, thrice.length, new Set([...once, ...thrice]).size], [1, 3, 2]);
    assert.deepEqual(await bus.held.list(), []);
  });

  for (const [whose, own, options] of [
    ['its own', { timeoutMs: 500 }, {}],
    ["the service's", {}, { timeoutMs: 500 }],
  ]) {
    it(`is killed with its children after ${whose} timeout`, async () => {
      await fire({ slow: script('sleep 30 & echo $! > child; wait', own) }, options);
      assert.match(await failure(), /took more than 500 ms/);
      const status = `/proc/${(await written('child')).trim()}/status`;
      await until(async () => /zombie/.test(await readFile(status, 'utf8').catch(() => 'zombie')));
    });
  }

  it('keeps only the end of its output, and need not read its input', async () => {
    const loud = script('yes | head -c 5000000; yes | head -c 5000000 >&2; echo end >&2; exit 1');
    await fire({ loud }, { body: 'x'.repeat(500_000) });
    const error = await failure();
    assert.match(error, /y end$/);
    assert.ok(error.length < 1200);
  });

  it('is held if it cannot be started', async () => {
    await fire({ gone: join(folder.path, 'absent') });
    assert.match(await failure(), /could not be started \(ENOENT\)/);
  });
});
