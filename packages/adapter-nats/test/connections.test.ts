import assert from 'node:assert/strict';
import { connect as connectSuccessor } from '@nats-io/transport-node';
import { sharedServer, startServer, type TcpProxy, tcpProxy, uniqueName, until } from '@txwire/testing';
import { connect } from 'nats';
import { nats } from '../src/index.ts';
import {
  afterTest,
  bareConnection,
  cleanUp,
  hear,
  insist,
  listen,
  message,
  open,
  outcomes,
  silentServerCases,
} from './support.ts';

describe('nats connections', () => {
  let proxy: TcpProxy;
  let name: string;

  beforeEach(async () => {
    proxy = await tcpProxy((await sharedServer('nats')).url);
    afterTest(proxy.close);
    name = uniqueName('connections');
  });
  afterEach(cleanUp);

  for (const [title, dial] of Object.entries({ nats: connect, '@nats-io/transport-node': connectSuccessor })) {
    it(`works through a cut on the app's connection from ${title}, and leaves it open`, async () => {
      const client = await dial({ servers: proxy.url, maxReconnectAttempts: -1, reconnectTimeWait: 50 });
      afterTest(() => client.close());
      const { link } = open(nats(client, { routes: { nowhere: { subject: `${name}-x` } } }));
      const large = message('', { body: Buffer.alloc(link.maxMessageBytes), headers: { big: 'x'.repeat(9000) } });
      assert.deepEqual(await outcomes(link, name, message('a', { type: 't' }), large), ['confirmed', 'refused']);
      assert.deepEqual(await outcomes(link, 'nowhere', message('a')), ['refused']);
      const inbox = listen(link, name, { sole: true });
      const [first] = await inbox.take(1);
      const heard = hear(link, name);
      await heard.echo('before');
      proxy.cut();
      await until(() => first.revoked);
      proxy.restore();
      await insist(link, name, message('b'));
      assert.deepEqual([await inbox.texts(3), first.message.type], [['a', 'a', 'b'], 't']);
      await until(() => heard.listenings === 2);
      await heard.echo('after');
      await link.close();
      await client.flush();
      const { inMsgs } = client.stats();
      client.publish(`_TXWIRE.signals.${name}`);
      await client.flush();
      assert.equal(client.stats().inMsgs, inMsgs);
    });
  }

  it("says once that the app's connection cannot recover", async () => {
    const client = await bareConnection(proxy.url);
    const { link, errors } = open(nats(client));
    await listen(link, name).consumer.ready;
    await client.close();
    await until(() => errors.length > 0);
    assert.deepEqual(await outcomes(link, name, message('a')), ['unknown']);
    await assert.rejects(link.ping(), /cannot recover.*a function that connects/);
    assert.equal(errors.length, 1);
  });

  it('calls a function again when its connection gives up', async () => {
    const { link } = open(nats(() => connect({ servers: proxy.url, reconnect: false })));
    await link.publish(name, [message('a')]);
    const inbox = listen(link, name, { sole: true });
    await inbox.take(1);
    proxy.cut();
    proxy.restore();
    await insist(link, name, message('b'));
    assert.deepEqual(await inbox.texts(3), ['a', 'a', 'b']);
  });

  silentServerCases('nats', {
    quickToPing: (url) => nats(url, { connection: { pingInterval: 300 } }),
    quickToGiveUp: (url) => nats(url, { timeoutMs: 500 }),
  });

  it('lets no acknowledgement from before a wipe remove the message that has its number now', async () => {
    await using server = await startServer('nats');
    const { link } = open(nats(server.url));
    await link.publish(name, [message('old')]);
    const inbox = listen(link, name);
    const [old] = await inbox.take(1);
    await server.restart({ wipe: true });
    await insist(link, name, message('new'));
    await inbox.take(2);
    old.ack();
    await link.close();
    assert.deepEqual(await listen(open(nats(server.url)).link, name).texts(1), ['new']);
  });

  it('says so when the server has no JetStream', async () => {
    await using server = await startServer('nats', {
      backend: 'process',
      files: { 'server.conf': 'listen: "127.0.0.1:{port}"' },
    });
    const [result] = await open(nats(server.url)).link.publish(name, [message('a')]);
    assert.match(result.outcome === 'unknown' ? result.error.message : '', /no JetStream/);
  });
});
