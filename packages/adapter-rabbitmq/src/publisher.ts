import { hasCode, type Outgoing, type PublishResult, TxwireError, within } from '@txwire/core/adapter';
import type { Connection } from './connection.ts';
import { DestinationChannel } from './destination-channel.ts';
import { ACCESS_REFUSED, failure, ignore, isRefusal, NOT_FOUND, replyCode, unavailable } from './failures.ts';
import type { Settings } from './options.ts';
import type { Topology } from './topology.ts';

/** Servers allow 2,047 channels on a connection by default. One that allows fewer shows it by running out. */
const MAX_CHANNELS = 256;

/**
 * A queue that someone makes again has lost its binding, and while a group's queue is bound no publish is returned to
 * show it. So a declaration is trusted only for a while.
 */
const DECLARED_FOR_MS = 10_000;

/** One call to `publish`. A message has no result until the server answers for it. */
interface Call {
  readonly destination: string;
  readonly messages: readonly Outgoing[];
  readonly results: (PublishResult | undefined)[];
  over: boolean;
}

interface Slot {
  readonly opened: Promise<DestinationChannel>;
  readonly declaredUntil: number;
  /** The channel from before this declaration, which serves again afterwards unless it is retired meanwhile. */
  readonly old: DestinationChannel | undefined;
  channel?: DestinationChannel;
}

export class Publisher {
  maxMessageBytes: number;
  readonly #connection: Connection;
  readonly #topology: Topology;
  readonly #timeoutMs: number;
  readonly #slots = new Map<string, Slot>();
  #maxChannels = MAX_CHANNELS;

  constructor(connection: Connection, topology: Topology, { maxMessageBytes, timeoutMs }: Settings) {
    this.#connection = connection;
    this.#topology = topology;
    this.#timeoutMs = timeoutMs;
    this.maxMessageBytes = maxMessageBytes;
    connection.onCrowded = (channels) => {
      // The other half is for commands, and for the consumers and the app if they share the connection.
      this.#maxChannels = Math.min(this.#maxChannels, channels >> 1);
      for (const { old, channel } of this.#slots.values()) if (!channel && old?.idle) old.retire();
      this.#keepAtMost(0);
    };
  }

  async publish(destination: string, messages: readonly Outgoing[]): Promise<PublishResult[]> {
    if (messages.length === 0) return [];
    const call: Call = { destination, messages, results: messages.map(() => undefined), over: false };
    let rest: PublishResult | undefined;
    try {
      await within(this.#timeoutMs, this.#send(call), () => {
        throw this.#connection.blocked ?? unavailable(`did not confirm a publish in ${this.#timeoutMs} ms`);
      });
    } catch (cause) {
      const outcome = isRefusal(cause) || hasCode(cause, 'INVALID_NAME') ? 'refused' : 'unknown';
      rest = { outcome, error: failure(`publish to "${destination}"`, cause) };
    }
    call.over = true;
    this.#keepAtMost(this.#maxChannels);
    return call.results.map((result) => (result ?? rest) as PublishResult);
  }

  async close(): Promise<void> {
    const slots = [...this.#slots.values()];
    this.#slots.clear();
    await Promise.all(slots.map(({ opened }) => opened.then((channel) => channel.close(), ignore)));
  }

  async #send(call: Call): Promise<void> {
    // What is written to a blocked connection only piles up in memory.
    if (this.#connection.blocked) throw this.#connection.blocked;
    const channel = await this.#channelFor(call.destination);
    if (call.over) return;
    await this.#sendRange(call, channel, 0, call.messages.length);
    if (channel.refusal) await this.#findRefused(call, channel.refusal);
  }

  #sendRange({ messages, results }: Call, channel: DestinationChannel, from: number, to: number): Promise<void> {
    return new Promise((resolve) => {
      let waiting = to - from;
      for (let index = from; index < to; index++) {
        const message = messages[index] as Outgoing;
        const settle = (result: PublishResult): void => {
          results[index] = result;
          if (--waiting === 0) resolve();
        };
        if (message.body.length > this.maxMessageBytes) settle(this.#tooLarge(message));
        else channel.publish(message, settle);
      }
    });
  }

  /**
   * The server refuses a message by closing the channel, without saying which one it was. Unless it objects to the
   * exchange itself, the messages left in doubt go again one at a time, so that only the culprits are refused.
   */
  async #findRefused(call: Call, refusal: TxwireError): Promise<void> {
    const { destination, results } = call;
    const inDoubt = [...results.keys()].filter((index) => results[index]?.outcome === 'unknown');
    const code = replyCode(refusal.cause);
    if (code === NOT_FOUND || (code === ACCESS_REFUSED && !refusal.message.includes('access to topic'))) {
      const declaredAgain = code === NOT_FOUND && !this.#topology.isRouted(destination);
      for (const index of inDoubt) results[index] = { outcome: declaredAgain ? 'unknown' : 'refused', error: refusal };
      return;
    }
    const limit = /larger than (?:configured )?max size (\d+)/.exec(refusal.message);
    if (limit) this.maxMessageBytes = Number(limit[1]);

    let channel: DestinationChannel | undefined;
    try {
      for (const index of inDoubt) {
        if (call.over) return;
        if (!channel?.usable) channel = await this.#open(destination);
        await this.#sendRange(call, channel, index, index + 1);
        if (channel.refusal) results[index] = { outcome: 'refused', error: channel.refusal };
      }
    } finally {
      channel?.retire();
    }
  }

  /** Overlapping calls await the same promise, which keeps them in order. */
  #channelFor(destination: string): Promise<DestinationChannel> {
    const known = this.#slots.get(destination);
    const old = known?.channel;
    if (known && (!old || (old.usable && performance.now() < known.declaredUntil))) return known.opened;
    this.#slots.delete(destination);
    const slot: Slot = {
      opened: this.#open(destination, old),
      old,
      declaredUntil: performance.now() + DECLARED_FOR_MS,
    };
    this.#slots.set(destination, slot);
    slot.opened.then(
      (channel) => {
        slot.channel = channel;
      },
      () => {
        this.#slots.delete(destination);
        old?.retire();
      },
    );
    return slot.opened;
  }

  /** Closes idle channels, oldest first. */
  #keepAtMost(count: number): void {
    for (const [destination, { channel }] of this.#slots) {
      if (this.#slots.size <= count) return;
      if (!channel?.idle) continue;
      this.#slots.delete(destination);
      // A call that has just been handed this channel gets to use it first.
      setImmediate(() => channel.retire());
    }
  }

  async #open(destination: string, old?: DestinationChannel): Promise<DestinationChannel> {
    await this.#topology.declare(this.#connection, destination, undefined);
    if (old?.usable) return old;
    return new DestinationChannel(
      await this.#connection.confirmChannel(),
      this.#connection,
      destination,
      this.#topology,
    );
  }

  #tooLarge({ body }: Outgoing): PublishResult {
    const problem = `RabbitMQ takes bodies of up to ${this.maxMessageBytes} bytes, and this one has ${body.length}`;
    return { outcome: 'refused', error: new TxwireError('MESSAGE_TOO_LARGE', problem) };
  }
}
