import { TxwireError } from '@txwire/core/adapter';
import type { Channel, Replies } from 'amqplib';
import type { Connection } from './connection.ts';
import { isRefusal, NOT_FOUND, PRECONDITION_FAILED, replyCode, unavailable } from './failures.ts';
import { createSaved, untilSaved } from './new-queue.ts';
import { MAX_NAME_BYTES, type RabbitmqRoute, type Settings } from './options.ts';

/** Binds a destination's own queue, and each of its groups' queues, by the destination's name. */
export const EXCHANGE = 'txwire';

export function majorVersion(channel: Channel): number {
  return Number.parseInt(channel.connection.serverProperties.version, 10);
}

function isAtLeast(version: string, channel: Channel): boolean {
  return channel.connection.serverProperties.version.localeCompare(version, 'en', { numeric: true }) >= 0;
}

/** From 3.13, a classic queue confirms a message before it is synced to disk. */
export function classicConfirmsEarly(channel: Channel): boolean {
  return isAtLeast('3.13', channel);
}

/** Which exchange and queues a destination stands for, and how to create them. */
export class Topology {
  readonly #routes: Map<string, RabbitmqRoute>;
  readonly #queueType: Settings['queueType'];

  constructor({ routes, queueType }: Settings) {
    this.#routes = new Map(Object.entries(routes));
    this.#queueType = queueType;
  }

  isRouted(destination: string): boolean {
    return this.#routes.has(destination);
  }

  routesByType(destination: string): boolean {
    return this.#routes.get(destination)?.routingKeyFromType ?? false;
  }

  dropsUnwanted(destination: string): boolean {
    return this.#routes.get(destination)?.unwanted === 'drop';
  }

  exchange(destination: string): string {
    const route = this.#routes.get(destination);
    return route ? (route.exchange ?? '') : EXCHANGE;
  }

  routingKey(destination: string, type: string | undefined): string {
    const route = this.#routes.get(destination);
    if (!route?.exchange) return this.queue(destination, undefined);
    const key = route.routingKeyFromType ? (type ?? route.routingKey) : (route.routingKey ?? fitting(destination));
    if (key !== undefined) return key;
    throw new TxwireError('INVALID_MESSAGE', `"${destination}" takes its routing key from "type", which is missing`);
  }

  queue(destination: string, group: string | undefined): string {
    const route = this.#routes.get(destination);
    if (!route) {
      if (destination.startsWith('amq.')) {
        throw new TxwireError(
          'INVALID_NAME',
          `RabbitMQ reserves names that start with "amq.", as "${destination}" does`,
        );
      }
      // No destination holds an @, so a group's queue is never another destination's.
      return fitting(group === undefined ? destination : `${destination}@${group}`);
    }
    if (group === undefined) return route.queue ?? fitting(destination);
    const queue = new Map(Object.entries(route.groups ?? {})).get(group);
    if (queue) return queue;
    throw new TxwireError(
      'UNSUPPORTED',
      `The route of "${destination}" has no queue for the group "${group}". Bind one, and name it in the route's "groups"`,
    );
  }

  /** Every queue that the settings name for this destination. */
  queues(destination: string): string[] {
    return [this.queue(destination, undefined), ...Object.values(this.#routes.get(destination)?.groups ?? {})];
  }

  /**
   * Creates and binds the subscription's queue, unless a route maps it. One that exists is left as it is. Messages reach
   * the queue through that binding, so it is made only once the queue can survive a crash.
   */
  async declare(connection: Connection, destination: string, group: string | undefined): Promise<void> {
    if (this.isRouted(destination)) return;
    const queue = this.queue(destination, group);
    const found = await findQueue(connection, queue);
    if (!found) await this.#createQueue(connection, queue);
    // No bus uses a queue before it is saved, so one that is in use needs no further question.
    else if (found.messageCount + found.consumerCount === 0) await untilSaved(connection, queue);
    await connection.withChannel(async (channel) => {
      await declareExchange(channel);
      await channel.bindQueue(queue, EXCHANGE, destination).catch((error) => {
        throw replyCode(error) === NOT_FOUND
          ? unavailable(`lost the queue "${queue}" while it was being bound`)
          : error;
      });
    });
  }

  async #createQueue(connection: Connection, queue: string): Promise<void> {
    const server = await connection.standingChannel();
    const declared = this.#arguments(server);
    const create = async (): Promise<void> => {
      try {
        await connection.withChannel((channel) => channel.assertQueue(queue, { durable: true, arguments: declared }));
      } catch (error) {
        const createdMeanwhile = replyCode(error) === PRECONDITION_FAILED && (await findQueue(connection, queue));
        if (!createdMeanwhile) throw error;
        await untilSaved(connection, queue);
      }
    };
    // From 3.11, a queue that is declared with no type gets its virtual host's default, which may be quorum.
    const type = declared['x-queue-type'];
    const mayBeQuorum = type ? type === 'quorum' : isAtLeast('3.11', server);
    await (mayBeQuorum ? createSaved(connection, queue, create) : create());
  }

  #arguments(channel: Channel): Record<string, unknown> {
    const type = this.#queueType ?? (classicConfirmsEarly(channel) ? 'quorum' : undefined);
    // Version 4 drops a message after 20 deliveries unless the limit is -1. Version 3 would drop it at once for -1.
    if (type === 'quorum' && majorVersion(channel) >= 4) return { 'x-queue-type': type, 'x-delivery-limit': -1 };
    // With no arguments, a plain client that declares the same durable queue agrees with txwire.
    return type ? { 'x-queue-type': type } : {};
  }
}

export async function declareExchange(channel: Channel): Promise<void> {
  await channel.assertExchange(EXCHANGE, 'direct', { durable: true });
}

export async function findQueue(connection: Connection, queue: string): Promise<Replies.AssertQueue | undefined> {
  try {
    return await connection.withChannel((channel) => channel.checkQueue(queue));
  } catch (error) {
    if (replyCode(error) === NOT_FOUND && isRefusal(error)) return undefined;
    throw error;
  }
}

function fitting(name: string): string {
  if (Buffer.byteLength(name) <= MAX_NAME_BYTES) return name;
  throw new TxwireError(
    'INVALID_NAME',
    `RabbitMQ takes names of up to ${MAX_NAME_BYTES} bytes, and "${name}" is longer`,
  );
}
