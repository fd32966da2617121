import { hasCode, within } from '@txwire/core/adapter';
import { AckPolicy, type ConsumerInfo, DeliverPolicy, RetentionPolicy, type StreamConfig } from 'nats';
import { refused, unavailable } from './failures.ts';
import { type JetStream, NANOS_PER_MS } from './jetstream.ts';
import { type Address, overlaps, ownName } from './names.ts';
import { addStream } from './new-stream.ts';
import type { Settings } from './options.ts';
import { checkConfirms, checkDurable, reads, renamedRefusal, renames } from './suitability.ts';

const MAX_WAITING_PULLS = 8192;

/** The stream that a destination publishes to. */
interface Target {
  readonly config: StreamConfig;
  /** An interest stream confirms, and then drops, what no consumer is waiting for. */
  readonly drops: boolean;
}

/** Finds the streams and durables of destinations, and creates those that no route maps. */
export class Topology {
  /** A durable that exists already has an ack wait of its own. */
  longestAckWaitMs: number;
  readonly #api: JetStream;
  readonly #settings: Settings;
  /** Routed destinations whose stream this user may not ask about. */
  readonly #unreadable = new Set<string>();

  constructor(api: JetStream, settings: Settings) {
    this.#api = api;
    this.#settings = settings;
    this.longestAckWaitMs = settings.ackWaitMs;
  }

  async findStream(address: Address): Promise<string | undefined> {
    return address.route?.stream ?? this.#api.streamFor(address.filter);
  }

  async findDurable(address: Address, group: string | undefined): Promise<ConsumerInfo | undefined> {
    if (address.route && group === undefined && !address.route.durable) return undefined;
    const stream = await this.findStream(address);
    return stream ? this.#api.consumer(stream, address.durable(group)) : undefined;
  }

  /** Makes sure that what is published to the destination is kept. Resolves to its stream's settings, if known. */
  async prepareToPublish(address: Address): Promise<StreamConfig | undefined> {
    if (address.route) return this.#checkRoute(address);
    const stream = await this.#ensureStream(address);
    const own = stream === ownName(address.destination);
    const { config, drops } = own
      ? { config: await this.#config(stream), drops: true }
      : await this.#target(stream, address);
    checkConfirms(config);
    if (!own && config.retention === RetentionPolicy.Interest && renames(config, address.filter)) {
      throw renamedRefusal(stream, address.filter);
    }
    if (drops) await this.#ensureDurable(stream, address, undefined);
    return config;
  }

  async prepareToConsume(address: Address, group: string | undefined): Promise<ConsumerInfo> {
    const durable = address.durable(group);
    const stream = address.route?.stream ?? (await this.#ensureStream(address));
    const filtered = !address.route && stream !== ownName(address.destination);
    if (filtered && renames(await this.#config(stream), address.filter)) throw renamedRefusal(stream, address.filter);
    const info = await (address.route
      ? this.#api.consumer(stream, durable)
      : this.#ensureDurable(stream, address, group));
    if (!info) throw refused(`has no durable "${durable}" on a stream "${stream}"`);
    checkDurable(info);
    const waitsMs = [info.config.ack_wait ?? 0, ...(info.config.backoff ?? [])].map((nanos) => nanos / NANOS_PER_MS);
    this.longestAckWaitMs = Math.ceil(Math.max(this.longestAckWaitMs, ...waitsMs));
    return info;
  }

  /** A durable gets the subjects that its stream covers and its filters let through. */
  async boundTypes(address: Address, group: string | undefined): Promise<((type: string) => boolean) | undefined> {
    const { destination, route, filter, typePrefix } = address;
    if (!route?.stream || this.#unreadable.has(destination)) return undefined;
    const [stream, durable] = await Promise.all([
      this.#api.stream(route.stream).catch((error) => this.#noteRefusal(destination, error)),
      this.#api.consumer(route.stream, address.durable(group)),
    ]);
    if (!stream || !durable) return undefined;
    const { subjects = [], mirror, sources = [] } = stream.config;
    // What such a stream stores need not have been published to its own subjects.
    if (mirror || sources.length > 0 || renames(stream.config, filter)) return undefined;
    const gets = (subject: string): boolean =>
      subjects.some((own) => overlaps(own, subject)) && reads(durable, subject);
    return gets(filter) ? (type) => gets(typePrefix + type) : undefined;
  }

  #noteRefusal(destination: string, error: unknown): undefined {
    if (hasCode(error, 'BROKER_REFUSED')) this.#unreadable.add(destination);
  }

  /** A route must work for a user who may not call JetStream's API, so its stream is checked only if the server answers. */
  async #checkRoute(address: Address): Promise<StreamConfig | undefined> {
    const { destination, route } = address;
    const manyStreams = route?.subjectFromType && !route.stream;
    if (manyStreams || this.#unreadable.has(destination)) return undefined;
    const look = this.findStream(address)
      .then((stream) => (stream ? this.#target(stream, address) : undefined))
      .catch((error) => this.#noteRefusal(destination, error));
    const target = await within(this.#settings.timeoutMs / 5, look, () => undefined);
    if (!target) return undefined;
    checkConfirms(target.config);
    if (!target.drops) return target.config;
    throw refused(
      `stream "${target.config.name}" has interest retention, and no consumer to keep "${address.filter}" for`,
    );
  }

  async #target(stream: string, { filter }: Address): Promise<Target> {
    const config = await this.#config(stream);
    if (config.retention !== RetentionPolicy.Interest) return { config, drops: false };
    const stored = renames(config, filter) ? '>' : filter;
    return { config, drops: !(await this.#api.consumers(stream)).some((consumer) => reads(consumer, stored)) };
  }

  async #config(stream: string): Promise<StreamConfig> {
    const info = await this.#api.stream(stream);
    if (!info) throw unavailable(`no longer has the stream "${stream}"`);
    return info.config;
  }

  async #ensureStream(address: Address): Promise<string> {
    const found = await this.findStream(address);
    if (found) return found;
    try {
      return await this.#createStream(address);
    } catch (error) {
      // Another process may have covered the subject meanwhile.
      const other = hasCode(error, 'BROKER_REFUSED') && (await this.findStream(address));
      if (other) return other;
      throw error;
    }
  }

  /**
   * The stream keeps a message until every durable has acknowledged it. It gets its subject last, so there is never a
   * moment when it takes messages and has no durable to keep them for. Each step can be repeated after a crash.
   */
  async #createStream(address: Address): Promise<string> {
    const name = ownName(address.destination);
    await addStream(this.#api, name, this.#settings);
    await this.#ensureDurable(name, address, undefined);
    await this.#api.updateStream({ ...(await this.#config(name)), subjects: [address.filter] });
    return name;
  }

  async #ensureDurable(stream: string, address: Address, group: string | undefined): Promise<ConsumerInfo> {
    const durable = address.durable(group);
    return (
      (await this.#api.consumer(stream, durable)) ??
      this.#api.addConsumer(stream, {
        durable_name: durable,
        filter_subject: stream === ownName(address.destination) ? undefined : address.filter,
        deliver_policy: DeliverPolicy.All,
        ack_policy: AckPolicy.Explicit,
        ack_wait: this.#settings.ackWaitMs * NANOS_PER_MS,
        max_deliver: -1,
        // Each replica has its own prefetch. With a limit on the durable, one replica could use it all and starve the others.
        max_ack_pending: -1,
        max_waiting: MAX_WAITING_PULLS,
      })
    );
  }
}
