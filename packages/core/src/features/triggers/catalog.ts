import type { Context } from '../../environment/context.ts';
import { namespaces } from '../../model/names.ts';
import { Records, untilWon } from '../../storage/records.ts';
import { registrationsOf } from '../../storage/registrations.ts';
import type { StoredTrigger, Trigger } from './trigger.ts';

type Needs = Pick<Context, 'runtime' | 'store' | 'timing'>;

/** All triggers are one record, so that a change to several is atomic and one version tells of any change. */
export const CATALOG = { namespace: 'triggers', key: 'all' } as const;

const recordsOf = ({ runtime }: Needs): Records<StoredTrigger[]> => new Records(runtime, 'state', CATALOG.namespace);

export interface FrontState {
  /** Whether the destination has enabled triggers. */
  readonly active: boolean;
  /** By when whoever read the destination before this change has heard of it. */
  readonly knownAt: number;
  /** How long after the change that was. */
  readonly noticeMs?: number;
}

/** By destination. Once written it stays, so that what triggers passed on is never left behind. */
export const frontsOf = ({ runtime }: Needs): Records<FrontState> => new Records(runtime, 'state', namespaces.fronts);

/** How long it takes every replica to notice a change in the store. */
export const noticeMs = ({ timing }: Needs): number => 2 * timing.pollMs;

/** `knownAt` on the monotonic clock. However the wall clock has stepped, that is at most one notice away. */
export function knownAfter(context: Needs, front: FrontState): number {
  const { runtime } = context;
  return runtime.elapsed() + Math.min(front.knownAt - runtime.now(), front.noticeMs ?? noticeMs(context));
}

export type ByName = Map<string, StoredTrigger>;

export async function readCatalog(context: Needs): Promise<{ triggers: StoredTrigger[]; version: string | null }> {
  const record = await recordsOf(context).get(context.store, CATALOG.key);
  return { triggers: record?.value ?? [], version: record?.version ?? null };
}

/** Loading a file again must not undo an operator's `disable`. */
export function putInto(triggers: ByName, trigger: Trigger): void {
  const { name, mode = 'concurrent', enabled = triggers.get(name)?.enabled ?? true } = trigger;
  triggers.set(name, { ...trigger, mode, enabled });
}

export const byName = (triggers: readonly StoredTrigger[]): ByName =>
  new Map(triggers.map((trigger) => [trigger.name, trigger]));

export const inOrder = (triggers: ByName): StoredTrigger[] =>
  [...triggers.values()].sort((a, b) => (a.name < b.name ? -1 : 1));

/**
 * Stores a change, and with it which destinations have enabled triggers. Resolves to all that have them, and to all others
 * with a trigger before the change: another replica may have stored the same change first, and this one may not have heard of it yet.
 */
export function changeCatalog(
  context: Needs,
  change: (triggers: ByName) => void,
): Promise<{ fronted: string[]; direct: string[] }> {
  const fronts = frontsOf(context);
  return untilWon(async () => {
    const { triggers: before, version } = await readCatalog(context);
    const triggers = byName(before);
    change(triggers);
    const after = inOrder(triggers);
    const [was, is] = [frontedBy(before), frontedBy(after)];
    const gained = [...is].filter((destination) => !was.has(destination));
    const lost = [...was].filter((destination) => !is.has(destination));
    const changed = [...gained, ...lost];
    const read = await registrationsOf(context).getMany(context.store, changed);
    const notice = { knownAt: context.runtime.now() + noticeMs(context), noticeMs: noticeMs(context) };
    await context.store.write({
      records: [
        recordsOf(context).put(CATALOG.key, after, { expect: version }),
        ...changed.map((name) =>
          fronts.put(name, { active: is.has(name), ...(read.has(name) ? notice : { knownAt: 0 }) }),
        ),
      ],
    });
    const known = new Set([...before, ...after].map(({ destination }) => destination));
    return { fronted: [...is], direct: [...known].filter((destination) => !is.has(destination)) };
  });
}

const frontedBy = (triggers: readonly StoredTrigger[]): Set<string> =>
  new Set(triggers.filter(({ enabled }) => enabled).map(({ destination }) => destination));
