import type { Context } from '../environment/context.ts';
import { scopes } from '../model/names.ts';
import type { Shelf } from '../ports/store-rows.ts';
import { groupBy } from '../support/collections.ts';
import { Job } from '../support/job.ts';
import { won } from './records.ts';
import { taken } from './spans.ts';

const BATCH = 1000;
/** Leaves the store to traffic between batches. */
const PAUSE_MS = 5;

/** Deletes ledger rows and stored responses whose time is over, in small batches. */
export function startPruning(context: Context): { stop(): Promise<void> } {
  const { store, runtime, name, poller } = context;
  const repeating = (batch: () => Promise<number>): Job => {
    const job: Job = new Job(context, async () => (await batch()) === BATCH && job.wakeIn(PAUSE_MS));
    return job;
  };
  const ledger = repeating(() => foldLedger(context));
  poller.on({ when: 'lapsed', call: ledger.wake });
  const expiring: [Shelf, string][] = [
    ['requests', scopes.asked(name)],
    ['requests', scopes.once(name)],
    ['requests', scopes.served],
    ['state', scopes.counters(name)],
  ];
  const recordScopes = expiring.map(([shelf, scope]) => ({ shelf, scope }));
  const jobs = recordScopes.map(({ shelf, scope }) => {
    const job = repeating(() => deleteDue(context, shelf, scope));
    poller.on({ when: 'due', shelf, scope, call: job.wake });
    return job;
  });
  let stopping = false;
  // A process that ends before its first poll does its share too: a batch of each kind.
  const firstShare = store
    .poll({ now: runtime.now(), sender: name, heldScopes: [], recordScopes, watch: [] })
    .then(({ lapsed, recordScopes: due }) => [...(lapsed ? [ledger] : []), ...jobs.filter((_, index) => due[index])])
    .then((wanted) => Promise.all(wanted.map((job) => job.drain())))
    .catch((error) => stopping || context.report(error));
  return {
    async stop() {
      stopping = true;
      await firstShare;
      await Promise.all([ledger, ...jobs].map((job) => job.stop()));
    },
  };
}

/** An id that is forgotten early lets a duplicate through, so a step forward of the clock does not count. */
function prunedUntil({ poller, retention }: Context): number {
  return poller.clock.unhurried(Math.max(retention.sentMs, retention.idsMs));
}

/**
 * A worker that died just after its commit has not marked its number or removed its held row. Both are done before the id is
 * forgotten, in an earlier write, so that a claim which finds no id is sure to see the number.
 */
async function foldLedger(context: Context): Promise<number> {
  const { store } = context;
  const rows = await store.lapsed(prunedUntil(context), BATCH);
  if (rows.length === 0) return 0;
  await store.write({
    ranges: [...groupBy(rows, ({ scope }) => scope)].flatMap(([scope, group]) => taken(scope, group)),
    remove: rows.flatMap(({ scope, id, stream }) => (stream ? [{ scope, transaction: id }] : [])),
  });
  await store.write({ forget: rows });
  return rows.length;
}

async function deleteDue(context: Context, shelf: Shelf, scope: string): Promise<number> {
  const { store } = context;
  const due = await store.due(shelf, scope, { now: prunedUntil(context), limit: BATCH, values: false });
  if (due.length > 0)
    await won(
      store.write({ records: due.map(({ key, version }) => ({ op: 'delete', shelf, scope, key, expect: version })) }),
    );
  return due.length;
}
