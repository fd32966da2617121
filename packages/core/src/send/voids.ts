import type { Context } from '../environment/context.ts';
import type { Numbered, Predecessor, Void } from '../model/wire/slice.ts';
import type { RecordWrite } from '../ports/store-rows.ts';
import { headKey, headsKeptMs, headsOf, takeTurn } from './sent.ts';

/**
 * A discarded transaction has a number, and receivers may be waiting for it. Plain consumers must never see a control
 * message, so the news waits on the lane's head and rides on the next real transactions.
 */

/** What one message's headers have room for, counting each void and each of its predecessors. */
const CARRIED_NUMBERS = 24;

export async function queueVoids(
  context: Context,
  destination: string,
  lane: string | undefined,
  voids: readonly Void[],
): Promise<RecordWrite[]> {
  const [first] = voids;
  if (!first) return [];
  const heads = headsOf(context, destination);
  const head = await heads.get(context.store, headKey(lane));
  const { id, stream, number }: Numbered = head?.value ?? first;
  const waiting = new Map([...(head?.value.voids ?? []), ...voids].map((item) => [item.id, item]));
  const dueAt = context.runtime.now() + headsKeptMs(context);
  return [
    takeTurn(context),
    heads.replace(headKey(lane), head, { id, stream, number, voids: [...waiting.values()] }, dueAt),
  ];
}

/** Takes from `waiting` what one transaction will carry, starting with the voids that it would itself wait for. */
export function takeVoids(waiting: Map<string, Void>, after: readonly Predecessor[] = []): Void[] | undefined {
  const carried: Void[] = [];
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
