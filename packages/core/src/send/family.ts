import type { Destination } from '../environment/destinations.ts';
import { LIMITS } from '../model/limits.ts';
import type { StoredMessage } from '../model/wire/fragment.ts';
import type { Ahead } from './hooks.ts';
import type { OutboxTransaction } from './sent.ts';

/** The messages for one stream: what a receiver gets as one transaction. */
export interface DraftTransaction {
  readonly id: string;
  /** The type that routes it, where one does. */
  readonly type: string | undefined;
  readonly ahead: Ahead | undefined;
  messages: StoredMessage[];
  weight: number;
  count: number;
  ownIds?: true;
  /** Its earlier messages, which have left memory for the store, and the length of its bodies that are kept apart. */
  spilled?: { id: string; count: number; keys: Set<string>; length?: number };
}

/** What one commit sends to one destination: a single transaction, or siblings where a route splits it by type. */
export class Family {
  readonly destination: Destination;
  readonly members = new Map<string | undefined, DraftTransaction>();
  count = 0;
  #expiresAt: number | undefined;
  /** For each key, the sibling that had it last. */
  #lastOfKey: Map<string, DraftTransaction> | undefined;
  #woven = false;

  constructor(destination: Destination) {
    this.destination = destination;
  }

  add(member: DraftTransaction, message: StoredMessage, weight: number, expiresAt: number | undefined): void {
    member.messages.push(message);
    member.weight += weight;
    if (++member.count !== ++this.count) message.place = this.count;
    if (message.id) member.ownIds = true;
    if (expiresAt) this.#expiresAt = Math.min(expiresAt, this.#expiresAt ?? expiresAt);
    if (message.key !== undefined && this.destination.byType && !this.#woven) this.#noteKey(message.key, member);
  }

  /** The outbox keeps them in one row, so that no other transaction can come between siblings. */
  finish(newId: () => string): OutboxTransaction[] {
    const members = [...this.members.values()];
    const [first] = members as [DraftTransaction];
    const together = members.length > 1 && members.length <= LIMITS.types;
    // Only txwire reads an exclusive destination, and it restores the order by itself.
    const woven = (together && this.#woven && !this.destination.exclusive) || undefined;
    // The first publishes them all, so it must count as large if any is.
    if (woven && members.some(({ spilled }) => spilled)) first.spilled ??= { id: newId(), count: 0, keys: new Set() };
    return members.map((member) => {
      const { id, type, ahead, messages, count, ownIds, spilled } = member;
      const exclusive = this.destination.exclusive || undefined;
      const transaction: OutboxTransaction = {
        id,
        count,
        letters: messages,
        expiresAt: this.#expiresAt,
        lane: type,
        exclusive,
        ahead: ahead?.stop(),
      };
      if (together && member === first) transaction.family = { size: members.length, woven };
      if (!spilled) return transaction;
      const { keys, ...chunks } = spilled;
      const derivedIds = (chunks.count > 0 && !ownIds) || undefined;
      return { ...transaction, from: count - messages.length + 1, chunks, keys: [...keys], derivedIds };
    });
  }

  /** Siblings are published one after another, unless that would take a key's message past an earlier one. */
  #noteKey(key: string, member: DraftTransaction): void {
    this.#lastOfKey ??= new Map();
    const last = this.#lastOfKey.get(key) ?? member;
    this.#lastOfKey.set(key, member);
    if (last !== member)
      this.#woven = [...this.members.values()].find((each) => each === last || each === member) === member;
  }
}
