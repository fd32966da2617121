import { backoff, describeError, sleep, TxwireError } from '@txwire/core/adapter';
import type { Channel, ChannelModel, ConfirmChannel } from 'amqplib';
import { ignore, unavailable } from './failures.ts';
import { FrameLimit } from './frames.ts';

export const CLOSE_TIMEOUT_MS = 2000;

/** What a socket takes at the least while a question and its answer cross it. */
const BYTES_PER_ROUND_TRIP = 64 * 1024;

export interface ConnectionContext {
  /** The frame size that the user stated, if any. */
  readonly frameBytes: number | undefined;
  readonly timeoutMs: number;
  onConnect(): void;
  onError(error: Error): void;
}

export type ChannelSource = Pick<ChannelModel, 'createChannel' | 'createConfirmChannel'>;

/** A source of channels. What it returns can take as long as the connection lives, so callers set the deadlines. */
export abstract class Connection {
  /** Why there is no connection, once an attempt has failed or a connection has been lost. */
  down: TxwireError | undefined;
  /** Why the server has stopped reading from this connection. */
  blocked: TxwireError | undefined;
  /** Called while the connection has no channel left, with how many of them are txwire's. */
  onCrowded: (channels: number) => void = ignore;
  readonly frames: FrameLimit;
  protected readonly context: ConnectionContext;
  /** A channel on which nothing can fail, so that the server can be asked without opening another. */
  #standing: Promise<Channel> | undefined;
  readonly #flushes = new Set<Promise<void>>();
  #lastingTurn: Promise<unknown> = Promise.resolve();
  #channels = 0;

  constructor(context: ConnectionContext) {
    this.context = context;
    this.frames = new FrameLimit(context.frameBytes);
  }

  abstract close(): Promise<void>;
  protected abstract model(): Promise<ChannelSource>;

  channel(): Promise<Channel> {
    return this.#open((model) => model.createChannel());
  }

  /** For a consumer, which keeps its channel. It never takes the last one, which commands and publishes need. */
  lastingChannel(): Promise<Channel> {
    const deadline = this.#deadline();
    const open = () => this.#open((model) => model.createChannel(), deadline);
    const channel = this.#lastingTurn.then(async () => {
      const spare = await open();
      return open().finally(() => closeChannel(spare));
    });
    this.#lastingTurn = channel.catch(ignore);
    return channel;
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
      await closeChannel(channel);
    }
  }

  /** Resolves once the server has answered a question that changes nothing. */
  async roundTrip(): Promise<void> {
    await (await this.standingChannel()).prefetch(1);
  }

  /**
   * amqplib reuses a failed channel's number while that channel's frames may still wait to be written, and opening a
   * channel before they have gone costs the whole connection. It gives no sign of when they have, so no channel opens
   * until enough round trips have passed to carry these bytes out.
   */
  flush(bytes: number): void {
    const roundTrips = async (): Promise<void> => {
      for (let left = bytes; left >= 0; left -= BYTES_PER_ROUND_TRIP) await this.roundTrip();
    };
    const flush: Promise<void> = roundTrips()
      .catch(ignore)
      .then(() => void this.#flushes.delete(flush));
    this.#flushes.add(flush);
  }

  protected readonly onBlocked = (reason: string): void => {
    this.blocked = unavailable(`has blocked publishing until its alarm clears: ${reason}`);
    this.context.onError(this.blocked);
  };

  protected readonly onUnblocked = (): void => {
    this.blocked = undefined;
  };

  protected connected(): void {
    this.down = undefined;
    this.context.onConnect();
  }

  protected lost(error: TxwireError): void {
    const repeated = error.message === this.down?.message;
    this.down = error;
    this.blocked = undefined;
    if (!repeated) this.context.onError(error);
  }

  protected async closeStandingChannel(): Promise<void> {
    await this.#standing?.then(closeChannel, ignore);
  }

  /** It lasts as long as the connection. Run no command on it that the server could refuse. */
  async standingChannel(): Promise<Channel> {
    if (this.down) throw this.down;
    const forget = (): void => {
      this.#standing = undefined;
    };
    this.#standing ??= this.model()
      .then((model) => model.createChannel())
      .then(
        (channel) => {
          this.frames.readFrom(channel);
          return channel.on('error', ignore).once('close', forget);
        },
        (error) => {
          forget();
          throw error;
        },
      );
    return this.#standing;
  }

  /** Leaves the caller time to report why there was no channel. */
  #deadline(): number {
    return performance.now() + this.context.timeoutMs / 2;
  }

  async #open<C extends Channel>(
    create: (model: ChannelSource) => Promise<C>,
    deadline = this.#deadline(),
  ): Promise<C> {
    for (let tries = 1; ; tries++) {
      await this.standingChannel();
      const model = await this.model();
      while (this.#flushes.size > 0) await Promise.all(this.#flushes);
      this.#channels++;
      try {
        const channel = await create(model);
        channel.on('error', () => this.flush(0)).once('close', () => this.#channels--);
        return channel;
      } catch (error) {
        this.#channels--;
        if (!describeError(error).includes('No channels left')) throw error;
      }
      this.onCrowded(this.#channels);
      if (performance.now() > deadline) {
        const problem = 'RabbitMQ allows no more channels on this connection, and each subscription needs one';
        throw new TxwireError('BROKER_REFUSED', `${problem}. Raise channel_max, or use another bus`);
      }
      await sleep(backoff(tries, 2, 50));
    }
  }
}

/** Never rejects. amqplib 0.10 leaves `close` pending for ever if the connection ends first, but does emit the event. */
export function closeChannel(channel: Channel): Promise<void> {
  return new Promise((resolve) => {
    channel.once('close', resolve);
    channel.close().then(resolve, () => resolve());
  });
}
