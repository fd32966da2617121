import { hasCode } from '@txwire/core/adapter';
import { AckPolicy, type ConsumerInfo, DeliverPolicy, DiscardPolicy, RetentionPolicy, StorageType } from 'nats';
import { refused, unavailable } from './failures.ts';
import { type JetStream, NANOS_PER_MS } from './jetstream.ts';
import { type Address, overlaps, ownName } from './names.ts';
import type { Settings } from './options.ts';

const CLUSTER_REPLICAS = 3;
const MAX_WAITING_PULLS = 8192;

export function reads({ config }: ConsumerInfo, filter: string): boolean {
  return (config.filter_subjects ?? [config.filter_subject || '>']).some((own) => overlaps(own, filter));
}

/** Finds the streams and durables of destinations, and creates those that no route maps. */
export class Topology {
  readonly #api: JetStream;
  readonly #settings: Settings;

  constructor(api: JetStream, settings: Settings) {
    this.#api = api;
    this.#settings = settings;
  }

  async findStream(address: Address): Promise<string | undefined> {
    return address.route?.stream ?? this.#api.streamFor(address.filter);
  }

  /** Makes sure that what is published to the destination is kept. */
  async prepareToPublish(address: Address): Promise<void> {
    if (address.route) return;
    const stream = await this.#ensureStream(address);
    // An interest stream confirms, and then drops, what no consumer is waiting for.
    if (stream !== ownName(address.destination)) {
      if ((await this.#api.stream(stream))?.config.retention !== RetentionPolicy.Interest) return;
      if ((await this.#api.consumers(stream)).some((consumer) => reads(consumer, address.filter))) return;
    }
    await this.#ensureDurable(stream, address, undefined);
  }

  async prepareToConsume(address: Address, group: string | undefined): Promise<ConsumerInfo> {
    const durable = address.durable(group);
    const stream = address.route?.stream ?? (await this.#ensureStream(address));
    const info = await (address.route
      ? this.#api.consumer(stream, durable)
      : this.#ensureDurable(stream, address, group));
    if (!info) throw refused(`has no durable "${durable}" on a stream "${stream}"`);
    if (info.config.deliver_subject || info.config.ack_policy !== AckPolicy.Explicit || info.config.headers_only) {
      throw refused(`durable "${durable}" must be a pull consumer of whole messages, with explicit acknowledgements`);
    }
    return info;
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
    await this.#api.addStream({
      name,
      retention: RetentionPolicy.Interest,
      storage: StorageType.File,
      discard: DiscardPolicy.New,
      num_replicas: this.#settings.replicas ?? ((await this.#api.isClustered()) ? CLUSTER_REPLICAS : 1),
    });
    await this.#ensureDurable(name, address, undefined);
    const created = await this.#api.stream(name);
    if (!created) throw unavailable(`lost the stream "${name}" while it was being created`);
    await this.#api.updateStream({ ...created.config, subjects: [address.filter] });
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
        // Each replica bounds what it holds. A shared bound would let one starve the others.
        max_ack_pending: -1,
        max_waiting: MAX_WAITING_PULLS,
      })
    );
  }
}
