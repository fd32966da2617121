import type { RedisClient } from '@txwire/adapter-redis/shared';
import { TxwireError } from '@txwire/core/adapter';
import type { Settings } from './options.ts';

/** The queues behind one destination: its own, and one for each group. */
export class Topology {
  readonly queue: string;
  readonly #prefix: string;
  /** The queue of each group, if a route maps this destination. */
  readonly #routed: ReadonlyMap<string, string> | undefined;

  constructor(destination: string, { routes, prefix }: Settings) {
    const route = Object.hasOwn(routes, destination) ? routes[destination] : undefined;
    this.queue = route?.queue ?? withoutColons(destination);
    this.#prefix = prefix;
    this.#routed = route && new Map(Object.entries(route.groups));
  }

  /** `undefined` if the route has no queue for this group. */
  queueOf(group: string | undefined): string | undefined {
    if (group === undefined) return this.queue;
    return this.#routed ? this.#routed.get(group) : this.#groupQueue(group);
  }

  key(queue: string, name: string): string {
    return `${this.#prefix}:${queue}:${name}`;
  }

  /** Every queue that gets a copy of a message. Never cached: a group must get all that is sent once it is ready. */
  async targets(client: RedisClient): Promise<string[]> {
    if (!this.#routed) {
      const groups = await client.smembers(this.#registry);
      return [this.queue, ...groups.map((group) => this.#groupQueue(group))];
    }
    const queues = [...new Set([this.queue, ...this.#routed.values()])];
    await Promise.all(queues.map((queue) => this.#mustExist(client, queue)));
    return queues;
  }

  /** Registers a group with the senders, or checks the queue that a route names. Returns whether the group is new. */
  async join(client: RedisClient, queue: string, group: string | undefined): Promise<boolean> {
    if (this.#routed) await this.#mustExist(client, queue);
    // Looking first lets a consumer drain a server that is too full to take writes.
    if (this.#routed || group === undefined || (await client.sismember(this.#registry, group))) return false;
    await client.sadd(this.#registry, group);
    return true;
  }

  get #registry(): string {
    return this.key(this.queue, 'txwire:groups');
  }

  #groupQueue(group: string): string {
    return `${this.queue}@${withoutColons(group)}`;
  }

  async #mustExist(client: RedisClient, queue: string): Promise<void> {
    if (await client.exists(this.key(queue, 'meta'))) return;
    throw new TxwireError('BROKER_REFUSED', `The queue "${queue}" does not exist, and a route creates nothing`);
  }
}

/** BullMQ forbids colons. No destination has `%` or `@` in its name, so neither this nor a group's queue can clash. */
function withoutColons(name: string): string {
  return name.replaceAll(':', '%3A');
}
