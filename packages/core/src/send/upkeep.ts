import type { Context } from '../environment/context.ts';
import { namespaces } from '../model/names.ts';
import type { RecordTable, StoredRecord } from '../ports/store-rows.ts';
import type { RecordWrite } from '../ports/store-writes.ts';
import { type Entry, type Records, won } from '../storage/records.ts';
import { paged } from '../support/collections.ts';
import type { Repair } from './hooks.ts';
import {
  type Dispatch,
  dispatchesOf,
  headsKeptMs,
  headsOf,
  oldestDispatchAt,
  readSegmentKey,
  segmentsOf,
} from './sent.ts';

type Needs = Pick<Context, 'destinations' | 'name' | 'poller' | 'retention' | 'runtime' | 'store'>;

const BATCH = 500;

/**
 * Deletes a small batch of one destination's old segments and heads, and says whether there may be more. What a path has
 * not confirmed stays, and on an exclusive destination so does what a known subscription has not.
 */
export async function pruneSent(
  context: Needs,
  repair: Repair,
  destination: string,
  paths: readonly string[],
): Promise<boolean> {
  const { store, runtime, retention, poller } = context;
  const oldestUnsent = Math.min(
    ...(await Promise.all(paths.map((path) => oldestDispatchAt(context, destination, path)))),
  );
  const segments = segmentsOf(context, destination);
  const heads = headsOf(context, destination);
  const dueBefore = (records: Records<unknown>, keptMs: number): Promise<StoredRecord[]> =>
    records.outlines(store, {
      dueBy: Math.min(poller.clock.unhurried(keptMs), oldestUnsent + keptMs - 1),
      limit: BATCH,
    });
  const old = (await dueBefore(segments, retention.sentMs)).map(({ key }) => ({ key, ...readSegmentKey(key) }));
  const idle = await dueBefore(heads, headsKeptMs(context));
  if (old.length + idle.length === 0) return false;
  const keepAfter = await repair.keepAfter(old.map(({ stream }) => stream));
  const records = idle.map(({ key, version }) => heads.delete(key, version));
  const clear: { table: RecordTable; namespace: string }[] = [];
  for (const { key, stream, last, spillId } of old) {
    // One that stays is put off, so that it does not stand in front of the rest.
    const stays = last > (keepAfter.get(stream) ?? last);
    records.push(stays ? segments.touch(key, runtime.now() + Math.ceil(retention.sentMs / 4)) : segments.delete(key));
    if (spillId && !stays) clear.push({ table: segments.table, namespace: namespaces.chunks(spillId) });
  }
  await won(store.write({ records, clear }));
  return old.length === BATCH || idle.length === BATCH;
}

/**
 * Looks after dispatches for a path that the destination no longer uses. One that no current path was given moves to
 * the current paths. The rest, and resends, are dropped after the retention time unless they are published first.
 * Resolves to how many it read.
 */
export async function adoptDispatches(context: Needs, destination: string, path: string): Promise<number> {
  const { store, runtime, retention, destinations, poller } = context;
  const current = destinations.get(destination).sendVia.map(({ name }) => name);
  const dispatches = dispatchesOf(context, destination, path);
  let read = 0;
  for await (const page of paged<Entry<Dispatch>>(BATCH, (last, limit) => dispatches.page(store, last?.key, limit))) {
    read += page.length;
    const now = runtime.now();
    const keptSince = poller.clock.unhurried(retention.sentMs) - retention.sentMs;
    const records = page.flatMap(({ key, version, value, dueAt, size }): RecordWrite[] => {
      if ((dueAt ?? 0) > now) return [];
      if (value.resend || value.paths.some((name) => current.includes(name))) {
        return readSegmentKey(value.segment).numberedAt < keptSince ? [dispatches.delete(key, version)] : [];
      }
      const moved = current.map((name) =>
        dispatchesOf(context, destination, name).put(key, { ...value, paths: current }, { dueAt: 0, size }),
      );
      return [dispatches.delete(key, version), ...moved];
    });
    if (records.length > 0) await won(store.write({ records }));
  }
  return read;
}
