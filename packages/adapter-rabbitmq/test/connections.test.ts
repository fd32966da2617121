import assert from 'node:assert/strict';
import { sharedServer, type TcpProxy, tcpProxy, uniqueName, until } from '@txwire/testing';
import { connect } from 'amqplib';
import { rabbitmq } from '../src/index.ts';
import {
  afterTest,
  bareConnection,
  cleanUp,
  insist,
  listen,
  message,
  open,
  outcomes,
  silentServerCases,
} from './support.ts';

describe('rabbitmq connections', () => {
  let proxy: TcpProxy;
  let name: string;

  beforeEach(async () => {
    proxy = await tcpProxy((await sharedServer('rabbitmq')).url);
    afterTest(proxy.close);
    name = uniqueName('connections');
  });
  afterEach(cleanUp);

  it("works on the app's connection, and leaves it open and without listeners", async () => {
    const connection = await bareConnection(proxy.url);
    const { link } = open(rabbitmq(connection));
    await link.publish(name, [message('a')]);
    assert.deepEqual(await listen(link, name).texts(1), ['a']);
    await link.close();
    assert.equal(connection.listenerCount('close'), 0);
    const channel = await connection.createChannel();
    assert.equal(String((await until(() => channel.get(name))).content), 'a');
  });

  it("says once that the app's connection cannot recover", async () => {
    const connection = await bareConnection(proxy.url);
    const { link, errors } = open(rabbitmq(connection));
    await listen(link, name).consumer.ready;
    proxy.cut();
    await until(() => errors.length > 0);
    assert.deepEqual(await outcomes(link, name, message('a')), ['unknown']);
    await assert.rejects(link.ping(), /cannot recover.*a function that connects/);
    assert.equal(errors.length, 1);

    const late = open(rabbitmq(connection));
    await until(() => late.errors.some((error) => /cannot recover/.test(error.message)));
  });

  const sources = {
    'a function that connects': async () => () => connect(`${proxy.url}?frameMax=131072`),
    "the app's recovering connection": async () => {
      const connection = await connect(`${proxy.url}?frameMax=131072`, { recovery: true });
      afterTest(() => connection.close());
      return connection;
    },
  };
  for (const [title, source] of Object.entries(sources)) {
    it(`revokes deliveries at a cut and carries on, given ${title}`, async function () {
      const given = await source();
      // amqplib 0.10 has no `recovery`.
      if (typeof given === 'object' && !('waitForConnect' in given)) this.skip();
      const { link } = open(rabbitmq(given));
      await link.publish(name, [message('a')]);
      const inbox = listen(link, name);
      const [first] = await inbox.take(1);
      proxy.cut();
      await until(() => first.revoked);
      proxy.restore();
      await insist(link, name, message('b'));
      assert.deepEqual(await inbox.texts(3), ['a', 'a', 'b']);
    });
  }

  silentServerCases('rabbitmq', {
    quickToPing: (url) => rabbitmq(`${url}?heartbeat=1`),
    quickToGiveUp: (url) => rabbitmq(url, { timeoutMs: 1500 }),
  });

  it("drops a silent server's socket at close, given a function that passes its socket options on", async () => {
    let aborted: AbortSignal | undefined;
    const dial = (options: { signal: AbortSignal }) => {
      aborted = options.signal;
      return connect(`${proxy.url}?frameMax=131072`, options);
    };
    const sockets = () => process.getActiveResourcesInfo().filter((kind) => kind === 'TCPSocketWrap').length;
    const { link } = open(rabbitmq(dial));
    await link.ping();
    proxy.stall();
    const before = sockets();
    await link.close();
    assert.equal(aborted?.aborted, true);
    await until(() => sockets() <= before - 2);
  });

  it('lets a listener speak again when the publishing connection comes after the consuming one', async () => {
    let [dials, spoken] = [0, 0];
    // The second dial is the consumer's, and the others are the publisher's.
    const dial = async (options) => {
      if (++dials !== 2 && spoken === 0) throw new Error('not yet');
      return connect(`${proxy.url}?frameMax=131072`, options);
    };
    const { link } = open(rabbitmq(dial));
    const heard = [];
    const onListening = () => link.signals.send(name, `ask ${++spoken}`);
    link.signals.listen(name, { onSignal: (text) => heard.push(text), onListening });
    await until(() => heard.length > 0);
    assert.deepEqual(heard, ['ask 2']);
  });

  it('confirms no message in the place of one that amqplib could not encode', async () => {
    const { link } = open(rabbitmq(proxy.url));
    const [bad, good] = [message('bad', { body: 'text' as never }), message('good')];
    assert.equal((await outcomes(link, name, bad, good))[0], 'refused');
    await insist(link, name, good, 5000);
    assert.deepEqual(await listen(link, name).texts(1), ['good']);
  });

  it('publishes to more destinations than a connection has channels', async () => {
    const channel = await (await bareConnection(proxy.url)).createChannel();
    await channel.assertQueue(name);
    const names = Array.from({ length: 320 }, (_, index) => `d${index}`);
    const routes = Object.fromEntries(names.map((destination) => [destination, { queue: name }]));
    const { link } = open(rabbitmq(`${proxy.url}?channelMax=300`, { routes }));
    for (const destination of names) assert.deepEqual(await outcomes(link, destination, message('a')), ['confirmed']);
  });
});
