import type { History, SentMessage, SentTransaction } from './history.ts';

/** The messages that one transaction sent to one destination, which must be handled together. */
export interface Unit {
  readonly transaction: SentTransaction;
  readonly entries: Entry[];
}

export interface Entry {
  readonly message: SentMessage;
  readonly unit: Unit;
  readonly position: number;
}

/** What was sent, indexed so that every check takes one pass. */
export class Catalogue {
  readonly #entries = new Map<string, Entry>();
  readonly #units = new Map<string, Unit[]>();
  readonly #seen = new Set<SentTransaction>();
  readonly #excused = new Map<string | undefined, Set<string>>();

  constructor(history: History) {
    for (const transaction of history.transactions ?? []) this.#add(transaction);
    for (const { message, subscription } of history.excuses ?? []) {
      obtain(this.#excused, subscription, () => new Set()).add(message);
    }
    for (const { effects } of history.subscriptions ?? []) for (const { message } of effects) this.#see(message);
    for (const { seen } of history.plainConsumers ?? []) for (const { message } of seen) this.#see(message);
    for (const { firings } of history.triggers ?? []) for (const message of firings) this.#see(message);
  }

  find(message: string): Entry | undefined {
    return this.#entries.get(message);
  }

  unitsFor(destination: string): readonly Unit[] {
    return this.#units.get(destination) ?? [];
  }

  wasSeen(transaction: SentTransaction): boolean {
    return this.#seen.has(transaction);
  }

  committed(transaction: SentTransaction): boolean {
    if (transaction.outcome !== 'unknown') return transaction.outcome === 'committed';
    return transaction.stateCommitted ?? this.wasSeen(transaction);
  }

  /** Whether this subscription or trigger has to act on the message. */
  owed({ message, unit }: Entry, observer: string): boolean {
    const excused = this.#excused.get(undefined)?.has(message.id) || this.#excused.get(observer)?.has(message.id);
    return !excused && this.committed(unit.transaction);
  }

  #add(transaction: SentTransaction): void {
    const units = new Map<string, Unit>();
    for (const message of transaction.messages) {
      if (this.#entries.has(message.id))
        throw new Error(`The history sends "${message.id}" twice. Ids must be unique.`);
      const unit = obtain(units, message.destination, () => ({ transaction, entries: [] }));
      const entry = { message, unit, position: unit.entries.length };
      unit.entries.push(entry);
      this.#entries.set(message.id, entry);
    }
    for (const [destination, unit] of units) obtain(this.#units, destination, () => []).push(unit);
  }

  #see(message: string): void {
    const entry = this.find(message);
    if (entry) this.#seen.add(entry.unit.transaction);
  }
}

export function obtain<K, V>(map: Map<K, V>, key: K, create: () => NoInfer<V>): V {
  let value = map.get(key);
  if (value === undefined) {
    value = create();
    map.set(key, value);
  }
  return value;
}
