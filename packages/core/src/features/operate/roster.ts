import type { Context } from '../../environment/context.ts';
import { groupOf, namespaces } from '../../model/names.ts';
import { type Heartbeat, isAlive } from '../../receive/replicas.ts';
import { missingRoutes, readRoutes } from '../../send/routes.ts';
import { anyDue } from '../../storage/reads.ts';
import { Records } from '../../storage/records.ts';
import { registrationsOf } from '../../storage/registrations.ts';
import { readCatalog } from '../triggers/catalog.ts';

export interface SubscriptionName {
  readonly destination: string;
  readonly group: string | undefined;
}

/** A process that subscribes or runs triggers. One that only sends does not check in. */
export interface Replica {
  readonly id: string;
  readonly name: string;
  readonly host: string;
  readonly pid: number;
  /** When it last checked in. */
  readonly seenAt: number;
  /** If not, it has missed three check-ins without closing. It is listed for ten minutes. */
  readonly alive: boolean;
  readonly subscriptions: readonly SubscriptionName[];
  /** The destinations whose triggers it runs. */
  readonly triggers: readonly string[];
}

/** Who works on this store. Where `replicas` is 0, nobody is running it. */
export interface Roster {
  /** Whether the store has any trace of this bus's name. If not, the name may be mistyped. */
  readonly nameKnown: boolean;
  /** The routes by which this bus's name publishes, and which this bus's brokers lack. */
  readonly missingRoutes: readonly { readonly destination: string; readonly path: string }[];
  /** The names that subscribe on this store. */
  readonly names: readonly string[];
  readonly replicas: readonly Replica[];
  /** All that have not been forgotten, each with the name of its bus. */
  readonly subscriptions: readonly (SubscriptionName & { readonly name: string; readonly replicas: number })[];
  /** Those that are enabled. */
  readonly triggers: readonly { readonly name: string; readonly destination: string; readonly replicas: number }[];
}

const nameOf = (namespace: string): SubscriptionName => ({
  destination: namespace.split(' ')[0] as string,
  group: groupOf(namespace),
});

export async function readRoster(context: Context): Promise<Roster> {
  const { store, runtime, name } = context;
  const [heartbeats, owners, { triggers }] = await Promise.all([
    new Records<Heartbeat>(runtime, 'state', namespaces.replicas).all(store),
    new Records<string>(runtime, 'state', namespaces.owners).all(store),
    readCatalog(context),
  ]);
  const enabled = triggers.filter((trigger) => trigger.enabled);
  const fronted = new Set(enabled.map(({ destination }) => destination));
  const replicas = heartbeats.map(({ key, value }): Replica => {
    const { host, pid, at } = value;
    return {
      id: key,
      name: value.name,
      host,
      pid,
      seenAt: at,
      alive: isAlive(value, runtime.now()),
      ...workOf(value, fronted),
    };
  });
  const alive = replicas.filter((replica) => replica.alive);
  const names = [...new Set([...owners.map(({ value }) => value), ...replicas.map((replica) => replica.name)])].sort();
  return {
    nameKnown: names.includes(name) || (await hasTraces(context, names.length === 0)),
    missingRoutes: await missingRoutes(context),
    names,
    replicas,
    subscriptions: owners.map(({ key, value }) => {
      const { destination, group } = nameOf(key);
      const runs = (it: SubscriptionName): boolean => it.destination === destination && it.group === group;
      return { destination, group, name: value, replicas: alive.filter((it) => it.subscriptions.some(runs)).length };
    }),
    triggers: enabled.map(({ name, destination }) => {
      return { name, destination, replicas: alive.filter((it) => it.triggers.includes(destination)).length };
    }),
  };
}

/**
 * Triggers run under the ledger of the destination's own subscription, and declare no types. So does the helper that such a
 * subscription gains behind triggers, which comes with one for what they pass on.
 */
function workOf(
  { subscriptions: all }: Heartbeat,
  fronted: ReadonlySet<string>,
): Pick<Replica, 'subscriptions' | 'triggers'> {
  const count = (wanted: string, among = all): number => among.filter(({ namespace }) => namespace === wanted).length;
  const undeclared = all.filter(({ declaration }) => declaration === undefined);
  const own = all.filter(
    ({ namespace, declaration }) =>
      !/^txwire\.| \(/.test(namespace) && (declaration !== undefined || !fronted.has(namespace)),
  );
  return {
    subscriptions: [...new Set(own.map(({ namespace }) => namespace))].map(nameOf),
    triggers: [...fronted].filter(
      (destination) => count(destination, undeclared) > count(namespaces.passed(destination)),
    ),
  };
}

/** The first release recorded no names for its subscriptions, so if it is the only one to have subscribed, any name may be right. */
async function hasTraces(context: Context, nameless: boolean): Promise<boolean> {
  const { store, name } = context;
  const sets = [
    { table: 'outbox', namespace: name },
    { table: 'requests', namespace: namespaces.delayed(name) },
    { table: 'requests', namespace: namespaces.once(name) },
    { table: 'state', namespace: namespaces.schedules(name) },
    { table: 'state', namespace: namespaces.counters(name) },
  ] as const;
  if ((await anyDue(store, sets, Number.MAX_SAFE_INTEGER)).includes(true) || (await readRoutes(context)).length > 0)
    return true;
  const registered = nameless ? await registrationsOf(context).all(store) : [];
  return registered.some(({ key }) => !key.startsWith('txwire.'));
}
