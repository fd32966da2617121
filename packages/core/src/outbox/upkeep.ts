import type { Context } from '../context.ts';
import { scopes } from '../names.ts';
import type { RecordWrite } from '../ports/store-rows.ts';
import { confirmedUpTo } from '../repair/records.ts';
import { paged } from '../support/collections.ts';
import { type Entry, won } from '../support/records.ts';
import { isRepaired } from '../wire/stream.ts';
import {
  type Dispatch,
  dispatchesOf,
  headsKeptMs,
  headsOf,
  oldestDispatchAt,
  readSegmentKey,
  segmentsOf,
} from './sent.ts';

const BATCH = 500;

/**
 * Deletes a small batch of one destination's old segments and heads, and says whether there may be more. What a path has
 * not confirmed stays, and on an exclusive destination so does what a known subscription has not.
 */
export async function pruneSent(context: Context, destination: string, paths: readonly string[]): Promise<boolean> {
  const { store, runtime } = context;
  const oldestUnsent = Math.min(
    ...(await Promise.all(paths.map((path) => oldestDispatchAt(context, destination, path)))),
  );
  const segments = segmentsOf(context, destination);
  const due = await store.due(segments.shelf, segments.scope, { now: runtime.now(), limit: BATCH, values: false });
  const old = due.map((record) => ({ ...record, ...readSegmentKey(record.key) }));
  const confirmed = await confirmedUpTo(context, old.map(({ stream }) => stream).filter(isRepaired));
  const kept = old.findIndex(
    ({ stream, last, numberedAt }) => numberedAt >= oldestUnsent || last > (confirmed.get(stream)?.byAll ?? last),
  );
  const gone = kept < 0 ? old : old.slice(0, kept);

  // A key's head outlives the segments before it, so that what is sent late is still ordered.
  const heads = headsOf(context, destination);
  const horizon = Math.min(
    runtime.now(),
    (old[kept]?.numberedAt ?? Number.POSITIVE_INFINITY) + headsKeptMs(context) - 1,
  );
  const idle = await store.due(heads.shelf, heads.scope, { now: horizon, limit: BATCH, values: false });
  if (gone.length + idle.length === 0) return false;
  const records = [
    ...gone.map(({ key }) => segments.delete(key)),
    ...idle.map(({ key, version }) => heads.delete(key, version)),
  ];
  const clear = gone.flatMap(({ chunksId }) =>
    chunksId ? [{ shelf: segments.shelf, scope: scopes.chunks(chunksId) }] : [],
  );
  await won(store.write({ records, clear }));
  return gone.length === BATCH || idle.length === BATCH;
}

/**
 * Looks after dispatches for a path that the destination no longer uses. One that no current path was given moves to
 * the current paths. The rest are dropped after the retention time, unless another replica publishes them first.
 */
export async function adoptDispatches(context: Context, destination: string, path: string): Promise<void> {
  const { store, runtime, retention, destinations } = context;
  const current = destinations.get(destination).sendVia.map(({ name }) => name);
  const dispatches = dispatchesOf(context, destination, path);
  for await (const page of paged<Entry<Dispatch>>(BATCH, (last, limit) => dispatches.page(store, last?.key, limit))) {
    const now = runtime.now();
    const records = page.flatMap(({ key, version, value, dueAt, size }): RecordWrite[] => {
      if ((dueAt ?? 0) > now) return [];
      if (value.paths.some((name) => current.includes(name))) {
        return readSegmentKey(value.segment).numberedAt + retention.sentMs < now
          ? [dispatches.delete(key, version)]
          : [];
      }
      const moved = current.map((name) =>
        dispatchesOf(context, destination, name).put(key, { ...value, paths: current }, { dueAt: 0, size }),
      );
      return [dispatches.delete(key, version), ...moved];
    });
    if (records.length > 0) await won(store.write({ records }));
  }
}
