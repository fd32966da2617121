import assert from 'node:assert/strict';
import { sharedServer, uniqueName, until } from '@txwire/testing';
import { redis } from '../src/index.ts';
import { serverCases } from './server-cases.ts';
import { bareClient, open, privateServer } from './support.ts';

describe('redis on others’ servers', () => {
  serverCases(redis, (destination) => destination);

  it('has a refusal while a routed stream is gone', async () => {
    const [{ url }, stream] = [await sharedServer('redis'), uniqueName('routed')];
    const admin = bareClient(url);
    const create = () => admin.xgroup('CREATE', stream, 'workers', '0', 'MKSTREAM');
    await create();
    const bus = open(redis(url, { claimAfterMs: 400, routes: { a: { stream, group: 'workers' } } }));
    const { consumer } = await bus.listen('a');
    await admin.del(stream);
    await until(() => consumer.refusal);
    assert.match(String(consumer.refusal), /has no consumer group "workers"/);
    assert.ok(bus.errors.some((error) => error.code === 'BROKER_REFUSED'));
    await create();
    await until(() => !consumer.refusal);
  });

  it('has a refusal while it may not acknowledge', async () => {
    const { url, port } = await privateServer('user shop on >pw ~* +@all');
    const [admin, bus] = [bareClient(url), open(redis(`redis://shop:pw@127.0.0.1:${port}`, { claimAfterMs: 400 }))];
    const { consumer } = await bus.listen('a');
    await admin.call('acl', 'setuser', 'shop', '-xack');
    await bus.send('a', 1);
    await until(() => consumer.refusal);
    await admin.call('acl', 'setuser', 'shop', '+xack');
    await until(() => !consumer.refusal);
    await bus.drained('a');
  });
});
