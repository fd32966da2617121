import type { Context } from '../environment/context.ts';
import type { Destination } from '../environment/destinations.ts';
import type { TransactionEvent } from '../environment/events.ts';
import type { Reason } from '../model/reasons.ts';
import type { Letter, Predecessor, Seal } from '../model/wire/slice.ts';
import type { Delivery } from '../ports/broker.ts';
import { timeOf } from '../ports/runtime.ts';
import type { IsolationLevel } from '../ports/store.ts';
import type { HeldRow } from '../ports/store-held.ts';
import type { Outbox } from '../send/scope.ts';
import type { Notes } from '../storage/held-row.ts';
import type { Call } from './call.ts';

/** What a subscription does with whole transactions, inside the store's transaction. */
export interface Processor {
  /** It runs none of the user's code, and those who have sessions may be waiting for it. */
  readonly brief?: true;
  run(works: readonly Work[], call: Call): Promise<void>;
  /** Ids to claim beside a transaction's own, so that no two workers have the same one open. */
  locks?(work: Work): string[];
  /** Whether it answers expired transactions itself. */
  readonly takesExpired?: boolean;
}

/** A subscription's settings, with the defaults filled in. */
export interface Plan {
  readonly destination: Destination;
  readonly group: string | undefined;
  readonly scope: string;
  readonly processor: Processor;
  readonly types: ReadonlySet<string> | undefined;
  readonly concurrency: number;
  /** 0 for one transaction a call. */
  readonly batchSize: number;
  readonly maxAttempts: number;
  readonly backoffMs: number | ((attempt: number) => number);
  readonly timeoutMs: number;
  readonly outageMs: number;
  readonly isolation: IsolationLevel | undefined;
  readonly maxPrefetch: number | undefined;
  readonly partial: boolean;
  /**
   * `keys` is the usual order. `arrival` also keeps unnumbered transactions as they came, and `serial` also keeps each
   * sender's in number order. Both need a single consumer.
   */
  readonly order: 'keys' | 'arrival' | 'serial';
  /** Where deliveries come from: txwire's own consumers, the app's, or nowhere but held rows. */
  readonly source: 'broker' | 'app' | 'store';
}

/** What the parts of one subscription share. */
export interface Site {
  readonly context: Context;
  readonly outbox: Outbox;
  readonly plan: Plan;
  /** Since when it has seen all of the traffic, once that is recorded. */
  since: number | undefined;
  /** It may know a message by its own id and not by its transaction's, as after it was `partial`. */
  claimsEveryId: boolean;
}

/** Acknowledges a delivery once every slice in it is handled or held. */
export class Receipt {
  readonly path: string;
  readonly delivery: Delivery;
  readonly #onAck: (() => void) | undefined;
  #pending = 1;

  constructor(path: string, delivery: Delivery, onAck?: () => void) {
    this.path = path;
    this.delivery = delivery;
    this.#onAck = onAck;
  }

  /** One more `settle` is needed. */
  share(): this {
    this.#pending++;
    return this;
  }

  settle(): void {
    if (--this.#pending > 0) return;
    this.delivery.ack();
    this.#onAck?.();
  }
}

export interface Placed {
  readonly letter: Letter;
  readonly position: number;
}

/** The most bytes of held messages that are read in one go, unless a single message has more. */
export const LOAD_BYTES = 8 * 1024 * 1024;

/** A whole transaction that this process means to handle. */
export class Work {
  readonly id: string;
  readonly sender: string;
  readonly seal: Seal;
  readonly notes: Notes;
  /** On the monotonic clock. */
  readonly arrivedAt: number;
  /** Known where txwire made its id. */
  readonly sentAt: number | undefined;
  readonly receipts: Receipt[] = [];
  /** Left out where they are too many for memory, and are read from the store as they are handled. */
  letters: readonly Placed[] | undefined;
  /** Its held row, which this process has leased. */
  row: HeldRow | undefined;
  /** The predecessors that may still be undone. */
  after: Predecessor[] = [];
  /** For one with no `letters`: the ids that its messages have of their own. */
  ownIds: string[] | undefined;
  /** It runs by itself, because a batch that it was in failed. */
  alone = false;
  /** A process died while its handler was running. */
  suspect = false;
  /** Its start is recorded in its held row. */
  watched = false;
  /** Whether its messages are in memory, will be read for each attempt, or are read a page at a time during it. */
  load: 'done' | 'later' | 'paged' = 'done';
  /** Its messages have been read from the store at least once. */
  wasRead = false;
  /** How often in a row the store has refused it because of concurrent transactions. */
  races = 0;

  /** The rest belongs to the scheduler. */
  state: 'blocked' | 'next' | 'ready' | 'taken' | 'committed' | 'gone' = 'taken';
  waitingFor: Set<Work> | undefined;
  followers: Set<Work> | undefined;

  constructor(id: string, sender: string, seal: Seal, notes: Notes, arrivedAt: number) {
    this.id = id;
    this.sentAt = timeOf(id);
    this.sender = sender;
    this.seal = seal;
    this.notes = notes;
    this.arrivedAt = arrivedAt;
  }

  get discarded(): boolean {
    return this.row?.reason === 'discarded';
  }

  /** The type of its first message, as far as that is known. */
  get type(): string {
    return this.letters?.[0]?.letter.type ?? this.notes.type ?? '';
  }

  get bytesToLoad(): number {
    if (this.load === 'done' || !this.row) return 0;
    return this.load === 'paged' ? Math.min(this.row.bytes, LOAD_BYTES) : this.row.bytes;
  }

  get needsPreparing(): boolean {
    return this.watched || this.load !== 'done';
  }

  overrules(reason: Reason): boolean {
    return this.notes.overruled?.includes(reason) ?? false;
  }

  isExpired(now: number): boolean {
    return this.seal.expiresAt !== undefined && this.seal.expiresAt <= now && !this.overrules('expired');
  }

  acknowledge(): void {
    for (const receipt of this.receipts.splice(0)) receipt.settle();
  }
}

/** Why, and for how long, a transaction is to be held. */
export interface Outcome {
  readonly reason: Reason;
  readonly error?: string | undefined;
  /** Left out, it waits for its blocker or for an operator. */
  readonly waitMs?: number | undefined;
  readonly blocker?: Predecessor | undefined;
  /** The claim committed without all of the handler's work, and must be taken back. */
  readonly unclaim?: readonly string[] | undefined;
}

/** Thrown to roll back and hold the transaction without spending an attempt. */
export class Hold extends Error {
  readonly outcome: Outcome;

  constructor(outcome: Outcome) {
    super(outcome.error);
    this.outcome = outcome;
  }
}

/** Thrown to roll back, take a step outside any transaction, and then run again without spending an attempt. */
export class Detour extends Error {
  readonly step: () => Promise<void>;

  constructor(step: () => Promise<void>) {
    super();
    this.step = step;
  }
}

export function eventOf({ plan }: Site, { id, sender }: { id: string; sender: string }): TransactionEvent {
  return { destination: plan.destination.name, group: plan.group, sender: sender || undefined, transaction: id };
}

export function countDuplicate(site: Site, of: { id: string; sender: string }, messages: number): void {
  site.context.counters.of(site.plan.destination.name).duplicates += messages;
  site.context.events.emit('duplicate', eventOf(site, of));
}
