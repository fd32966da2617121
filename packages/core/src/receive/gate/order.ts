import type { Fragment, Predecessor, Typed } from '../../model/wire/fragment.ts';
import { committedBy, heldPages, keyLabel } from '../../storage/held-row.ts';
import { ensure } from '../../support/collections.ts';
import type { SubscriptionBasics } from '../context.ts';
import type { Positioned, Transaction } from '../transaction.ts';
import { withType } from '../types/lines.ts';
import { type Blockers, labelOf } from './blockers.ts';

type Needs = Pick<SubscriptionBasics, 'retention' | 'runtime' | 'store' | 'subscription'>;

const MAX_OLD_KEYS = 100_000;
const ROWS_AT_START = 2000;

const NONE: readonly Typed[] = [];

interface OldRow {
  readonly transaction: string;
  readonly committedBy: number;
}

/** A transaction's siblings on one side of it. */
export function siblingsOf(
  { id, commitRecord: { siblings = [] } }: Transaction,
  kind: 'earlier' | 'later',
): Predecessor[] {
  const index = siblings.findIndex((sibling) => sibling.id === id);
  if (index < 0) return [];
  const side = kind === 'earlier' ? siblings.slice(0, index) : siblings.slice(index + 1);
  return side.map(({ stream, number, id, type }) => ({ stream, number, id, type, kind }));
}

/** Works out what each transaction must wait for. */
export class Order {
  readonly #context: Needs;
  /** The last unnumbered transactions to arrive. Two, so that a duplicate in between does not break the chain. */
  #latest: string[] = [];
  /** By sender and key, the newest row that has been held for so long that the sender may forget its key. */
  #oldKeys = new Map<string, OldRow>();
  #refreshedAt = Number.NEGATIVE_INFINITY;

  constructor(context: Needs) {
    this.#context = context;
  }

  /** Takes up where the last consumer left off. */
  async load(): Promise<void> {
    const { store, subscription } = this.#context;
    if (subscription.order !== 'keys') {
      const rows = await store.scan('held', {
        namespace: subscription.namespace,
        reasons: ['waiting', 'retrying', 'failed'],
        limit: 1,
        reverse: true,
      });
      this.#latest = rows.filter(({ stream }) => stream === null).map(({ transaction }) => transaction);
    }
    await this.refresh(ROWS_AT_START);
  }

  get stale(): boolean {
    const { runtime, retention } = this.#context;
    return runtime.elapsed() - this.#refreshedAt >= retention.sentMs / 4;
  }

  /** If it stops at `mostRows`, it stays stale. */
  async refresh(mostRows = Number.POSITIVE_INFINITY): Promise<void> {
    const { store, runtime, retention } = this.#context;
    const now = runtime.now();
    const oldKeys = new Map<string, OldRow>();
    const before = now - retention.sentMs / 2;
    let read = 0;
    for await (const page of heldPages(store, { namespace: this.#context.subscription.namespace }, 200)) {
      const old = page.filter(({ createdAt }) => createdAt < before);
      for (const row of old) {
        const entry = { transaction: row.transaction, committedBy: committedBy(row) };
        if (entry.committedBy < before) for (const key of row.keys) oldKeys.set(`${row.sender} ${key}`, entry);
      }
      read += old.length;
      if (old.length < page.length || read >= mostRows || oldKeys.size >= MAX_OLD_KEYS) break;
    }
    this.#oldKeys = oldKeys;
    if (read < mostRows) this.#refreshedAt = runtime.elapsed();
  }

  /** Where arrival is the order, makes an unnumbered transaction wait for the one before it. */
  chain(fragment: Fragment): void {
    if (
      this.#context.subscription.order === 'keys' ||
      fragment.stream ||
      fragment.count === undefined ||
      fragment.letters[0]?.fault
    )
      return;
    if (this.#latest.includes(fragment.id)) return;
    fragment.after = this.#latest.map((id) => ({ id }));
    this.#latest = [fragment.id, ...this.#latest.slice(0, 1)];
  }

  /** Has it wait for the predecessors that its commit record names. */
  start(transaction: Transaction): void {
    const { id, commitRecord, notes } = transaction;
    const { stream, number, follows } = commitRecord;
    const after: Predecessor[] = [...(commitRecord.after ?? [])];
    if (notes.after) after.push(...notes.after);
    if (commitRecord.across) after.push(...commitRecord.across);
    if (commitRecord.siblings) after.unshift(...siblingsOf(transaction, 'earlier'));
    if (this.#context.subscription.order === 'serial' && stream) {
      if (number && number > 1) after.push({ stream, number: number - 1 });
      if (follows) after.push(follows);
    }
    transaction.after = after.length > 0 ? after.filter((predecessor) => predecessor.id !== id) : after;
  }

  static clear(transaction: Transaction, { isCleared }: Blockers): void {
    transaction.after = transaction.after.filter((predecessor) => !isCleared(predecessor));
  }

  /** Has it run with these siblings, and wait for all that they wait for. */
  static lead(transaction: Transaction, companions: readonly Transaction[]): void {
    const family = new Set(transaction.commitRecord.siblings?.map(({ id }) => id));
    const after = new Map(transaction.after.map((predecessor) => [labelOf(predecessor), predecessor]));
    for (const predecessor of companions.flatMap((companion) => companion.after))
      if (!family.has(predecessor.id ?? '')) ensure(after, labelOf(predecessor), () => predecessor);
    transaction.after = [...after.values()];
    transaction.companions = companions;
  }

  /** Adds the predecessors that these of its messages name, or that their keys have here. */
  addFrom(transaction: Transaction, messages: readonly Positioned[]): void {
    let named: Set<string | undefined> | undefined;
    for (const { message } of messages) {
      if (message.after) transaction.after.push(...message.after.map((each) => withType(each, message.type)));
      // Every message of a key repeats these.
      if (message.across) named ??= new Set(transaction.after.map(({ id }) => id));
      for (const predecessor of message.across ?? NONE)
        if (!named?.has(predecessor.id) && named?.add(predecessor.id)) transaction.after.push(predecessor);
      if (message.key === undefined || this.#oldKeys.size === 0) continue;
      const row = this.#oldKeys.get(`${transaction.sender} ${keyLabel(message.key)}`);
      // Only what was sent long after that row had committed can be sure to follow it, and not to precede it.
      const later = row && (transaction.sentAt ?? 0) > row.committedBy + this.#context.retention.sentMs / 2;
      if (later && transaction.after.at(-1)?.id !== row.transaction) transaction.after.push({ id: row.transaction });
    }
  }
}
