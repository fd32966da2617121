import { type Catalogue, type Entry, obtain } from './catalogue.ts';
import type { Handled } from './delivery.ts';
import type { Anomaly, SentTransaction, SubscriptionHistory } from './history.ts';

/** For each sender's key, the transactions in the order that one subscription handled them. */
export interface Sequences {
  readonly observer: string;
  readonly byKey: ReadonlyMap<string, ReadonlySet<SentTransaction>>;
}

const startOf = ({ order = -Infinity }: SentTransaction): number => (typeof order === 'number' ? order : order[0]);
const endOf = ({ order = Infinity }: SentTransaction): number => (typeof order === 'number' ? order : order[1]);

function keyOf({ message, unit }: Entry): string | undefined {
  return message.key === undefined ? undefined : JSON.stringify([unit.transaction.sender, message.key]);
}

/** Within a key, no transaction is handled before an earlier one, or in its absence. */
export function* checkOrder(
  sent: Catalogue,
  { name: observer, destination }: SubscriptionHistory,
  handled: Handled,
): Generator<Anomaly, Sequences> {
  const byKey = new Map<string, Set<SentTransaction>>();
  const furthest = new Map<string, SentTransaction>();
  function* overtaken(kind: 'reordered' | 'skipped', key: string, transaction: SentTransaction): Generator<Anomaly> {
    const later = furthest.get(key);
    if (later && endOf(transaction) < startOf(later)) {
      yield { kind, subject: transaction.id, observer, detail: `${later.id} overtook it on ${key}` };
    }
  }

  for (const entry of handled.keys()) {
    const key = keyOf(entry);
    if (key === undefined) continue;
    const { transaction } = entry.unit;
    const sequence = obtain(byKey, key, () => new Set());
    // An operator may let a key go on without a message, and then retry it: that one has no place in the order.
    if (sequence.has(transaction) || !sent.owed(entry, observer)) continue;
    sequence.add(transaction);
    yield* overtaken('reordered', key, transaction);
    const ahead = furthest.get(key);
    if (!ahead || startOf(transaction) > startOf(ahead)) furthest.set(key, transaction);
  }

  for (const { entries, transaction } of sent.unitsFor(destination)) {
    const missing = entries.filter((entry) => !handled.has(entry) && sent.owed(entry, observer));
    for (const key of new Set(missing.map(keyOf))) {
      if (key !== undefined) yield* overtaken('skipped', key, transaction);
    }
  }
  return { observer, byKey };
}

/** Concurrent transactions may enter the outbox in either order, but every subscription must see the same one. */
export function* checkAgreement(one: Sequences, other: Sequences): Generator<Anomaly> {
  for (const [key, ours] of one.byKey) {
    const theirs = other.byKey.get(key);
    if (!theirs) continue;
    const shared = [...theirs].filter((transaction) => ours.has(transaction));
    const first = [...ours].filter((transaction) => theirs.has(transaction)).find((each, at) => each !== shared[at]);
    if (first) {
      const detail = `${other.observer} handled it at another place on ${key}`;
      yield { kind: 'order-disagreement', subject: first.id, observer: one.observer, detail };
    }
  }
}
