import assert from 'node:assert/strict';
import { freePort, type Server, startServer, tcpProxy, uniqueName, until } from '@txwire/testing';
import { AckPolicy, type ConsumerConfig, DiscardPolicy, type JetStreamManager, RetentionPolicy } from 'nats';
import { apiFailure } from '../src/failures.ts';
import { type NatsOptions, nats } from '../src/index.ts';
import { afterTest, bareConnection, cleanUp, insist, listen, message, open, outcomes } from './support.ts';

const MIB = 1024 * 1024;

describe('nats settings and limits', () => {
  let server: Server;
  let leafPort: number;
  let manager: JetStreamManager;
  let version: string;
  let name: string;

  const urlOf = (user: string, port = server.port) => `nats://${user}:x@127.0.0.1:${port}`;
  const linkOf = (options?: NatsOptions, user = 'app') => open(nats(urlOf(user), options));
  const managerOf = async (user: string) => (await bareConnection(server.url, { user, pass: 'x' })).jetstreamManager();
  const routed = (): NatsOptions => ({ routes: { [name]: { stream: name, durable: 'd' } } });
  const addDurable = (config: Partial<ConsumerConfig> = {}, stream = name) =>
    manager.consumers.add(stream, { durable_name: 'd', ack_policy: AckPolicy.Explicit, ...config });
  const isOlderThan = (least: string) => version.localeCompare(least, 'en', { numeric: true }) < 0;

  async function refusalOf(options?: NatsOptions, text = 'a'): Promise<string> {
    const [result] = await linkOf(options).link.publish(name, [message(text)]);
    assert.equal(result.outcome, 'refused');
    return result.error.message;
  }

  before(async () => {
    leafPort = await freePort();
    server = await startServer('nats', {
      backend: 'process',
      config: `leafnodes { listen: "127.0.0.1:${leafPort}" }
accounts {
  APP: { jetstream: enabled, users: [
    { user: app, password: x }
    { user: deaf, password: x, permissions: { subscribe: { deny: ">" } } }
  ] }
  HUB: { users: [{ user: hub, password: x }] }
  SMALL: { jetstream: { max_file: 20000, max_mem: 0 }, users: [{ user: small, password: x }] }
  STRICT: {
    jetstream: { max_file: ${64 * MIB}, max_mem: 0, max_bytes_required: true, disk_max_stream_bytes: ${32 * MIB} }
    users: [{ user: strict, password: x }]
  }
}`,
    });
  });
  beforeEach(async () => {
    const client = await bareConnection(server.url, { user: 'app', pass: 'x' });
    version = client.info?.version ?? '';
    manager = await client.jetstreamManager();
    name = uniqueName('limits');
  });
  afterEach(cleanUp);
  after(() => server.stop());

  describe('durables', () => {
    const unsafe: [RegExp, Partial<ConsumerConfig>][] = [
      [/ack_policy/, { ack_policy: AckPolicy.All }],
      [/deliver_subject/, { deliver_subject: 'pushed', ack_policy: AckPolicy.None }],
      [/headers_only/, { headers_only: true }],
      [/max_deliver/, { max_deliver: 2 }],
    ];
    for (const [cause, config] of unsafe) {
      it(`refuses one for its ${cause.source}`, async () => {
        await manager.streams.add({ name });
        await addDurable(config);
        await assert.rejects(listen(linkOf(routed()).link, name).consumer.ready, {
          code: 'BROKER_REFUSED',
          message: cause,
        });
      });
    }

    it('from 2.11, refuses one with priority groups', async function () {
      if (isOlderThan('2.11')) this.skip();
      await manager.streams.add({ name });
      await addDurable({ priority_groups: ['near'], priority_policy: 'overflow' } as never);
      await assert.rejects(listen(linkOf(routed()).link, name).consumer.ready, {
        code: 'BROKER_REFUSED',
        message: /priority_groups/,
      });
    });

    it('says that max_bytes keeps a message back, without spinning, and resumes once it is raised', async () => {
      await manager.streams.add({ name });
      await addDurable({ max_bytes: 1000 });
      const pulls = (await bareConnection(server.url, { user: 'app', pass: 'x' })).subscribe('$JS.API.CONSUMER.MSG.>');
      const { link, errors } = linkOf(routed());
      await link.publish(name, [message('small'), message('x'.repeat(2000))]);
      const { consumer, texts } = listen(link, name);
      await until(() => errors.length >= 3);
      assert.match(String(consumer.refusal), /max_bytes/);
      assert.ok(pulls.getReceived() < 20, `${pulls.getReceived()} pulls`);
      await manager.consumers.update(name, 'd', { max_bytes: 10_000 });
      assert.deepEqual(await texts(2), ['small', 'x'.repeat(2000)]);
      assert.equal(consumer.refusal, undefined);
    });

    it('has a refusal while a routed durable is deleted, and none in an outage or once it is back', async () => {
      const proxy = await tcpProxy(server.url);
      afterTest(proxy.close);
      await manager.streams.add({ name });
      await addDurable({ max_expires: 200e6 });
      const { link } = open(nats(urlOf('app', Number(new URL(proxy.url).port)), routed()));
      const { consumer, texts } = listen(link, name);
      await consumer.ready;
      assert.equal(consumer.refusal, undefined);
      await manager.consumers.delete(name, 'd');
      assert.match((await until(() => consumer.refusal)).message, /no durable "d"/);
      proxy.cut();
      await until(() => !consumer.refusal);
      proxy.restore();
      await until(() => consumer.refusal);
      await addDurable({ max_expires: 200e6 });
      await until(() => !consumer.refusal);
      await insist(link, name, message('back'));
      assert.deepEqual(await texts(1), ['back']);
    });
  });

  describe('streams', () => {
    it('from 2.10, reads a subject that its stream renames only through a route', async function () {
      if (isOlderThan('2.10')) this.skip();
      const renaming = (stream: string) => ({
        name: stream,
        subjects: [stream, `${stream}.kept`],
        subject_transform: { src: stream, dest: `renamed.${stream}` },
      });
      await manager.streams.add(renaming(name));
      const { link } = linkOf();
      await assert.rejects(listen(link, name).consumer.ready, { code: 'BROKER_REFUSED', message: /subject_transform/ });
      for (const subject of [name, `${name}.kept`]) await insist(link, subject, message(subject));
      assert.deepEqual(await listen(link, `${name}.kept`).texts(1), [`${name}.kept`]);
      await addDurable({ filter_subject: `renamed.${name}` });
      assert.deepEqual(await listen(linkOf(routed()).link, name).texts(1), [name]);

      name = uniqueName('limits');
      await manager.streams.add({ ...renaming(name), retention: RetentionPolicy.Interest });
      assert.match(await refusalOf(), /subject_transform/);
      await addDurable({ filter_subject: `renamed.${name}` });
      assert.deepEqual(await outcomes(linkOf(routed()).link, name, message('a')), ['confirmed']);
    });

    it('from 2.12, reports a stream that confirms before it writes', async function () {
      if (isOlderThan('2.12')) this.skip();
      await manager.streams.add({ name, persist_mode: 'async' } as never);
      const [{ severity, setting }] = await linkOf().link.diagnose([name]);
      assert.deepEqual([severity, setting], ['danger', `persist_mode of stream "${name}"`]);
    });

    it('sends nothing to a stream that confirms nothing', async () => {
      await manager.streams.add({ name, no_ack: true });
      for (const options of [{}, routed(), { routes: { [name]: {} } }])
        assert.match(await refusalOf(options), /no_ack/);
      assert.equal((await manager.streams.info(name)).state.messages, 0);
    });

    it('refuses what a routed interest stream would drop for want of a consumer', async () => {
      await manager.streams.add({ name, retention: RetentionPolicy.Interest });
      assert.match(await refusalOf(routed()), /no consumer/);
      await addDurable();
      assert.deepEqual(await outcomes(linkOf(routed()).link, name, message('a')), ['confirmed']);
    });

    for (const discard of [DiscardPolicy.New, DiscardPolicy.Old]) {
      it(`refuses only the message that is larger than its whole stream, with discard: ${discard}`, async () => {
        await manager.streams.add({ name, max_bytes: 2000, discard });
        const { link } = linkOf();
        const results = await outcomes(link, name, message('x'.repeat(1950)), message('fits'));
        assert.deepEqual([results, await listen(link, name).texts(1)], [['refused', 'confirmed'], ['fits']]);
      });
    }

    it('reads a sealed stream and a mirror, and refuses to write to them', async () => {
      const mirror = `${name}-mirror`;
      await manager.streams.add({ name });
      await manager.streams.add({ name: mirror, mirror: { name } });
      await addDurable({}, mirror);
      await insist(linkOf().link, name, message('a'));
      const toMirror = { routes: { [name]: { stream: mirror, durable: 'd' } } };
      assert.deepEqual(await listen(linkOf(toMirror).link, name).texts(1), ['a']);
      assert.match(await refusalOf(toMirror), /expected stream/);
      await manager.streams.update(name, { sealed: true } as never);
      assert.match(await refusalOf(), /sealed/);
      assert.deepEqual(await listen(linkOf().link, name).texts(1), ['a']);
    });

    it('gives the streams that it creates limits, at which messages wait', async () => {
      const { link } = linkOf({ streamLimits: { maxBytes: MIB, maxMessages: 1 } });
      const second = message('second');
      assert.deepEqual(await outcomes(link, name, message('first'), second), ['confirmed', 'unknown']);
      const { config } = await manager.streams.info(`txwire_${name}`);
      assert.deepEqual([config.max_bytes, config.max_msgs], [MIB, 1]);
      const inbox = listen(link, name);
      (await inbox.take(1))[0].ack();
      await insist(link, name, second);
      assert.deepEqual(await inbox.texts(2), ['first', 'second']);
      assert.throws(() => nats(server.url, { streamLimits: { maxBytes: 0 } }), { code: 'INVALID_OPTION' });
    });
  });

  describe('accounts and servers', () => {
    it("tries again while the account's quota is full", async () => {
      const { link } = linkOf({}, 'small');
      const [a, b, c] = ['a', 'b', 'c'].map((letter) => message(letter.repeat(9000)));
      assert.deepEqual(await outcomes(link, name, a, b, c), ['confirmed', 'confirmed', 'unknown']);
      const inbox = listen(link, name);
      for (const delivery of await inbox.take(2)) delivery.ack();
      await insist(link, name, c);
      assert.equal((await inbox.take(3))[2].message.id, c.id);
    });

    it('creates several streams in an account that requires max_bytes', async () => {
      const { link } = linkOf({}, 'strict');
      for (const index of [1, 2, 3, 4, 5]) {
        assert.deepEqual(await outcomes(link, name + index, message('a')), ['confirmed']);
      }
      assert.deepEqual(await listen(link, `${name}5`).texts(1), ['a']);
      assert.equal((await (await managerOf('strict')).streams.info(`txwire_${name}1`)).config.max_bytes, 4 * MIB);
    });

    it('names the cause when the user may not hear the confirms', async () => {
      await manager.streams.add({ name });
      const [result] = await linkOf(routed(), 'deaf').link.publish(name, [message('a')]);
      assert.match(
        `${result.outcome} ${result.outcome === 'unknown' && result.error}`,
        /unknown.*Permissions Violation/,
      );
    });

    it('from 2.14, names the cause when the user may not acknowledge on the longer subjects', async function () {
      if (isOlderThan('2.14')) this.skip();
      const config = `feature_flags { js_ack_fc_v2: true }
authorization { users: [{ user: app, password: x, permissions: { publish: { deny: "$JS.ACK.>" } } }] }`;
      const other = await startServer('nats', { backend: 'process', config });
      afterTest(other.stop);
      const { link, errors } = open(nats(urlOf('app', other.port)));
      await insist(link, name, message('a'));
      (await listen(link, name).take(1))[0].ack();
      assert.match((await until(() => errors[0])).message, /does not permit this user to publish to "\$JS\.ACK\._\./);
    });

    it('works on a lone leaf node, and asks it for no replicas', async () => {
      const config = `server_name: leaf\nleafnodes { remotes: [{ url: "${urlOf('hub', leafPort)}" }] }`;
      const leaf = await startServer('nats', { backend: 'process', config });
      afterTest(leaf.stop);
      const { link } = open(nats(leaf.url));
      assert.deepEqual(await outcomes(link, name, message('a')), ['confirmed']);
      assert.deepEqual(await listen(link, name).texts(1), ['a']);
      assert.deepEqual(
        (await link.diagnose([name])).map(({ setting }) => setting),
        ['sync_interval'],
      );
      assert.deepEqual(await outcomes(open(nats(leaf.url, { replicas: 3 })).link, 'other', message('a')), ['refused']);
    });

    it('reports a function that never connects', async () => {
      const { errors } = open(nats(() => new Promise(() => {}), { timeoutMs: 100 }));
      assert.match((await until(() => errors[0])).message, /did not connect in 100 ms/);
    });
  });

  it('tries again while a cluster of 2.15 changes or replaces the stream', () => {
    for (const err_code of [10225, 10226]) {
      assert.equal(apiFailure('answer', { code: 400, err_code, description: '' }).code, 'BROKER_UNAVAILABLE');
    }
  });

  it('drops nothing as unwanted where JetStream is not running', async () => {
    const { link } = linkOf({ routes: { [name]: { unwanted: 'drop' } } }, 'hub');
    assert.deepEqual(await outcomes(link, name, message('a')), ['unknown']);
  });
});
