import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { TxwireError } from '@txwire/core/adapter';
import { freePort } from './free-port.ts';

export interface TcpProxy extends AsyncDisposable {
  /** The server's URL, with the proxy's host and port. */
  readonly url: string;
  readonly port: number;
  /** How many clients are connected now. */
  readonly connections: number;
  /** Resets every connection, and each new one until `restore`. Bytes that `stall` kept back are lost. */
  cut(): void;
  /** Keeps connections open and accepts new ones, but passes no bytes: either way, or only in the given direction. */
  stall(direction?: Direction): void;
  /** Ends a cut or a stall. Bytes that were kept back arrive. */
  restore(): void;
  /** Leads new connections to the server at this URL, as a floating address does after a failover. */
  redirect(url: string): void;
  close(): Promise<void>;
}

type Direction = 'requests' | 'replies';

/** A loopback proxy in front of the server at `url`, for breaking the network between it and a client. */
export async function tcpProxy(url: string): Promise<TcpProxy> {
  let upstream = addressOf(url, 'tcpProxy()');
  const sources = { requests: new Set<Socket>(), replies: new Set<Socket>() };
  const stalled = { requests: false, replies: false };
  let isCut = false;

  function forward(from: Socket, to: Socket, direction: Direction): void {
    sources[direction].add(from);
    from.on('data', (chunk) => to.write(chunk) || from.pause());
    to.on('drain', () => stalled[direction] || from.resume());
    from.on('error', () => to.destroy());
    from.on('close', () => {
      sources[direction].delete(from);
      to.destroySoon();
    });
    if (stalled[direction]) from.pause();
  }

  function setStalled(direction: Direction, value: boolean): void {
    stalled[direction] = value;
    for (const socket of sources[direction]) value ? socket.pause() : socket.resume();
  }

  function cut(): void {
    isCut = true;
    for (const socket of sources.requests) socket.writableEnded ? socket.destroy() : socket.resetAndDestroy();
    for (const socket of sources.replies) socket.destroy();
  }

  async function close(): Promise<void> {
    cut();
    await new Promise((resolve) => listener.close(resolve));
  }

  const listener = createServer({ noDelay: true }, (client) => {
    if (isCut) return void client.on('error', () => {}).resetAndDestroy();
    const server = connect(upstream);
    forward(client, server, 'requests');
    forward(server, client, 'replies');
  });
  const port = await freePort();
  await once(listener.listen(port, '127.0.0.1'), 'listening');
  const target = new URL(url);
  target.host = `127.0.0.1:${port}`;

  return {
    url: target.href,
    port,
    get connections() {
      return sources.requests.size;
    },
    cut,
    stall(direction) {
      setStalled('requests', direction !== 'replies');
      setStalled('replies', direction !== 'requests');
    },
    restore() {
      isCut = false;
      setStalled('requests', false);
      setStalled('replies', false);
    },
    redirect(next) {
      upstream = addressOf(next, 'redirect()');
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}

function addressOf(url: string, caller: string) {
  const target = URL.canParse(url) ? new URL(url) : undefined;
  if (!target?.port) throw new TxwireError('INVALID_OPTION', `${caller}: give a URL with a host and a port`);
  return { host: target.hostname.replace(/^\[|\]$/g, ''), port: Number(target.port), noDelay: true };
}
