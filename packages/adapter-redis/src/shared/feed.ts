import type { WireMessage } from '@txwire/core/adapter';
import type { RedisClient } from '../connection.ts';

/** A stream entry or a job that now belongs to this consumer. */
export interface Item {
  /** Its name within the stream or queue. */
  readonly id: string;
  readonly message: WireMessage;
  readonly redelivered: boolean;
  readonly brokerId: string;
}

export interface Batch<T> {
  readonly items: readonly T[];
  /** Set when nothing more can be taken now: watch from `cursor`, and look again by `retryInMs` in any case. */
  readonly drained?: { readonly cursor: string; readonly retryInMs?: number | undefined } | undefined;
}

export interface Upkeep {
  /** Items in hand that are no longer this consumer's. */
  readonly revoked: readonly string[];
  /** Whether there may be something to take. */
  readonly waiting: boolean;
}

/** One consumer's commands to Redis. Only `ack` may overlap with another call. */
export interface Feed<T extends Item> {
  /** The key that changes when there is something new to take. */
  readonly watchKey: string;
  /** Makes sure that the subscription exists. Called first, and again after every failure. */
  open(client: RedisClient): Promise<void>;
  take(client: RedisClient, count: number): Promise<Batch<T>>;
  ack(client: RedisClient, items: readonly T[]): Promise<void>;
  /**
   * The upkeep. It renews the items in hand, gives back any others that a lost reply left with this consumer, and looks
   * for items whose consumer has died.
   */
  keep(client: RedisClient, inHand: readonly string[]): Promise<Upkeep>;
  /** Gives back all that this consumer has. */
  close(client: RedisClient): Promise<void>;
  /** Ends the feed's timers. Called last, even if Redis is out of reach. */
  release?(): void;
}
