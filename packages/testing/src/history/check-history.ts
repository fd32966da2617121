import { Catalogue, obtain } from './catalogue.ts';
import { checkEffects, checkSightings, checkState } from './delivery.ts';
import { checkLeases, checkRequests, checkTrigger } from './features.ts';
import type { Anomaly, History, SentTransaction } from './history.ts';
import { checkAgreement, checkOrder, type Sequences } from './order.ts';

/**
 * Lists every way in which a finished run broke a promise: an empty list means none. The time taken grows in step with
 * the history. Throws if the history contradicts itself, for example by giving two messages one id.
 */
export function checkHistory(history: History): Anomaly[] {
  const sent = new Catalogue(history);
  const anomalies = [...checkSubscriptions(sent, history)];

  const lost = new Set<SentTransaction>();
  for (const { kind, subject } of anomalies) {
    const entry = kind === 'lost' && sent.find(subject);
    if (entry) lost.add(entry.unit.transaction);
  }
  return anomalies.concat(
    (history.transactions ?? []).flatMap((transaction) => [...checkState(sent, transaction, lost)]),
    (history.plainConsumers ?? []).flatMap((consumer) => [...checkSightings(sent, consumer, consumer.seen)]),
    (history.triggers ?? []).flatMap((trigger) => [...checkTrigger(sent, trigger)]),
    [...checkRequests(history), ...checkLeases(history.leasedWrites ?? [])],
    (history.stuck ?? []).map((subject) => ({ kind: 'stuck', subject, detail: 'unfinished after the faults stopped' })),
  );
}

function* checkSubscriptions(sent: Catalogue, { subscriptions = [] }: History): Generator<Anomaly> {
  const byDestination = new Map<string, Sequences[]>();
  for (const subscription of subscriptions) {
    yield* checkSightings(sent, subscription, subscription.effects);
    const handled = yield* checkEffects(sent, subscription);
    if (subscription.partial) continue;
    const sequences = yield* checkOrder(sent, subscription, handled);
    const peers = obtain(byDestination, subscription.destination, () => []);
    for (const peer of peers) yield* checkAgreement(peer, sequences);
    peers.push(sequences);
  }
}

/** The count and first few examples of each kind, a line each, for a report or an assertion's message. */
export function describeAnomalies(anomalies: readonly Anomaly[], examples = 3): string {
  const byKind = new Map<string, Anomaly[]>();
  for (const anomaly of anomalies) obtain(byKind, anomaly.kind, () => []).push(anomaly);
  const example = ({ subject, observer, detail }: Anomaly) =>
    `  ${subject}${observer ? ` in ${observer}` : ''}: ${detail}`;
  return [...byKind]
    .flatMap(([kind, found]) => [`${kind}: ${found.length}`, ...found.slice(0, examples).map(example)])
    .join('\n');
}
