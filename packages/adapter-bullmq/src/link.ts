import {
  BLOCK_MS,
  type Block,
  CONFIRMED,
  publishFailure,
  type RedisClient,
  RedisLink,
  UPKEEPS_PER_CLAIM,
} from '@txwire/adapter-redis/shared';
import {
  type ConsumeOptions,
  type Consumer,
  type Link,
  type LinkContext,
  type Outgoing,
  type PublishResult,
  TxwireError,
  type WireMessage,
} from '@txwire/core/adapter';
import { QueueFeed } from './feed.ts';
import { checkNative, encodeJob, type TakenJob } from './job.ts';
import type { Settings } from './options.ts';
import { addJob, queueOf } from './producer.ts';
import { QueueTail } from './tail.ts';
import { Topology } from './topology.ts';

const blockOnMarkers: Block = async (client, keys) => {
  const popped = await client.bzpopmin(keys, BLOCK_MS / 1000);
  return popped ? [popped[0]] : [];
};

export class BullmqLink extends RedisLink implements Link {
  readonly #settings: Settings;

  constructor(template: RedisClient, settings: Settings, context: LinkContext) {
    super(template, settings, context, blockOnMarkers, `${settings.prefix}:txwire:signals:`);
    this.#settings = settings;
  }

  /** Leaves room for base64 and its quotes. */
  get maxMessageBytes(): number {
    return Math.floor(this.sizeLimit.maxBytes / 4) * 3 - 3;
  }

  /** Once the lock has lapsed, it can take one upkeep to start the stall check, and two rounds of that to free the job. */
  get redeliveryMs(): number {
    return Math.ceil(this.#settings.claimAfterMs * (1 + 3 / UPKEEPS_PER_CLAIM));
  }

  isRouted(destination: string): boolean {
    return Object.hasOwn(this.#settings.routes, destination);
  }

  protected storedBytes(bytes: number): number {
    return Math.ceil(bytes / 3) * 4 + 2;
  }

  check(_destination: string, message: Pick<WireMessage, 'native'>): void {
    checkNative(message.native);
  }

  protected async publishChunk(
    client: RedisClient,
    destination: string,
    messages: readonly Outgoing[],
  ): Promise<PublishResult[]> {
    const names = await this.#topology(destination).targets(client);
    const queues = names.map((name) => queueOf(client, this.#settings.prefix, name));
    const now = Date.now();
    const add = async (message: Outgoing): Promise<PublishResult> => {
      try {
        const { job, jobId } = encodeJob(message, this.#settings.keepCompleted, now);
        await Promise.all(queues.map((queue) => addJob(queue, job.name, job.data, { ...job.opts, jobId })));
        return CONFIRMED;
      } catch (error) {
        return publishFailure(error);
      }
    };
    return Promise.all(messages.map(add));
  }

  consume(options: ConsumeOptions): Consumer {
    const { destination, group, sole } = options;
    const topology = this.#topology(destination);
    const queue = topology.queueOf(group);
    if (queue === undefined) {
      throw new TxwireError(
        'UNSUPPORTED',
        `The route for "${destination}" creates nothing, so its "groups.${group}" must name an existing queue`,
      );
    }
    const feed = new QueueFeed({ topology, queue, group, sole, settings: this.#settings, onError: this.report });
    return this.pull<TakenJob>(feed, options);
  }

  async backlog(destination: string, group: string | undefined): Promise<number> {
    const topology = this.#topology(destination);
    const queue = topology.queueOf(group);
    if (queue === undefined) return 0;
    const key = (name: string) => topology.key(queue, name);
    const counts = await this.connection.run((client) =>
      Promise.all([
        client.llen(key('wait')),
        client.llen(key('paused')),
        client.llen(key('active')),
        client.zcard(key('prioritized')),
        client.zcard(key('delayed')),
      ]),
    );
    return counts.reduce((sum, count) => sum + count);
  }

  /** txwire's Workers have no connection of their own, so only plain ones are listed, and only while they run. */
  async hasStrangers(destination: string, group: string | undefined): Promise<boolean> {
    const queue = this.#topology(destination).queueOf(group);
    if (queue === undefined) return false;
    return this.connection.run(async (client) => {
      const workers = await queueOf(client, this.#settings.prefix, queue).getWorkers();
      // The list covers every database of the server.
      return workers.some(({ db }) => Number(db) === Number(Object(client.options).db ?? 0));
    });
  }

  tail(destination: string, onMessage: (message: WireMessage) => void, signal: AbortSignal): Promise<void> {
    const topology = this.#topology(destination);
    const tail = new QueueTail(topology.key(topology.queue, ''));
    return this.follow(signal, async (connection) => {
      for (const message of await connection.run((client) => tail.next(client), BLOCK_MS)) {
        if (!signal.aborted) onMessage(message);
      }
    });
  }

  #topology(destination: string): Topology {
    return new Topology(destination, this.#settings);
  }
}
