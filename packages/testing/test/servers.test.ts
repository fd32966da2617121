import assert from 'node:assert/strict';
import { type Server, sharedServer, startServer } from '@txwire/testing';
import { Redis } from 'ioredis';
import pg from 'pg';
import { add } from './clients.ts';

// .ci/docker runs this file again with TXWIRE_SERVERS=docker.
describe('startServer', () => {
  let server: Server;
  afterEach(() => server?.stop());

  for (const kind of Object.keys(add)) {
    it(`${kind} keeps its port and data through a crash, until it is wiped`, async () => {
      server = await startServer(kind);
      assert.equal(server.backend, process.env.TXWIRE_SERVERS || server.backend);
      assert.equal(await add[kind](server.url), 1);
      await server.syncDeclarations?.();
      await server.kill();
      await assert.rejects(add[kind](server.url));
      await server.restart();
      assert.equal(await add[kind](server.url), 2);
      await server.freeze();
      await server.restart({ wipe: true });
      assert.equal(await add[kind](server.url), 1);
      if (kind === 'rabbitmq') assert.match(await server.ctl(['list_queues', 'name']), /^items$/m);
      await Promise.all([server.stop(), server[Symbol.asyncDispose]()]);
      await assert.rejects(add[kind](server.url));
      await assert.rejects(server.restart(), { code: 'CLOSED' });
    }).timeout(180_000);
  }

  it('answers nothing while frozen, even on an open PostgreSQL connection', async () => {
    server = await startServer('postgres');
    const client = new pg.Client(server.url);
    await client.connect();
    await server.freeze();
    await assert.rejects(client.query({ text: 'select 1', query_timeout: 200 }), /timeout/);
    await server.thaw();
    const { rows } = await client.query(`select current_setting('fsync') a, current_setting('max_connections') b`);
    await client.end();
    assert.deepEqual(rows, [{ a: 'on', b: '1000' }]);
  });

  it('takes configuration, arguments and files', async () => {
    server = await startServer('redis', {
      config: 'aclfile {dir}/acl/users',
      files: { 'acl/users': Buffer.from('user default off\nuser ann on >secret +@all ~*\n') },
      args: ['--dbfilename', "it's {port}"],
    });
    const client = new Redis(server.url.replace('//', '//ann:secret@'));
    const settings = await Promise.all(
      ['dbfilename', 'appendonly', 'maxmemory-policy'].map(async (name) => (await client.config('GET', name))[1]),
    ).finally(() => client.disconnect());
    assert.deepEqual(settings, [`it's ${server.port}`, 'yes', 'noeviction']);
    assert.match(await server.logs(), /Ready to accept/);
  });

  it('shows what a server printed when it cannot start', () =>
    assert.rejects(startServer('redis', { config: 'no-such-setting yes' }), /no-such-setting/));

  it('refuses an unknown kind, option or backend', async () => {
    await assert.rejects(startServer('kafka'), /"kafka" is not one of rabbitmq, redis, nats, postgres/);
    await assert.rejects(startServer('redis', { conf: '' }), /"conf" is not a known option/);
    await assert.rejects(startServer('redis', { backend: 'vm' }), /must be "process" or "docker"/);
  });
});

describe('sharedServer', () => {
  it('starts one server, which no test can stop', async () => {
    const [first, second] = await Promise.all([sharedServer('nats'), sharedServer('nats')]);
    assert.equal(first, second);
    assert.equal(first.stop, undefined);
  });
});
