import type { OutboxRow } from '../ports/store-rows.ts';
import { ensure } from '../support/collections.ts';
import { headKey, type OutboxTransaction, type SentTransaction, transactionsIn } from './sent.ts';

/** One transaction of a round. */
export interface Item {
  readonly destination: string;
  readonly drafted: OutboxTransaction;
  /** The same as it will be kept. Numbering fills it in. */
  readonly sent: SentTransaction;
  readonly keys: readonly string[];
  /** For each key, the name of the head that covers all types. */
  readonly headKeys: readonly string[];
  readonly length: number;
  /** If it has siblings: those and itself. */
  readonly family: readonly Item[] | undefined;
}

/** Transactions of one round that get consecutive numbers in one stream. */
export interface Run {
  readonly destination: string;
  /** The type that routes them, where one does. */
  readonly type: string | undefined;
  /** It is published after its destination's runs of a lower rank. */
  readonly rank: number;
  /** While replicas' settings differ, a run is exclusive if any of its transactions is. */
  exclusive: boolean;
  /** Its stream is of one type, or of none. Not so if a replica that lacked the route left any of its transactions unsplit. */
  typed: boolean;
  readonly items: Item[];
}

export const streamIdOf = (destination: string, type: string | undefined): string =>
  type === undefined ? destination : `${destination} ${type}`;

/** The transactions in these rows, in order. */
export function itemsIn(rows: readonly OutboxRow[]): Item[] {
  const items: Item[] = [];
  for (const { destination, payload } of rows) {
    const transactions = transactionsIn(payload);
    const length = payload.length / transactions.length;
    let siblings: Item[] = [];
    for (const drafted of transactions) {
      const { id, count, from, letters, expiresAt, chunks, ahead, derivedIds } = drafted;
      const sent = { id, stream: undefined, number: 0, count, from, letters, expiresAt, chunks, ahead, derivedIds };
      if (siblings.length === siblings[0]?.drafted.family?.size) siblings = [];
      const family = drafted.family || siblings.length > 0 ? siblings : undefined;
      const keys = keysOf(drafted);
      const headKeys = keys.length > 0 ? keys.map((key) => headKey(undefined, key)) : keys;
      const item = { destination, drafted, sent, keys, headKeys, length, family };
      family?.push(item);
      items.push(item);
    }
  }
  return items;
}

/**
 * Sorts a round's transactions by stream, in the order for publishing. Where each type is a stream, a plain consumer may
 * get several, so a transaction starts a new run if joining its stream's would take it past an earlier one of its key.
 */
export function runsOf(items: readonly Item[], byType: (destination: string) => boolean): Run[] {
  const runs: Run[] = [];
  const open = new Map<string, Run>();
  const latest = new Map<string, Map<string, Run>>();
  for (const item of items) {
    const { destination, drafted, family } = item;
    const type = drafted.lane;
    const byKey = byType(destination) ? ensure(latest, destination, () => new Map<string, Run>()) : undefined;
    // The first of woven siblings is published with the messages of them all.
    const keys = byKey && family?.[0]?.drafted.family?.woven ? family.flatMap((sibling) => sibling.keys) : item.keys;
    const rank = byKey ? lowestRank(byKey, keys, type) : 0;
    let run = open.get(streamIdOf(destination, type));
    if (!run || run.rank < rank) {
      run = { destination, type, rank, exclusive: false, typed: type !== undefined || byKey !== undefined, items: [] };
      runs.push(run);
      open.set(streamIdOf(destination, type), run);
    }
    if (byKey) for (const key of keys) byKey.set(key, run);
    run.exclusive ||= drafted.exclusive === true;
    run.typed &&= type !== undefined || drafted.letters.every((message) => message.type === undefined);
    run.items.push(item);
  }
  return runs.sort((a, b) => a.rank - b.rank);
}

function lowestRank(latest: ReadonlyMap<string, Run>, keys: readonly string[], type: string | undefined): number {
  let rank = 0;
  for (const key of keys) {
    const run = latest.get(key);
    if (run && run.type !== type) rank = Math.max(rank, run.rank + 1);
  }
  return rank;
}

const NO_KEYS: readonly string[] = [];

function keysOf({ keys: spilled, letters }: OutboxTransaction): readonly string[] {
  if (!spilled && letters.every(({ key }) => key === undefined)) return NO_KEYS;
  const keys = new Set(spilled);
  for (const { key } of letters) if (key !== undefined) keys.add(key);
  return [...keys];
}
