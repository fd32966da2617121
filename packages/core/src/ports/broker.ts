import type { Finding } from './finding.ts';

/** A broker's settings, as an adapter function returns them. One value can serve several buses. */
export interface Broker {
  /** The OpenTelemetry `messaging.system`. It labels reports and bridged messages. Core decides nothing by it. */
  readonly system: string;
  /** Returns at once. The link connects in the background, and reconnects for ever. */
  open(context: LinkContext): Link;
}

export interface LinkContext {
  /** The bus's name, for labelling connections and consumers. */
  readonly name: string;
  /** Reports a background failure, which the link goes on to recover from. Never holds credentials. */
  onError(error: Error): void;
  /** Called after every connect and reconnect: the server may have lost data since the last one. */
  onConnect(): void;
}

/** One bus's use of a broker. It moves bytes and headers, and decides nothing. */
export interface Link {
  /** The largest message that the broker takes, headers included. May change once the server is reached. */
  readonly maxMessageBytes: number;
  /** The longest that deliveries stay with a consumer whose process has frozen or died, before another gets them. */
  readonly redeliveryMs: number;
  /** Without these, what the broker loses on an ordinary destination is reported and not repaired. */
  readonly signals?: Signals | undefined;
  /** Whether a route maps the destination onto what exists. If not, its name means one place to all who use this broker. */
  isRouted(destination: string): boolean;
  /** Whether a message's `type` chooses its route, so that a subscription may get only some types. */
  routesByType(destination: string): boolean;
  /**
   * Tells which types the subscription gets, as the server has it now. Only for a broker that shows its bindings. It resolves to
   * nothing where they do not settle that, and core then learns from what comes. It may be called for every few deliveries.
   */
  readonly boundTypes?:
    | ((destination: string, group: string | undefined) => Promise<((type: string) => boolean) | undefined>)
    | undefined;
  /** Throws a `TxwireError` for a name, header or `native` field that this broker can never carry. No I/O. */
  check(destination: string, message: Pick<WireMessage, 'headers' | 'type' | 'native'>): void;
  /**
   * Publishes in order, persistently, creating the destination unless a route maps it. Resolves with one result for
   * each message, within a bounded time, and never rejects. Calls may overlap, and keep their order while the
   * connection lasts. A call made during the first attempt to connect waits for that attempt.
   */
  publish(destination: string, messages: readonly Outgoing[]): Promise<PublishResult[]>;
  /** Starts consuming, and resumes after any failure. Throws `UNSUPPORTED` where the route cannot serve the group. */
  consume(options: ConsumeOptions): Consumer;
  /** Messages that the broker still keeps for this subscription. Creates nothing; 0 if there is no such queue. */
  backlog(destination: string, group: string | undefined): Promise<number>;
  /**
   * How many consumers the subscription's queue has. Only for a broker that takes deliveries back as soon as a connection ends,
   * where this tells a dead replica from a frozen one.
   */
  readonly consumers?: ((destination: string, group: string | undefined) => Promise<number>) | undefined;
  /**
   * Whether a consumer that is not txwire's reads the subscription's queue, or is known to have done so in the last `withinMs`.
   * Only for a broker that can tell them apart.
   */
  readonly hasStrangers?:
    | ((destination: string, group: string | undefined, withinMs: number) => Promise<boolean>)
    | undefined;
  /**
   * Whether the subscription's queue is sure to have a consumer now that is not this link's. Only for a broker that cannot count
   * its consumers.
   */
  readonly isShared?: ((destination: string, group: string | undefined) => Promise<boolean>) | undefined;
  /** Resolves if the server answers now, and rejects within a bounded time if not. */
  ping(): Promise<void>;
  /** Server settings that can lose these destinations' messages. */
  diagnose(destinations: readonly string[]): Promise<Finding[]>;
  /** Shows new messages without taking them from any consumer, until `signal` aborts. */
  tail(destination: string, onMessage: (message: WireMessage) => void, signal: AbortSignal): Promise<void>;
  /** Closes the consumers and the link's own connections, within a bounded time. The app's client stays open. */
  close(): Promise<void>;
}

/**
 * Short notes between buses, outside every queue. A signal reaches each bus that listens to its topic at that moment, its own
 * sender included, and is stored nowhere. It may be lost. A topic is 1 to 64 letters, digits, `_` and `-`.
 *
 * Nothing here throws or reports, not even where the server does not permit signals, and other work is not disturbed by that.
 */
export interface Signals {
  /** The text has at most 64 KiB. */
  send(topic: string, text: string): void;
  /** Returns the function that stops listening. Many may listen to one topic. */
  listen(topic: string, listener: SignalListener): () => void;
}

export interface SignalListener {
  onSignal(text: string): void;
  /** Called once signals reach it, and again after each time that the link may have missed or dropped some, as on a reconnect. */
  onListening(): void;
}

export interface WireMessage {
  /** The producer's own message id. */
  readonly id?: string | undefined;
  readonly body: Buffer;
  readonly contentType?: string | undefined;
  readonly type?: string | undefined;
  /** Incoming only, where the broker has a property for it. */
  readonly contentEncoding?: string | undefined;
  /**
   * Incoming only, where `id` travels among headers that a service may copy to other messages: what the broker itself
   * knows this one by. That is the `copyId` that it was published with, and empty if there is none.
   */
  readonly copyId?: string | undefined;
  /**
   * Outgoing names are HTTP tokens. Outgoing values are not empty, and have no control characters and no white space
   * at either end. Incoming headers leave out those that only carry `id`, `contentType` and `type`. A value that is not
   * UTF-8 is `base64:` and its bytes, so that different values never read the same.
   */
  readonly headers: Readonly<Record<string, string>>;
  /** The broker's own fields, as data that survives JSON. */
  readonly native?: Readonly<Record<string, unknown>> | undefined;
  /** Incoming only: whatever else the adapter needs to publish it again as it was, such as the types of headers. */
  readonly exact?: Readonly<Record<string, unknown>> | undefined;
  /** Incoming only: names a header or property that the client may have changed in reading it. */
  readonly inexact?: string | undefined;
  /**
   * Incoming only: why the message is too large for the adapter to take apart. `body` is then the whole of it, in the
   * broker's own encoding. It is held, and never reaches a handler or `plain.decode`.
   */
  readonly tooLarge?: string | undefined;
}

/** A bridged message as an adapter first read it. It has been on the wire, so the adapter checks what it uses. */
export interface Original extends Pick<WireMessage, 'native' | 'exact'> {
  /** Only an adapter of this `system` can use it. */
  readonly system: string;
  /** To use in place of the message's headers: the producer's, with no name or value escaped, and txwire's. */
  readonly headers: Readonly<Record<string, string>>;
}

export interface Outgoing extends WireMessage {
  readonly id: string;
  /**
   * For brokers that drop repeats. It stays the same when an unconfirmed publish is tried again, and differs for each
   * destination and each deliberate resend.
   */
  readonly copyId: string;
  readonly original?: Original | undefined;
}

export type PublishResult =
  /** The broker has taken responsibility for the message. */
  | { readonly outcome: 'confirmed' }
  /** Nothing subscribes to its type, so the broker dropped it, and its route says that this is normal. */
  | { readonly outcome: 'unwanted' }
  /** The broker will not take this message as things stand: too large, unroutable, not permitted. */
  | { readonly outcome: 'refused'; readonly error: Error }
  /** It may or may not have arrived, and trying again can help: no connection, a timeout, a full queue. */
  | { readonly outcome: 'unknown'; readonly error: Error };

export interface ConsumeOptions {
  readonly destination: string;
  /** Consumers of one group compete. Each group gets every message; `undefined` is the destination's own. */
  readonly group: string | undefined;
  /** The most deliveries that may be unacknowledged at once. */
  readonly prefetch: number;
  /** No other consumer is running: deliver in queue order, starting with what an earlier one left unacknowledged. */
  readonly sole: boolean;
  /** Never throws. */
  onDelivery(delivery: Delivery): void;
}

/** One subscription's deliveries from one link. An adapter gets most of it by extending `PullLoop`. */
export interface Consumer {
  /**
   * The outcome of the first attempt: `true` once consuming, `false` if the server was out of reach and the consumer
   * is still trying. Rejects if the server refuses for good, such as for a route that does not exist.
   */
  readonly ready: Promise<boolean>;
  /**
   * Set for as long as the server is there and will not serve this consumer, which goes on trying: its queue is gone, it
   * lacks a permission, or a setting keeps a message from it. Not set for an outage.
   */
  readonly refusal?: Error | undefined;
  /** Changes the prefetch, between 1 and 4,096. It takes effect soon, and causes no redelivery. */
  resize(prefetch: number): void;
  /** Ends new deliveries. Those already made can still be acknowledged. Resolves within a bounded time. */
  stop(): Promise<void>;
  /** Sends outstanding acknowledgements and gives the other deliveries back, within a bounded time. */
  close(): Promise<void>;
}

/** It stays with its consumer for as long as that lives, and is delivered again if it dies without acknowledging. */
export interface Delivery {
  readonly message: WireMessage;
  /** Whether a consumer may have had it before. Never false for a redelivery. */
  readonly redelivered: boolean;
  /** The broker's own name for this message: the same on redelivery, and never reused, even after a wipe. */
  readonly brokerId?: string | undefined;
  /** True once the broker has taken the delivery back, as when its connection is lost. */
  readonly revoked?: boolean;
  /** Removes the message from this subscription. Never throws; a lost acknowledgement only causes a redelivery. */
  ack(): void;
}
