import type { Context } from '../../environment/context.ts';
import { namespaces } from '../../model/names.ts';
import type { StreamEnd } from '../../send/hooks.ts';
import { Records, untilWon } from '../../storage/records.ts';

type Needs = Pick<Context, 'name' | 'runtime' | 'store'>;

/** What each subscription has said of one stream. The destination's own subscription is the group ''. */
export type Confirmations = { group: string; upTo: number; resentAt: number }[];

/** By stream. Each falls due when it should next be announced. */
export const announcedOf = ({ runtime, name }: Needs): Records<StreamEnd> =>
  new Records(runtime, 'state', namespaces.announced(name));

/** The same for the streams of ordinary destinations. */
export const signalledOf = ({ runtime, name }: Needs): Records<StreamEnd> =>
  new Records(runtime, 'state', namespaces.signalled(name));

/** By stream. */
export const confirmationsOf = ({ runtime, name }: Needs): Records<Confirmations> =>
  new Records(runtime, 'state', namespaces.confirmed(name));

/** The subscriptions that have ever answered, by `groupsKey`. */
export const groupsOf = ({ runtime, name }: Needs): Records<string[]> =>
  new Records(runtime, 'state', namespaces.relay(name));

/** A subscription may be bound to only some types, so each type has its own. */
export const groupsKey = ({ destination, lane: type }: Pick<StreamEnd, 'destination' | 'lane'>): string =>
  `groups ${destination} ${type ?? ''}`.trimEnd();

export interface Confirmed {
  /** Every known subscription has this much. It is 0 until one is known, and all there is once all are forgotten. */
  readonly byAll: number;
  readonly byAny: number;
}

/** How far each stream is confirmed. A stream whose record is gone was confirmed whole, and is left out. */
export async function confirmedUpTo(context: Needs, streams: readonly string[]): Promise<Map<string, Confirmed>> {
  const { store } = context;
  const announced = [...(await announcedOf(context).getMany(store, [...new Set(streams)])).values()];
  const confirmations = await confirmationsOf(context).getMany(
    store,
    announced.map(({ key }) => key),
  );
  const groups = await groupsOf(context).getMany(store, [...new Set(announced.map(({ value }) => groupsKey(value)))]);
  return new Map(
    announced.map(({ key, value }) => {
      const said = confirmations.get(key)?.value ?? [];
      const known = groups
        .get(groupsKey(value))
        ?.value.map((group) => said.find((item) => item.group === group)?.upTo ?? 0);
      const byAll = known ? Math.min(value.high, ...known) : 0;
      return [key, { byAll, byAny: Math.max(byAll, ...said.map(({ upTo }) => upTo)) }];
    }),
  );
}

/** Takes a subscription off a destination's known ones, in every type. It is known again if it ever answers. */
export function forgetGroup(context: Needs, destination: string, group = ''): Promise<void> {
  const records = groupsOf(context);
  const key = groupsKey({ destination });
  return untilWon(async () => {
    const types = (await records.all(context.store)).filter((entry) => `${entry.key} `.startsWith(`${key} `));
    const writes = types.map((entry) =>
      records.replace(
        entry.key,
        entry,
        entry.value.filter((known) => known !== group),
      ),
    );
    // Types that nobody has ever answered for are kept for a first subscription, which is now not to come.
    const streams =
      group === ''
        ? (await announcedOf(context).all(context.store)).filter(({ value }) => value.destination === destination)
        : [];
    const unanswered = new Set(streams.map(({ value }) => groupsKey(value)));
    for (const type of types) unanswered.delete(type.key);
    await context.store.write({
      records: [...writes, ...[...unanswered].map((type) => records.replace(type, undefined, []))],
    });
  });
}
