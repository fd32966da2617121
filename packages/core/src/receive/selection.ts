import type { Context } from '../environment/context.ts';
import { namespaces } from '../model/names.ts';
import { messageId } from '../model/wire/fragment.ts';
import type { Reads } from '../ports/store-reads.ts';
import type { Writes } from '../ports/store-writes.ts';
import { Records } from '../storage/records.ts';
import { interleave } from '../support/collections.ts';
import { verifiedPages } from './boundaries/verify.ts';
import { countDuplicate, type SubscriptionContext } from './context.ts';
import { type Gate, ownId } from './gate/gate.ts';
import { Hold, type Outcome, type Positioned, type Transaction } from './transaction.ts';
import { type Stretch, takes, takesAll } from './types/takers.ts';
import type { Declared } from './types/type-record.ts';

/** How far the commits so far have taken a transaction that is still held. */
export interface Progress {
  /** Its messages before this place are done. */
  readonly from?: number | undefined;
  /** `onFailure` has committed for the failure with this id. */
  readonly gaveUp?: string | undefined;
}

/** Some consecutive messages of a transaction. */
export type Page = readonly Positioned[];

export type PassedOver = 'ignored' | 'discarded';

export const progressOf = ({ runtime }: Context, namespace: string): Records<Progress> =>
  new Records(runtime, 'state', namespaces.progress(namespace));

/** By namespace, a space, and the id of a message or a transaction. */
export const passedOverOf = ({ runtime }: Context): Records<PassedOver> =>
  new Records(runtime, 'requests', namespaces.passedOver);

/** A message's place among those of all its siblings. Unlike its position, it does not depend on which of them came. */
const placeOf = ({ message, position }: Positioned): number => message.place ?? position;

/**
 * Chooses the messages that one attempt's handler gets: those of its transactions and their siblings, less duplicates, types that
 * are not wanted, and what is for another replica. It accounts for the others in the same commit.
 */
export class Selection {
  handled = 0;
  ignored = 0;
  discarded = 0;
  /** Of a transaction that goes in steps, and so runs by itself. */
  progress: Progress = {};
  /** Set if that transaction is to stay held after the commit. */
  remains: Outcome | undefined;
  /** Told of the messages that the handler is given. */
  onChosen: ((messages: readonly Positioned[]) => void) | undefined;
  readonly #context: SubscriptionContext;
  readonly #reads: Reads;
  readonly #gate: Gate;
  #passedOver: Map<string, PassedOver> | undefined;
  #inSteps: { readonly key: string; next: Progress; readonly handledIds: Set<string> } | undefined;

  constructor(context: SubscriptionContext, reads: Reads, gate: Gate) {
    this.#context = context;
    this.#reads = reads;
    this.#gate = gate;
  }

  /** Call this first. It throws `Hold` if a transaction is for another replica. Nearly always there is nothing to wait for. */
  prepare(transactions: readonly Transaction[]): Promise<void> | undefined {
    const { declaration } = this.#context.subscription;
    const allTaken = ({ messages, companions }: Transaction): boolean =>
      !declaration ||
      takesAll(declaration) ||
      ((messages?.every(({ message }) => takes(declaration, message.type)) ?? false) &&
        (companions?.every(allTaken) ?? true));
    const doubtful = transactions.filter((transaction) => transaction.notes.inSteps || !allTaken(transaction));
    const held = this.#gate.heldCompanions(transactions);
    if (held.length > 0) return this.#leaveOutDiscarded(held).then(() => this.#divide(doubtful));
    return doubtful.length > 0 ? this.#divide(doubtful) : undefined;
  }

  /** A transaction's chosen messages, in portions that fit in memory. Read them once. */
  pages(transaction: Transaction): Page[] | AsyncIterable<Page> {
    if (transaction.messages && !transaction.commitRecord.siblings)
      return [this.#choose(transaction, transaction.messages)];
    return this.#merged(transaction);
  }

  /** It is done, and none of it has been handled. */
  discard(transaction: Transaction): void {
    for (const member of [transaction, ...(transaction.companions ?? [])]) this.#markDiscarded(member);
    this.discarded++;
    if (transaction.notes.givingUp) [this.handled, this.remains] = [0, undefined];
  }

  /** It stays held, and none of it has been handled. */
  fail(outcome: Outcome, gaveUp: string): void {
    [this.handled, this.ignored, this.remains, this.#passedOver] = [0, 0, outcome, undefined];
    if (!this.#inSteps) return;
    this.#inSteps.next = { from: this.progress.from, gaveUp };
    this.#inSteps.handledIds.clear();
  }

  /** What must commit with the handler's work, if anything. */
  writes(): Writes | undefined {
    if (!this.#passedOver && !this.remains) return undefined;
    const { runtime, retention, subscription } = this.#context;
    const { namespace } = subscription;
    const [passedOver, dueAt] = [passedOverOf(this.#context), runtime.now() + retention.sentMs];
    const records = [...(this.#passedOver ?? [])].map(([id, how]) =>
      passedOver.put(`${namespace} ${id}`, how, { dueAt }),
    );
    if (!this.remains || !this.#inSteps) return { records };
    const { key, next, handledIds } = this.#inSteps;
    // The claim has put it in the ledger, and it is not done.
    const forget = this.#gate.insertedIds().flatMap((id) => (handledIds.has(id) ? [] : { namespace, id }));
    return { records: [...records, progressOf(this.#context, namespace).put(key, next)], forget };
  }

  /** A companion may have been discarded since it was gathered, or may be a second copy of one that has been. */
  async #leaveOutDiscarded(companions: readonly Transaction[]): Promise<void> {
    const ids = companions.map(({ id }) => id);
    const rows = await this.#reads.get('held', this.#context.subscription.namespace, ids);
    const discarded = new Set(rows.flatMap(({ transaction, reason }) => (reason === 'discarded' ? transaction : [])));
    for (const companion of companions) if (discarded.has(companion.id)) this.#markDiscarded(companion);
  }

  #markDiscarded({ id, messages = [], ownIds = [], notes }: Transaction): void {
    this.#passOver(id, 'discarded');
    // The claim puts its messages' own ids in the ledger too.
    for (const own of [...messages.map(({ message }) => message.id), ...ownIds, ...(notes.ownIds ?? [])])
      if (own !== undefined && !this.#gate.wasDone(own)) this.#passOver(own, 'discarded');
  }

  async #divide(transactions: readonly Transaction[]): Promise<void> {
    const { takers, lines, subscription } = this.#context;
    const { declaration, namespace } = subscription;
    let declarations: readonly Declared[] | undefined;
    for (const transaction of transactions) {
      const key = transaction.notes.inSteps && transaction.row?.id;
      if (key) {
        this.progress = (await progressOf(this.#context, namespace).get(this.#reads, key))?.value ?? {};
        this.#inSteps = { key, next: this.progress, handledIds: new Set() };
      }
      if (!takers || !declaration || takesAll(declaration)) continue;
      const stretches: Stretch[] = [];
      const members = [transaction, ...(transaction.companions ?? [])];
      const sources = members.map((member) =>
        this.#stored(member, (page) => page.filter(({ message }) => !lines.ignores(member, message.type))),
      );
      for await (const page of interleave(sources, placeOf)) {
        for (const positioned of page) {
          const [type, from] = [positioned.message.type ?? '', placeOf(positioned)];
          if (from >= (this.progress.from ?? 0) && stretches.at(-1)?.type !== type) stretches.push({ type, from });
        }
      }
      if (stretches.every(({ type }) => takes(declaration, type))) continue;
      // Read afresh: a replica whose `subscribe` resolved before this message was sent is then sure to be in it.
      declarations ??= (await this.#context.typeRecord.read(this.#reads)).value.declarations;
      const handover = takers.divide(declarations, stretches);
      if (!handover) continue;
      // Its row must say that it goes in steps before the first of them commits.
      if (!this.#inSteps) throw new Hold({ reason: 'waiting', waitMs: 0, notes: { inSteps: true } });
      this.#inSteps.next = { from: handover.from };
      this.remains = handover.outcome;
    }
  }

  /** Siblings come as one transaction. Their messages keep their ids, and take new positions. */
  async *#merged(transaction: Transaction): AsyncGenerator<Page> {
    if (!transaction.commitRecord.siblings)
      return yield* this.#stored(transaction, (page) => this.#choose(transaction, page));
    const members = [transaction, ...(transaction.companions ?? [])].filter(({ id }) => this.#gate.isFirst(id));
    const sources = members.map((member) =>
      this.#stored(member, (page) =>
        this.#choose(member, page).map(({ message, position }) => ({
          message: { ...message, id: idOf(member, { message, position }), place: message.place ?? position },
          position,
        })),
      ),
    );
    let position = 0;
    for await (const page of interleave(sources, placeOf))
      yield page.map(({ message }) => ({ message, position: ++position }));
  }

  async *#stored(transaction: Transaction, map: (page: Page) => Page): AsyncGenerator<Page> {
    if (this.#passedOver?.get(transaction.id) === 'discarded') return;
    if (transaction.messages) yield map(transaction.messages);
    else for await (const page of verifiedPages(this.#reads, transaction)) yield map(page);
  }

  #choose(transaction: Transaction, messages: Page): Page {
    // Nearly always all are chosen, and the list need not be copied.
    let chosen: Positioned[] | undefined;
    for (let index = 0; index < messages.length; index++) {
      const positioned = messages[index] as Positioned;
      if (this.#chooses(transaction, positioned)) chosen?.push(positioned);
      else chosen ??= messages.slice(0, index);
    }
    this.handled += (chosen ?? messages).length;
    this.onChosen?.(chosen ?? messages);
    return chosen ?? messages;
  }

  /** Ask once for each message, as it accounts for those that it leaves out. */
  #chooses(transaction: Transaction, positioned: Positioned): boolean {
    const { lines, subscription } = this.#context;
    const { declaration } = subscription;
    const { message, position } = positioned;
    if (this.#inSteps && !this.#isInThisStep(placeOf(positioned))) return false;
    const id = ownId(this.#context, transaction, message.id, position);
    if (this.#gate.coveredByParent(transaction) || (id !== undefined && !this.#gate.isFirst(id))) {
      countDuplicate(this.#context, transaction, 1);
      return false;
    }
    if (id !== undefined) {
      this.#inSteps?.handledIds.add(id);
      // A discarded transaction of the same batch may have that id too.
      this.#passedOver?.delete(id);
    }
    const taken = !declaration || takesAll(declaration) || takes(declaration, message.type);
    if (taken && !lines.ignores(transaction, message.type)) return true;
    this.ignored++;
    this.#passOver(idOf(transaction, positioned), 'ignored');
    return false;
  }

  #isInThisStep(place: number): boolean {
    const until = this.remains && this.#inSteps?.next.from;
    return place >= (this.progress.from ?? 0) && place < (until ?? Number.POSITIVE_INFINITY);
  }

  #passOver(id: string, how: PassedOver): void {
    this.#passedOver ??= new Map();
    this.#passedOver.set(id, how);
  }
}

export const idOf = ({ id, commitRecord }: Transaction, { message, position }: Positioned): string =>
  message.id ?? messageId(id, position, commitRecord.count);
