import { messageId } from '../../model/wire/fragment.ts';
import type { LedgerEntry, Span } from '../../ports/store-rows.ts';
import type { Claim, ClaimResult } from '../../ports/store-writes.ts';
import type { Notes } from '../../storage/held-row.ts';
import { covers } from '../../storage/spans.ts';
import type { SubscriptionContext } from '../context.ts';
import type { Transaction } from '../transaction.ts';

type Needs = Pick<SubscriptionContext, 'registration' | 'retention' | 'runtime' | 'subscription'>;

/** Why a claimed transaction does not start. */
export type Refused =
  /** The ledger has its id. Its number may not be marked yet. */
  | 'duplicate'
  /** Its number is taken, or its id is held, so another copy is the one that counts. */
  | 'copy'
  /** Its held row has changed hands, or the broker has taken its delivery back. */
  | 'stale'
  /** A predecessor is not in the ledger, or its siblings have yet to be gathered. */
  | 'gap'
  | 'expired'
  | 'maybe-duplicate';

/** The id by which a message is deduplicated, if its transaction's id does not cover it. */
export function ownId(
  context: Needs,
  transaction: Transaction,
  id: string | undefined,
  position: number,
): string | undefined {
  const own =
    id ??
    (context.registration.claimsEveryId
      ? messageId(transaction.id, position, transaction.commitRecord.count)
      : undefined);
  return own === transaction.id ? undefined : own;
}

/** For a message with no id: says that a redelivery with its content was handled. */
const redeliveryMark = ({ content }: Notes): string | undefined => content && `redelivered ${content}`;

const NONE: ReadonlySet<string> = new Set();

/** Claims transactions in the ledger, with their numbers, and says which may start. */
export class Gate {
  readonly claim: Claim;
  readonly #context: Needs;
  readonly #now: number;
  readonly #entries = new Map<string, LedgerEntry>();
  /** Message ids that an earlier message of this claim has used. */
  #used: Set<string> | undefined;
  #existing = NONE;
  #done = NONE;
  #versions: ClaimResult['versions'] = [];

  constructor(context: Needs, transactions: readonly Transaction[]) {
    this.#context = context;
    this.#now = context.runtime.now();
    const spans = new Map<string, { stream: string; from: number; to: number }>();
    const held: string[] = [];
    for (const transaction of transactions) {
      const { stream, number } = transaction.commitRecord;
      this.#enter(transaction);
      if (transaction.companions) {
        for (const companion of transaction.companions) this.#enter(companion);
        held.push(...transaction.companions.map(({ id }) => id));
      }
      if (transaction.row || !stream || number === undefined) held.push(transaction.id);
      else {
        const span = spans.get(stream);
        if (!span) spans.set(stream, { stream, from: number, to: number });
        else if (number > span.to) span.to = number;
        else if (number < span.from) span.from = number;
      }
    }
    const probes = new Set<string>();
    const probe = (id: string | undefined): unknown => id !== undefined && !this.#entries.has(id) && probes.add(id);
    for (const { after, notes, row } of transactions) {
      for (const { id } of after) probe(id);
      probe(notes.parent);
      if (row) probe(redeliveryMark(notes));
    }
    this.claim = {
      namespace: context.subscription.namespace,
      entries: [...this.#entries.values()],
      probes: [...probes],
      spans: [...spans.values()],
      held,
    };
  }

  /** Returns those that may start, and passes each of the others to `refuse`. */
  admit(
    claimed: readonly Transaction[],
    { existing, found, taken, versions }: ClaimResult,
    refuse: (transaction: Transaction, verdict: Refused) => void,
  ): { transactions: Transaction[]; mayCommit: boolean } {
    if (existing.length > 0) this.#existing = new Set(existing);
    if (existing.length + found.length > 0) this.#done = new Set([...found, ...existing]);
    this.#versions = versions;
    const held = new Map(versions.map(({ transaction, version }) => [transaction, version]));
    const starting = new Set<string>();
    const chained = claimed.length > 1 && claimed.some(({ after }) => after.length > 0);
    let mayCommit = true;
    const transactions = claimed.filter((transaction) => {
      const verdict = this.#verdict(transaction, taken, held, starting);
      if (verdict === 'start') return !chained || starting.add(transaction.id);
      refuse(transaction, verdict);
      // The claim has inserted the id of one that is not done, so the others must be claimed again without it.
      mayCommit &&= this.#existing.has(transaction.id) && !transaction.companions?.length;
      return false;
    });
    return { transactions, mayCommit: mayCommit && transactions.length > 0 };
  }

  /** Their companions that have held rows. */
  heldCompanions(transactions: readonly Transaction[]): Transaction[] {
    if (this.#versions.length === 0) return [];
    const held = new Set(this.#versions.map(({ transaction }) => transaction));
    return transactions.flatMap(({ companions = [] }) => companions).filter(({ id }) => held.has(id));
  }

  /** The ids that were not in the ledger before this claim. */
  insertedIds(): string[] {
    return [...this.#entries.keys()].filter((id) => !this.#existing.has(id));
  }

  /** Whether it is one message of a transaction that was handled whole, before the subscription became partial. */
  coveredByParent({ notes }: Transaction): boolean {
    return notes.parent !== undefined && this.#done.has(notes.parent);
  }

  /** Whether the ledger had that id before this claim. */
  wasDone(id: string): boolean {
    return this.#existing.has(id);
  }

  /** Whether this is the first message with that id. */
  isFirst(id: string): boolean {
    this.#used ??= new Set();
    return !this.#existing.has(id) && !this.#used.has(id) && Boolean(this.#used.add(id));
  }

  #verdict(
    transaction: Transaction,
    taken: readonly Span[],
    versions: ReadonlyMap<string, string>,
    starting: ReadonlySet<string>,
  ): Refused | 'start' {
    const { id, row, notes } = transaction;
    const done = this.#done;
    // The broker will deliver it again, and with no id there would be no telling that copy from a new message.
    if (notes.content && !row && transaction.receipts[0]?.delivery.revoked) return 'stale';
    if (row && versions.get(id) !== row.version) return 'stale';
    if (!row && covers(taken, transaction.commitRecord)) return 'copy';
    if (this.#existing.has(id)) return 'duplicate';
    if (!row && versions.has(id)) return 'copy';
    const expired =
      !transaction.discarded &&
      transaction.isExpired(this.#now) &&
      !this.#context.subscription.processor.takesExpired?.(transaction);
    // Expiry releases the key at once, so it cannot count on a predecessor that has only started in this same batch.
    if (transaction.after.some(({ id: before = '' }) => !done.has(before) && (expired || !starting.has(before))))
      return 'gap';
    if (transaction.mustGather) return 'gap';
    if (transaction.discarded) return 'start';
    if (expired) return 'expired';
    // A message with no id is held, and never dropped, if it may be a repeat. That includes one whose process died between
    // holding it and acknowledging it, if its redelivery has been handled since.
    const overtaken =
      row && notes.content && (done.has(redeliveryMark(notes) ?? '') || this.#entries.has(redeliveryMark(notes) ?? ''));
    const repeated = notes.redelivered ? notes.content && !this.isFirst(notes.content) : overtaken;
    return repeated && !transaction.overrules('maybe-duplicate') ? 'maybe-duplicate' : 'start';
  }

  #enter(transaction: Transaction): void {
    const { retention } = this.#context;
    const { id, commitRecord, messages, ownIds, notes } = transaction;
    const { stream, number, expiresAt = 0 } = commitRecord;
    // Whole seconds make equal index entries, which a store can keep as one.
    const until = (keepMs: number): number => Math.ceil(Math.max(this.#now + keepMs, expiresAt) / 1000) * 1000;
    const add = (extra: string | undefined): void => {
      if (extra !== undefined && !this.#entries.has(extra))
        this.#entries.set(extra, { id: extra, keepUntil: until(retention.idsMs) });
    };
    // A number is remembered for ever in the ranges. An id that a producer chose has only the ledger.
    const chosen = !stream || transaction.sentAt === undefined || messages?.[0]?.message.meta?.origin === '';
    this.#entries.set(id, { id, stream, number, keepUntil: until(chosen ? retention.idsMs : retention.sentMs) });
    if (messages)
      for (const { message, position } of messages) add(ownId(this.#context, transaction, message.id, position));
    ownIds?.forEach(add);
    notes.ownIds?.forEach(add);
    add(notes.content);
    if (notes.redelivered) add(redeliveryMark(notes));
    this.#context.subscription.processor.locks?.(transaction).forEach(add);
  }
}
