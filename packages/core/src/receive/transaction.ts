import type { Reason } from '../model/reasons.ts';
import type { CommitRecord, Predecessor, StoredMessage } from '../model/wire/fragment.ts';
import { timeOf } from '../ports/runtime.ts';
import type { HeldRow } from '../ports/store-rows.ts';
import { commitRecordIn, type Notes } from '../storage/held-row.ts';
import { sum } from '../support/collections.ts';
import type { Receipt } from './receipt.ts';

export interface Positioned {
  readonly message: StoredMessage;
  readonly position: number;
}

/** The most bytes of held messages that are read in one go, unless a single message has more. */
export const LOAD_BYTES = 8 * 1024 * 1024;

/** A whole transaction that this process means to handle. The scheduler knows how far along it is. */
export class Transaction {
  readonly id: string;
  readonly sender: string;
  readonly commitRecord: CommitRecord;
  /** What goes into its held row, if it comes to that. */
  readonly notes: Notes;
  /** On the monotonic clock. */
  readonly arrivedAt: number;
  /** Known where txwire made its id. */
  readonly sentAt: number | undefined;
  /** The deliveries that wait for it to be handled or held. */
  receipts: Receipt[] = [];

  // Only `Order` changes these.
  /** The predecessors that may still be undone. */
  after: Predecessor[] = [];
  /** The later siblings that are handled with it, once those have been gathered. */
  companions: readonly Transaction[] | undefined;

  // Only `Runner` changes these.
  /** Its held row, which this process has leased. */
  row: HeldRow | undefined;
  /** A process died while its handler was running. */
  suspect = false;
  /** It was in hand when a process died, so the start of its next attempt is recorded in its held row. */
  watched = false;

  // Only `Loader` changes these, or for a companion, `gatherSiblings` as it makes it.
  /** Left out while they are not in memory. */
  messages: readonly Positioned[] | undefined;
  /** For one with no `messages`: the ids that they have of their own. */
  ownIds: string[] | undefined;
  /** Whether its messages are in memory, will be read for each attempt, or are read a page at a time during it. */
  load: 'done' | 'later' | 'paged' = 'done';
  /** Its messages have been read from the store at least once. */
  wasRead = false;

  // Only `Outcomes` changes these.
  /** It runs by itself, because a batch that it was in failed. */
  alone = false;
  /** How often in a row the store has refused it because of concurrent transactions. */
  races = 0;

  constructor(
    id: string,
    sender: string,
    commitRecord: CommitRecord,
    notes: Notes,
    arrivedAt: number,
    messages?: readonly Positioned[],
  ) {
    this.id = id;
    this.sentAt = timeOf(id);
    this.sender = sender;
    this.commitRecord = commitRecord;
    this.notes = notes;
    this.arrivedAt = arrivedAt;
    this.messages = messages;
  }

  static inRow(row: HeldRow, notes: Notes, arrivedAt: number): Transaction {
    const commitRecord = commitRecordIn(row) ?? {
      count: row.parts,
      stream: row.stream ?? undefined,
      number: row.number ?? undefined,
    };
    const transaction = new Transaction(row.transaction, row.sender, commitRecord, notes, arrivedAt);
    transaction.row = row;
    return transaction;
  }

  /** How many messages it has, with its companions'. */
  get count(): number {
    const { companions, commitRecord } = this;
    return companions ? commitRecord.count + sum(companions, ({ count }) => count) : commitRecord.count;
  }

  /** It has later siblings, and has not yet looked for them. */
  get mustGather(): boolean {
    const { siblings } = this.commitRecord;
    return siblings !== undefined && !this.companions && siblings.at(-1)?.id !== this.id;
  }

  /** An earlier sibling is to handle it. */
  get isCarried(): boolean {
    return this.after[0]?.kind === 'earlier';
  }

  get discarded(): boolean {
    return this.row?.reason === 'discarded';
  }

  /** The type of its first message, as far as that is known. */
  get type(): string {
    return this.messages?.[0]?.message.type ?? this.notes.type ?? '';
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
    return (
      this.commitRecord.expiresAt !== undefined && this.commitRecord.expiresAt <= now && !this.overrules('expired')
    );
  }

  acknowledge(): void {
    const { receipts } = this;
    this.receipts = [];
    for (const receipt of receipts) receipt.settle();
  }
}

/** Why, and for how long, a transaction is to be held. */
export interface Outcome {
  readonly reason: Reason;
  readonly error?: string | undefined;
  /** Left out, it waits for its blocker or for an operator. */
  readonly waitMs?: number | undefined;
  readonly blocker?: Predecessor | undefined;
  /** The label of the replicas that take its type. They find it before its wait is over. */
  readonly taker?: string | undefined;
  /** To add to its own. */
  readonly notes?: Notes | undefined;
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
