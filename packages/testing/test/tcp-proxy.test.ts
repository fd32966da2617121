import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect, createServer, type Server } from 'node:net';
import { type TcpProxy, tcpProxy, until } from '@txwire/testing';

describe('tcpProxy', () => {
  let echo: Server;
  let proxy: TcpProxy;
  let heard: string;

  beforeEach(async () => {
    heard = '';
    echo = createServer((socket) => {
      socket.on('data', (bytes) => (heard += bytes));
      socket.on('error', () => {}).pipe(socket);
    });
    await once(echo.listen(0, '127.0.0.1'), 'listening');
    proxy = await tcpProxy(`amqp://me:secret@127.0.0.1:${echo.address().port}/vhost?a=1`);
  });

  afterEach(async () => {
    await proxy.close();
    echo.close();
  });

  function client(text) {
    const socket = connect(proxy.port, '127.0.0.1').on('error', () => {});
    const state = { socket, got: '' };
    socket.on('data', (bytes) => (state.got += bytes)).write(text);
    return state;
  }

  it('changes only the host and port of the URL', () => {
    assert.equal(proxy.url, `amqp://me:secret@127.0.0.1:${proxy.port}/vhost?a=1`);
  });

  it('passes more than its buffers hold', async () => {
    const text = '0123456789'.repeat(1_000_000);
    const talker = client(text);
    await until(() => talker.got.length === text.length);
    assert.ok(talker.got === text);
  });

  it('cuts old and new connections until it is restored', async () => {
    const old = client('a');
    await until(() => old.got);
    proxy.cut();
    const refused = client('b');
    await until(() => old.socket.closed && refused.socket.closed);
    proxy.restore();
    const fresh = client('c');
    await until(() => fresh.got);
    assert.deepEqual([heard, proxy.connections], ['ac', 1]);
  });

  it('keeps bytes back during a stall, in one direction or both', async () => {
    proxy.stall();
    const talker = client('a');
    await until(() => proxy.connections === 1);
    assert.equal(heard, '');
    proxy.stall('replies');
    await until(() => heard === 'a');
    assert.equal(talker.got, '');
    proxy.restore();
    await until(() => talker.got === 'a');
  });

  it('leads new connections to another server, and leaves old ones where they are', async () => {
    const other = createServer((socket) => socket.on('error', () => {}).end('other'));
    await once(other.listen(0, '127.0.0.1'), 'listening');
    const old = client('a');
    await until(() => old.got);
    proxy.redirect(`amqp://127.0.0.1:${other.address().port}`);
    const fresh = client('b');
    old.socket.write('c');
    await until(() => fresh.got === 'other' && old.got === 'ac').finally(() => other.close());
  });

  it('needs a port', () => assert.rejects(tcpProxy('redis://127.0.0.1'), /a host and a port/));
});
