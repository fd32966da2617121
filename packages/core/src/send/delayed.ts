import type { Context } from '../environment/context.ts';
import { namespaces } from '../model/names.ts';
import { timeOf } from '../ports/runtime.ts';
import { Records, won } from '../storage/records.ts';
import { upTo } from '../support/collections.ts';
import { SKEW_MS } from '../support/wall-clock.ts';
import type { OutboxTransaction } from './sent.ts';

type Needs = Pick<Context, 'name' | 'runtime' | 'store'>;

/** A delayed message is a record, which a transaction can delete by its id. It moves to the outbox when it falls due. */
export const delayedOf = ({ runtime, name }: Needs): Records<OutboxTransaction> =>
  new Records(runtime, 'requests', namespaces.delayed(name));

/** A destination's name has no spaces, so its keys are together. */
export const delayedKey = (destination: string, id: string): string => `${destination} ${id}`;
export const destinationIn = (key: string): string => key.slice(0, key.indexOf(' '));

const MOVE_ROWS = 500;
const MOVE_LENGTH = 4 * 1024 * 1024;

/**
 * Moves due messages to the outbox, and says whether there were any. With `setBackMs`, it also takes those from before that
 * step of the clock which would be due by now.
 */
export async function moveDue(context: Needs, setBackMs: number): Promise<boolean> {
  const { store, runtime, name: sender } = context;
  const records = delayedOf(context);
  const now = runtime.now();
  const outlines = await records.outlines(store, { dueBy: now + setBackMs, limit: MOVE_ROWS });
  const fitting = upTo(outlines, MOVE_LENGTH, ({ size }) => size);
  const found = await records.getMany(
    store,
    fitting.map(({ key }) => key),
  );
  const due = [...found.values()]
    .filter(({ dueAt, value }) => (dueAt ?? 0) <= now + ((timeOf(value.id) ?? 0) > now + SKEW_MS ? setBackMs : 0))
    .sort((a, b) => (a.dueAt ?? 0) - (b.dueAt ?? 0) || (a.value.id < b.value.id ? -1 : 1));
  if (due.length === 0) return false;
  const enqueue = due.map(({ key, value }) => {
    return {
      sender,
      destination: destinationIn(key),
      dueAt: 0,
      createdAt: now,
      messages: 1,
      payload: JSON.stringify(value),
    };
  });
  // Only one replica's write goes through, and none does if a transaction has just cancelled one of them.
  await won(store.write({ records: due.map(({ key, version }) => records.delete(key, version)), enqueue }));
  return true;
}
