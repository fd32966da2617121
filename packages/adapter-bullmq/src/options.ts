import { type TimingOptions, timingEntries } from '@txwire/adapter-redis/shared';
import { validate } from '@txwire/core/adapter';
import * as v from 'valibot';

/** Existing queues. txwire creates none of them, and registers no group. */
export interface BullmqRoute {
  /** Default: the destination's name. */
  readonly queue?: string | undefined;
  /** The queue for each `group` that a subscription may name. Each gets a copy of every message that is sent. */
  readonly groups?: Readonly<Record<string, string>> | undefined;
}

export interface BullmqOptions extends TimingOptions {
  readonly routes?: Readonly<Record<string, BullmqRoute>> | undefined;
  /** BullMQ's key prefix. Default `bull`. A cluster needs a hash tag here, such as `{bull}`. */
  readonly prefix?: string | undefined;
  /**
   * How many completed jobs a queue keeps, unless a job has its own `removeOnComplete`. By default txwire's jobs are
   * removed, and other producers' are kept, as a Worker would keep them.
   */
  readonly keepCompleted?: number | undefined;
}

const queueName = v.pipe(v.string(), v.regex(/^[^:]+$/, 'must be a queue name, which has no colon'));

const schema = v.strictObject({
  ...timingEntries,
  routes: v.optional(
    v.record(
      v.string(),
      v.strictObject({ queue: v.optional(queueName), groups: v.optional(v.record(v.string(), queueName), {}) }),
    ),
    {},
  ),
  prefix: v.optional(v.pipe(v.string(), v.nonEmpty()), 'bull'),
  keepCompleted: v.optional(v.pipe(v.number(), v.safeInteger(), v.minValue(0))),
});

export type Settings = v.InferOutput<typeof schema>;

export function readOptions(options: BullmqOptions): Settings {
  return validate(schema, options, 'bullmq');
}
