import type { Context } from '../environment/context.ts';
import { namespaces } from '../model/names.ts';
import type { RowSet } from '../ports/store-reads.ts';
import { groupBy } from '../support/collections.ts';
import { Job } from '../support/job.ts';
import { anyDue } from './reads.ts';
import { Records, won } from './records.ts';
import { taken } from './spans.ts';

type Needs = Pick<Context, 'poller' | 'report' | 'retention' | 'runtime' | 'store'>;

const BATCH = 1000;
/** Leaves the store to traffic between batches. */
const PAUSE_MS = 5;

/** Deletes the ledger rows whose time is over, and these records once they fall due, in small batches. */
export function startPruning(context: Needs, expiring: readonly Records<unknown>[]): { stop(): Promise<void> } {
  const { store, runtime, poller } = context;
  const sets: RowSet[] = [{ table: 'ledger', namespace: '' }, ...expiring];
  const jobs = sets.map((set) => {
    const batch = (): Promise<number> => (set instanceof Records ? deleteDue(context, set) : foldLedger(context));
    const job: Job = new Job(context, async () => (await batch()) === BATCH && job.wakeIn(PAUSE_MS));
    poller.on({ when: 'due', rows: set, call: job.wake });
    return job;
  });
  let stopping = false;
  // A process that ends before its first poll does its share too: a batch of each kind.
  const firstShare = anyDue(store, sets, runtime.now())
    .then((due) => Promise.all(jobs.map((job, index) => due[index] && job.drain())))
    .catch((error) => stopping || context.report(error));
  return {
    async stop() {
      stopping = true;
      await firstShare;
      await Promise.all(jobs.map((job) => job.stop()));
    },
  };
}

/** An id that is forgotten early lets a duplicate through, so a step forward of the clock does not count. */
function prunedUntil({ poller, retention }: Needs): number {
  return poller.clock.unhurried(Math.max(retention.sentMs, retention.idsMs));
}

/**
 * A worker that died just after its commit has not marked its number or removed its held row. Both are done before the id is
 * forgotten, in an earlier write, so that a claim which finds no id is sure to see the number.
 */
async function foldLedger(context: Needs): Promise<number> {
  const { store, runtime } = context;
  // Both writes move this record, so a replica cannot act on rows that another has since forgotten, and whose ids are in use again.
  const turns = new Records<true>(runtime, 'state', namespaces.pruning);
  const first = turns.replace('ledger', await turns.get(store, 'ledger'), true);
  const rows = await store.scan('ledger', { dueBy: prunedUntil(context), limit: BATCH });
  if (rows.length === 0) return 0;
  const folded = store.write({
    records: [first],
    ranges: [...groupBy(rows, ({ namespace }) => namespace)].flatMap(([namespace, group]) => taken(namespace, group)),
    held: rows.map(({ namespace, id }) => ({ op: 'delete', namespace, transaction: id })),
  });
  if (
    !(await won(folded)) ||
    !(await won(store.write({ records: [turns.replace('ledger', first, true)], forget: rows })))
  )
    return 0;
  return rows.length;
}

async function deleteDue(context: Needs, records: Records<unknown>): Promise<number> {
  const { store } = context;
  const due = await records.outlines(store, { dueBy: prunedUntil(context), limit: BATCH });
  if (due.length > 0) await won(store.write({ records: due.map(({ key, version }) => records.delete(key, version)) }));
  return due.length;
}
