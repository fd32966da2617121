import { TxwireError, validate } from '@txwire/core/adapter';
import * as v from 'valibot';
import { type TimingOptions, timingEntries } from '../shared/link.ts';
import { BODY_FIELD, bodyFieldSchema } from './entry.ts';

/** An existing stream and its existing consumer groups. txwire creates none of them. */
export interface RedisRoute {
  /** Default: the destination's name. */
  readonly stream?: string | undefined;
  /** The consumer group of the destination's own subscription. A route without one can only send. */
  readonly group?: string | undefined;
  /** The consumer group for each `group` that a subscription may name. */
  readonly groups?: Readonly<Record<string, string>> | undefined;
  /** The field that holds the body. Default `body`. */
  readonly bodyField?: string | undefined;
}

export interface RedisBrokerOptions extends TimingOptions {
  readonly routes?: Readonly<Record<string, RedisRoute>> | undefined;
  /**
   * Which streams lose the entries that every consumer group has acknowledged. The default, `own`, means those whose
   * first entry txwire wrote and that no route maps. Unread and pending entries are never trimmed.
   */
  readonly trim?: 'own' | 'all' | 'none' | undefined;
  /** How long an entry stays in any case, counted from when it was added. Default 600,000. */
  readonly keepMs?: number | undefined;
}

const name = v.pipe(v.string(), v.nonEmpty());

const schema = v.strictObject({
  ...timingEntries,
  routes: v.optional(
    v.record(
      v.string(),
      v.strictObject({
        stream: v.optional(name),
        group: v.optional(name),
        groups: v.optional(v.record(v.string(), name)),
        bodyField: v.optional(bodyFieldSchema),
      }),
    ),
    {},
  ),
  trim: v.optional(v.picklist(['own', 'all', 'none']), 'own'),
  keepMs: v.optional(v.pipe(v.number(), v.safeInteger(), v.minValue(0)), 600_000),
});

export type Settings = v.InferOutput<typeof schema>;

export function readOptions(options: RedisBrokerOptions): Settings {
  return validate(schema, options, 'redis');
}

export const OWN_GROUP = 'txwire';

export interface Stream {
  readonly destination: string;
  readonly key: string;
  readonly bodyField: string;
  readonly route: RedisRoute | undefined;
}

export function streamOf(destination: string, { routes }: Settings, keyPrefix: string): Stream {
  const route = Object.hasOwn(routes, destination) ? routes[destination] : undefined;
  const key = keyPrefix + (route?.stream ?? destination);
  return { destination, key, bodyField: route?.bodyField ?? BODY_FIELD, route };
}

/** The Redis consumer group of a subscription, or `undefined` if the route has none for it. */
export function groupOf({ route }: Stream, group: string | undefined): string | undefined {
  if (!route) return group === undefined ? OWN_GROUP : `${OWN_GROUP}.${group}`;
  if (group === undefined) return route.group;
  return route.groups && Object.hasOwn(route.groups, group) ? route.groups[group] : undefined;
}

export function missingGroup({ destination }: Stream, group: string | undefined): TxwireError {
  const option = group === undefined ? 'group' : `groups.${group}`;
  return new TxwireError(
    'UNSUPPORTED',
    `The route for "${destination}" creates nothing, so its "${option}" must name an existing consumer group`,
  );
}
