import { EventEmitter } from 'node:events';
import { backoff, type LinkContext, sleep, type TxwireError, within } from '@txwire/core/adapter';
import { type ConnectionOptions, connect, createInbox, type NatsConnection } from 'nats';
import { clientFailure, ignore, unavailable } from './failures.ts';
import type { NatsClient, NatsSource, Settings } from './options.ts';

export const CLOSE_TIMEOUT_MS = 2000;

/** The client's defaults give up after ten attempts, and leave a dead peer unnoticed for minutes. */
const CLIENT_DEFAULTS: ConnectionOptions = {
  maxReconnectAttempts: -1,
  reconnectTimeWait: 250,
  pingInterval: 5000,
  maxPingOut: 3,
};

/** `nats` describes a denied subject in `permissionContext`, and its successor in `error`. */
interface Status {
  readonly type: string;
  readonly permissionContext?: Denial;
  readonly error?: Denial;
}

interface Denial {
  readonly subject?: string;
  readonly operation?: string;
}

interface Events {
  up: [];
  down: [TxwireError];
  denied: [subject: string, operation: string | undefined];
}

export function inboxOf(client: NatsConnection): string {
  return createInbox((client as { options?: ConnectionOptions }).options?.inboxPrefix);
}

/** The client, and whether it is connected. `up` and `down` fire when that changes, and `denied` for a forbidden subject. */
export class Connection extends EventEmitter<Events> {
  /** Why there is no connection, once an attempt has failed or a connection has been lost. */
  down: TxwireError | undefined;
  /** The server's limit, or its default until it is known. */
  maxPayload = 1024 * 1024;
  readonly timeoutMs: number;
  readonly #context: LinkContext;
  readonly #closing = new AbortController();
  readonly #owned: boolean;
  #client!: Promise<NatsConnection>;
  #stopWatching: () => void = ignore;

  constructor(source: NatsSource, { connection, timeoutMs }: Settings, context: LinkContext) {
    super();
    this.setMaxListeners(0);
    this.timeoutMs = timeoutMs;
    this.#context = context;
    this.#owned = typeof source !== 'object';
    if (typeof source === 'object') void this.#borrow(source as NatsConnection);
    else if (typeof source === 'function') void this.#keepConnected(source);
    else {
      const options = { ...CLIENT_DEFAULTS, name: `${context.name} (txwire)`, timeout: timeoutMs, ...connection };
      void this.#keepConnected(() => connect(options));
    }
  }

  /** Waits for the first attempt to connect, and after that fails at once if there is no connection. */
  async client(): Promise<NatsConnection> {
    if (!this.down) await this.#client.catch(ignore);
    if (this.down) throw this.down;
    return this.#client;
  }

  /** Bounds work that needs the server, and ends it as soon as the connection is lost. */
  async ask<T>(action: string, work: (client: NatsConnection) => Promise<T>): Promise<T> {
    let onDown: (error: Error) => void = ignore;
    const answer = new Promise<T>((resolve, reject) => {
      onDown = reject;
      this.client().then(work).then(resolve, reject);
    });
    this.on('down', onDown);
    try {
      return await within(this.timeoutMs, answer, () => {
        throw unavailable(`did not ${action} in ${this.timeoutMs} ms`);
      });
    } catch (cause) {
      throw clientFailure(action, cause);
    } finally {
      this.off('down', onDown);
    }
  }

  async close(): Promise<void> {
    this.#closing.abort();
    this.#lost(unavailable('link is closed'));
    this.#stopWatching();
    if (!this.#owned) return;
    await within(CLOSE_TIMEOUT_MS, this.#client.then((client) => client.close()).catch(ignore), ignore);
  }

  async #borrow(client: NatsConnection): Promise<void> {
    this.#client = Promise.resolve(client);
    await this.#client;
    if (!client.isClosed()) await this.#watch(client);
    this.#lost(
      unavailable(
        'connection that the app passed in has closed and cannot recover. Nothing is sent or received until the app ' +
          'restarts. Open it with maxReconnectAttempts: -1, or give nats() a URL or a function that connects',
      ),
    );
  }

  /** The client reconnects by itself. This covers the first connection, and a client that gives up. */
  async #keepConnected(dial: () => Promise<NatsClient>): Promise<void> {
    const { signal } = this.#closing;
    const open = async () => (await dial()) as NatsConnection;
    for (let failures = 1; !signal.aborted; failures++) {
      this.#client = open();
      try {
        const client = await within(this.timeoutMs, this.#client, () => {
          // The attempt goes on, because the client may be working through a list of servers.
          if (!this.down) this.#lost(unavailable(`did not connect in ${this.timeoutMs} ms`));
          return this.#client;
        });
        failures = 1;
        await this.#watch(client);
        if (!signal.aborted) throw (await client.closed()) ?? new Error('the connection was closed');
      } catch (cause) {
        this.#lost(clientFailure('connect', cause));
      }
      await sleep(backoff(failures, 100, 2000), signal);
    }
  }

  /** Follows the client until it, or this link, closes. */
  async #watch(client: NatsConnection): Promise<void> {
    if (this.#closing.signal.aborted) return;
    const statuses = client.status() as unknown as AsyncIterable<Status> & { stop(): void };
    this.#stopWatching = () => statuses.stop();
    void client.closed().then(this.#stopWatching);
    this.#connected(client);
    for await (const { type, permissionContext, error } of statuses) {
      const denied = permissionContext ?? error;
      if (denied?.subject) this.emit('denied', denied.subject, denied.operation);
      else if (type === 'reconnect') this.#connected(client);
      else if (type === 'disconnect') this.#lost(unavailable('connection was lost'));
    }
  }

  #connected(client: NatsConnection): void {
    if (this.#closing.signal.aborted) return;
    this.down = undefined;
    this.maxPayload = client.info?.max_payload ?? this.maxPayload;
    this.emit('up');
    this.#context.onConnect();
  }

  #lost(error: TxwireError): void {
    const { aborted } = this.#closing.signal;
    if (error.message === this.down?.message || (aborted && this.down)) return;
    this.down = error;
    this.emit('down', error);
    if (!aborted) this.#context.onError(error);
  }
}
