import type { Catalogue, Entry, Unit } from './catalogue.ts';
import type { Anomaly, Effect, SentTransaction, Sighting, SubscriptionHistory } from './history.ts';

/** The first effect of each message, in commit order. */
export type Handled = Map<Entry, Effect & { index: number }>;

/** Whatever anyone sees must have been sent there, committed by then, and left as it was. */
export function* checkSightings(
  sent: Catalogue,
  { name: observer, destination }: { name: string; destination: string },
  sightings: readonly Sighting[],
): Generator<Anomaly> {
  for (const { message: subject, digest, at } of sightings) {
    const entry = sent.find(subject);
    if (entry?.message.destination !== destination) {
      yield { kind: 'invented', subject, observer, detail: `it was never sent to ${destination}` };
      continue;
    }
    const { id, outcome, commitAt } = entry.unit.transaction;
    if (outcome === 'aborted') {
      yield { kind: 'aborted-visible', subject, observer, detail: `transaction ${id} was rolled back` };
    }
    if (at !== undefined && commitAt !== undefined && at < commitAt) {
      yield { kind: 'released-early', subject, observer, detail: `seen at ${at}, before the commit at ${commitAt}` };
    }
    const original = entry.message.digest;
    if (digest !== undefined && original !== undefined && digest !== original) {
      yield { kind: 'altered', subject, observer, detail: `sent as ${original}, seen as ${digest}` };
    }
  }
}

/** Each committed message has one effect, made in one commit with the rest of its transaction. */
export function* checkEffects(sent: Catalogue, subscription: SubscriptionHistory): Generator<Anomaly, Handled> {
  const { name: observer, destination, effects } = subscription;
  const handled: Handled = new Map();
  for (const [index, { message, commit }] of effects.entries()) {
    const entry = sent.find(message);
    if (entry?.message.destination !== destination) continue;
    const first = handled.get(entry);
    if (first) yield { kind: 'duplicated', subject: message, observer, detail: `in ${first.commit} and ${commit}` };
    else handled.set(entry, { message, commit, index });
  }
  if (subscription.partial) return handled;

  for (const unit of sent.unitsFor(destination)) {
    const lost = unit.entries.filter((entry) => !handled.has(entry) && sent.owed(entry, observer));
    for (const { message } of lost) {
      yield { kind: 'lost', subject: message.id, observer, detail: `transaction ${unit.transaction.id} committed` };
    }
    const detail = describeTear(unit, handled, lost.length);
    if (detail) yield { kind: 'torn', subject: unit.transaction.id, observer, detail };
  }
  return handled;
}

function describeTear({ entries }: Unit, handled: Handled, lost: number): string | undefined {
  const effects = entries.map((entry) => handled.get(entry)).filter((effect) => effect !== undefined);
  let [previous] = effects;
  if (!previous) return undefined;
  if (lost > 0) return `${effects.length} of its ${entries.length} messages were handled`;
  for (const effect of effects) {
    if (effect.commit !== previous.commit) return `it was split between ${previous.commit} and ${effect.commit}`;
    if (effect.index < previous.index) return `${effect.message} was handled before ${previous.message}`;
    previous = effect;
  }
  return undefined;
}

/** The sender's state and its messages share one fate. `lost` holds the transactions that are missing an effect. */
export function* checkState(
  sent: Catalogue,
  transaction: SentTransaction,
  lost: ReadonlySet<SentTransaction>,
): Generator<Anomaly> {
  const { id: subject, outcome, stateCommitted } = transaction;
  const seen = sent.wasSeen(transaction);
  if (stateCommitted === true && (outcome === 'aborted' || (!seen && lost.has(transaction)))) {
    yield { kind: 'state-without-messages', subject, detail: `its state is stored, and its outcome was ${outcome}` };
  }
  if (stateCommitted === false && (outcome === 'committed' || (outcome === 'unknown' && seen))) {
    yield { kind: 'messages-without-state', subject, detail: `its state is missing, and its outcome was ${outcome}` };
  }
}
