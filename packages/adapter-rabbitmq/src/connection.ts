import type { Duplex } from 'node:stream';
import { sleep, type TxwireError } from '@txwire/core/adapter';
import type { Channel, ChannelModel, ConfirmChannel } from 'amqplib';
import { ignore, unavailable } from './failures.ts';
import type { AmqpConnection } from './options.ts';

export const CLOSE_TIMEOUT_MS = 2000;

export interface ConnectionEvents {
  onConnect(): void;
  onError(error: Error): void;
}

/** amqplib keeps the socket on its connection, and leaves it out of its types. */
export function socketOf(owner: Channel | ChannelModel): Duplex {
  return (owner.connection as unknown as { stream: Duplex }).stream;
}

/** A source of channels. What it returns can take as long as the connection lives, so callers set the deadlines. */
export abstract class Connection {
  /** Why there is no connection, once an attempt has failed or a connection has been lost. */
  down: TxwireError | undefined;
  /** Why the server has stopped reading from this connection. */
  blocked: TxwireError | undefined;
  protected readonly events: ConnectionEvents;
  #flushed: Promise<void> | undefined;

  constructor(events: ConnectionEvents) {
    this.events = events;
  }

  abstract close(): Promise<void>;
  protected abstract model(): Promise<AmqpConnection>;

  channel(): Promise<Channel> {
    return this.#open((model) => model.createChannel());
  }

  confirmChannel(): Promise<ConfirmChannel> {
    return this.#open((model) => model.createConfirmChannel());
  }

  /** Runs commands on a channel of their own, because the server closes the channel of any command that fails. */
  async withChannel<T>(work: (channel: Channel) => Promise<T>): Promise<T> {
    const channel = await this.channel();
    try {
      return await work(channel);
    } finally {
      await channel.close().catch(ignore);
    }
  }

  protected readonly onBlocked = (reason: string): void => {
    this.blocked = unavailable(`has blocked publishing until its alarm clears: ${reason}`);
    this.events.onError(this.blocked);
  };

  protected readonly onUnblocked = (): void => {
    this.blocked = undefined;
  };

  protected connected(): void {
    this.down = undefined;
    this.events.onConnect();
  }

  protected lost(error: TxwireError): void {
    const repeated = error.message === this.down?.message;
    this.down = error;
    this.blocked = undefined;
    if (!repeated) this.events.onError(error);
  }

  async #open<C extends Channel>(create: (model: AmqpConnection) => Promise<C>): Promise<C> {
    if (this.down) throw this.down;
    const model = await this.model();
    await this.#flushed;
    const channel = await create(model);
    channel.on('error', () => {
      this.#flushed = flushed(socketOf(channel));
    });
    return channel;
  }
}

/**
 * amqplib reuses a failed channel's number while that channel's frames may still wait to be written. Opening another
 * channel before they have gone would cost the whole connection.
 */
async function flushed(socket: Duplex): Promise<void> {
  do await sleep(2);
  while (socket.writableNeedDrain);
}
