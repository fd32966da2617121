import type { Context } from '../environment/context.ts';
import type { Numbered, Predecessor, Tombstone } from '../model/wire/fragment.ts';
import type { RecordWrite } from '../ports/store-writes.ts';
import { headKey, headsKeptMs, headsOf, takeTurn } from './sent.ts';

type Needs = Pick<Context, 'name' | 'retention' | 'runtime' | 'store'>;

/**
 * A discarded transaction has a number, and receivers may be waiting for it. Plain consumers must never see a control
 * message, so the news waits on the type's head and rides on the next real transactions.
 */

/** What one message's headers have room for, counting each tombstone and each of its predecessors. */
const CARRIED_NUMBERS = 24;

export async function queueTombstones(
  context: Needs,
  destination: string,
  type: string | undefined,
  tombstones: readonly Tombstone[],
): Promise<RecordWrite[]> {
  const [first] = tombstones;
  if (!first) return [];
  const heads = headsOf(context, destination);
  const head = await heads.get(context.store, headKey(type));
  const { id, stream, number }: Numbered = head?.value ?? first;
  const waiting = new Map([...(head?.value.voids ?? []), ...tombstones].map((item) => [item.id, item]));
  const dueAt = context.runtime.now() + headsKeptMs(context);
  return [
    takeTurn(context),
    heads.replace(headKey(type), head, { id, stream, number, voids: [...waiting.values()] }, dueAt),
  ];
}

/** Takes from `waiting` what one transaction will carry, starting with the tombstones that it would itself wait for. */
export function takeTombstones(
  waiting: Map<string, Tombstone>,
  after: readonly Predecessor[] = [],
): Tombstone[] | undefined {
  const carried: Tombstone[] = [];
  let numbers = 0;
  const take = (ids: Iterable<string | undefined>): void => {
    for (const id of ids) {
      if (numbers >= CARRIED_NUMBERS) return;
      const item = waiting.get(id ?? '');
      if (!item) continue;
      waiting.delete(item.id);
      carried.push(item);
      numbers += 1 + (item.after?.length ?? 0);
      take(item.after?.map((predecessor) => predecessor.id) ?? []);
    }
  };
  take(after.map(({ id }) => id));
  take(waiting.keys());
  return carried.length > 0 ? carried : undefined;
}
