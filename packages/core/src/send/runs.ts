import type { OutboxRow } from '../ports/store-rows.ts';
import { ensure } from '../support/collections.ts';
import { headKey, type OutboxTransaction, transactionsIn } from './sent.ts';

/** Transactions of one round that get consecutive numbers in one stream. */
export interface Run {
  readonly destination: string;
  readonly lane: string | undefined;
  /** It is published after its destination's runs of a lower rank. */
  readonly rank: number;
  /** While replicas' settings differ, a run is exclusive if any of its transactions is. */
  exclusive: boolean;
  readonly items: {
    readonly transaction: OutboxTransaction;
    readonly keys: readonly string[];
    readonly length: number;
  }[];
}

export const streamIdOf = (destination: string, type: string | undefined): string =>
  type === undefined ? destination : `${destination} ${type}`;

/**
 * Sorts a round's transactions by stream, in the order for publishing. Where each type is a stream, a plain consumer may
 * get several, so a transaction starts a new run if joining its stream's would take it past an earlier one of its key.
 */
export function runsOf(rows: readonly OutboxRow[], byType: (destination: string) => boolean): Run[] {
  const runs: Run[] = [];
  const open = new Map<string, Run>();
  const latest = new Map<string, Map<string, Run>>();
  for (const { destination, payload } of rows) {
    const transactions = transactionsIn(payload);
    const length = payload.length / transactions.length;
    const byKey = byType(destination) ? ensure(latest, destination, () => new Map()) : undefined;
    for (const transaction of transactions) {
      const { lane } = transaction;
      const keys = keysOf(transaction);
      const rank = byKey ? lowestRank(byKey, keys, lane) : 0;
      let run = open.get(streamIdOf(destination, lane));
      if (!run || run.rank < rank) {
        run = { destination, lane, rank, exclusive: false, items: [] };
        runs.push(run);
        open.set(streamIdOf(destination, lane), run);
      }
      if (byKey) for (const key of keys) byKey.set(key, run);
      run.exclusive ||= transaction.exclusive === true;
      run.items.push({ transaction, keys: keys.map((key) => headKey(lane, key)), length });
    }
  }
  return runs.sort((a, b) => a.rank - b.rank);
}

function lowestRank(latest: ReadonlyMap<string, Run>, keys: readonly string[], type: string | undefined): number {
  let rank = 0;
  for (const key of keys) {
    const run = latest.get(key);
    if (run && run.lane !== type) rank = Math.max(rank, run.rank + 1);
  }
  return rank;
}

function keysOf({ keys: spilled, letters }: OutboxTransaction): string[] {
  if (!spilled && letters.every(({ key }) => key === undefined)) return [];
  const keys = new Set(spilled);
  for (const { key } of letters) if (key !== undefined) keys.add(key);
  return [...keys];
}
