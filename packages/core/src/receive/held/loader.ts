import { NO_SENDER, RECORDED_PREDECESSORS, type StoredMessage } from '../../model/wire/fragment.ts';
import { type Received, restoreDelivery } from '../../model/wire/read.ts';
import type { HeldRow, Part } from '../../ports/store-rows.ts';
import { allParts, readPart } from '../../storage/parts.ts';
import { groupBy, sum } from '../../support/collections.ts';
import { Semaphore } from '../../support/semaphore.ts';
import { Verifier, verifiedPages } from '../boundaries/verify.ts';
import type { SubscriptionContext } from '../context.ts';
import type { Checker } from '../gate/checker.ts';
import { ownId } from '../gate/gate.ts';
import type { Order } from '../gate/order.ts';
import type { Outcomes } from '../outcomes.ts';
import { Hold, LOAD_BYTES, type Transaction } from '../transaction.ts';

type Needs = Pick<SubscriptionContext, 'registration' | 'retention' | 'runtime' | 'store' | 'subscription'>;

export interface LoaderParts {
  readonly outcomes: Outcomes;
  readonly checker: Checker;
  readonly order: Order;
  /** Takes a delivery as if it had just come, and calls back once it is handled or held. */
  readonly reread: (received: Received, path: string, done: () => void) => void;
}

/** A transaction with more messages than this, or more than `LOAD_BYTES`, is read a page at a time as it is handled. */
const LOAD_PARTS = 2000;

/**
 * Brings the messages of leased rows into memory, within a bound. Up to `LOAD_BYTES` are read ahead, together, as their rows
 * are leased. The rest are read when a worker takes them, and dropped when its attempt ends.
 */
export class Loader {
  readonly #context: Needs;
  readonly #parts: LoaderParts;
  readonly #room = new Semaphore(3 * LOAD_BYTES);

  constructor(context: Needs, parts: LoaderParts) {
    this.#context = context;
    this.#parts = parts;
  }

  /** Queues those that are sound, and holds the others. `inHand` are the transactions of earlier leases. */
  async loadAhead(transactions: readonly Transaction[], inHand: readonly Transaction[]): Promise<void> {
    const { outcomes } = this.#parts;
    let bytes = sum(inHand, (transaction) => (transaction.load === 'done' ? rowOf(transaction).bytes : 0));
    for (const transaction of transactions) {
      const row = rowOf(transaction);
      this.#parts.order.start(transaction);
      if (row.parts > 1 && (row.parts > LOAD_PARTS || row.bytes > LOAD_BYTES)) transaction.load = 'paged';
      else if (bytes + row.bytes > LOAD_BYTES && row.bytes > 0) transaction.load = 'later';
      else bytes += row.bytes;
    }
    const { sound, faulty } = await this.#load(transactions, 'done');
    for (const transaction of sound) {
      if (transaction.after.length > 0 || transaction.mustGather) this.#parts.checker.check(transaction);
      else outcomes.requeue([transaction]);
    }
    for (const [transaction, { outcome }] of faulty) outcomes.hold(transaction, outcome);
  }

  /** Waits until there is memory for an attempt at these. Resolves to the function that frees it again. */
  async makeRoom(transactions: readonly Transaction[]): Promise<() => void> {
    const bytes = sum(transactions, ({ bytesToLoad }) => bytesToLoad);
    const release = bytes > 0 ? await this.#room.acquire(bytes) : undefined;
    return () => {
      for (const transaction of transactions) if (transaction.load === 'later') transaction.messages = undefined;
      release?.();
    };
  }

  /** Resolves to those that can run, and holds the others. */
  async loadForAttempt(transactions: readonly Transaction[]): Promise<Transaction[]> {
    const { sound, faulty } = await this.#load(transactions, 'later');
    for (const [transaction, { outcome }] of faulty) this.#parts.outcomes.hold(transaction, outcome);
    return sound;
  }

  async #load(
    transactions: readonly Transaction[],
    wanted: 'done' | 'later',
  ): Promise<{ sound: Transaction[]; faulty: [Transaction, Hold][] }> {
    const { runtime, store, subscription } = this.#context;
    const rows = transactions.filter(({ load }) => load === wanted).map(rowOf);
    const parts = groupBy(await allParts(store, rows), ({ heldId }) => heldId);
    const sound: Transaction[] = [];
    const faulty: [Transaction, Hold][] = [];
    for (const transaction of transactions) {
      try {
        const own = parts.get(transaction.row?.id ?? '') ?? [];
        if (this.#reread(transaction, own)) continue;
        if (transaction.discarded) transaction.messages = [];
        else if (transaction.load === wanted) this.#read(transaction, own);
        else if (transaction.load === 'paged' && wanted === 'done')
          await survey(this.#context, this.#parts.order, transaction);
        sound.push(transaction);
      } catch (error) {
        if (!(error instanceof Hold)) throw error;
        // Expiry outranks a fault, because it releases the key.
        if (transaction.isExpired(runtime.now()) && !subscription.processor.takesExpired?.(transaction))
          sound.push(transaction);
        else faulty.push([transaction, error]);
      }
    }
    return { sound, faulty };
  }

  /** An operator retries a delivery that could not be read, perhaps after fixing the destination's settings. */
  #reread(transaction: Transaction, [part, ...more]: readonly Part[]): boolean {
    if (transaction.row?.reason !== 'retrying' || !part || more.length > 0 || transaction.sender !== NO_SENDER)
      return false;
    const received = restoreDelivery(readPart(part).fragment.letters[0] as StoredMessage, `${transaction.id}:again`);
    if (!received) return false;
    const replaced = (): void => this.#parts.outcomes.hold(transaction, { reason: 'discarded', waitMs: 0 });
    this.#parts.reread(received, transaction.notes.path ?? '', replaced);
    return true;
  }

  #read(transaction: Transaction, parts: Part[]): void {
    const verifier = new Verifier(transaction);
    const messages = verifier.read(parts.sort((a, b) => a.position - b.position).map(readPart));
    verifier.end();
    transaction.messages = messages;
    // Only once: a predecessor that has since been cleared would come back, and the claim would find a gap for ever.
    if (!transaction.wasRead) this.#parts.order.addFrom(transaction, messages);
    transaction.wasRead = true;
  }
}

/** For a held transaction that is read only as it is handled: its claim must name its predecessors and ids before that. */
export async function survey(context: Needs, order: Order, transaction: Transaction): Promise<void> {
  const { derivedIds, after = [] } = transaction.commitRecord;
  if (derivedIds && !context.registration.claimsEveryId && after.length < RECORDED_PREDECESSORS) return;
  const ownIds: string[] = [];
  for await (const messages of verifiedPages(context.store, transaction)) {
    order.addFrom(transaction, messages);
    ownIds.push(
      ...messages.flatMap(({ message, position }) => ownId(context, transaction, message.id, position) ?? []),
    );
  }
  transaction.ownIds = ownIds;
}

const rowOf = ({ row }: Transaction): HeldRow => row as HeldRow;
