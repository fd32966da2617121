import { LIMITS } from '../../model/limits.ts';
import { digest, namespaces } from '../../model/names.ts';
import { type Fault, type Fragment, NO_SENDER, type StoredMessage } from '../../model/wire/fragment.ts';
import { HEADER, isSet } from '../../model/wire/headers.ts';
import { isOversized, oversized, type ReadFragment, readPlain, unreadableDelivery } from '../../model/wire/read.ts';
import type { Delivery } from '../../ports/broker.ts';
import { newId } from '../../ports/runtime.ts';
import { merging } from '../../storage/parts.ts';
import { Records, won } from '../../storage/records.ts';
import { groupBy } from '../../support/collections.ts';
import { Job } from '../../support/job.ts';
import { countDuplicate, type SubscriptionContext } from '../context.ts';
import type { Holder } from '../held/holder.ts';
import { stagingOf } from '../held/staging.ts';
import type { Receipt } from '../receipt.ts';

/** Where the reader has got to. It moves in the same commit that keeps the messages. */
interface Cursor {
  open?: { id: string; counter: string | undefined; position: number; fault?: Fault | undefined } | undefined;
  /** The transactions that the last commit touched, in case the process died before looking at them. */
  touched: string[];
}

interface Flagged {
  readonly read: ReadFragment;
  readonly redelivered: boolean;
  readonly first: boolean;
  readonly last: boolean;
  readonly counter: string | undefined;
  /** What the ledger knows it by. */
  readonly mark: string;
}

const BATCH = 500;
const CURSOR = 'cursor';

/** Gives ids and positions to the messages of a producer that sets only the first flag, last flag and counter. */
export class FlagReader {
  readonly #context: SubscriptionContext;
  readonly #holder: Holder;
  readonly #records: Records<Cursor>;
  readonly #job: Job;
  #waiting: Receipt[] = [];
  #resumed = false;
  /** The last commit that was tried: the cursor's version if it went through, and how many deliveries it took. */
  #tried: { version: string; count: number } | undefined;

  constructor(context: SubscriptionContext, holder: Holder) {
    this.#context = context;
    this.#holder = holder;
    this.#records = new Records(context.runtime, 'state', namespaces.flags(context.subscription.namespace));
    this.#job = new Job(context, () => this.#run());
    this.#job.wake();
  }

  add(receipt: Receipt): void {
    const { message } = receipt.delivery;
    if (isOversized(message))
      for (const read of oversized(message, this.#context.runtime)) this.#holder.stage(read, receipt.share());
    this.#waiting.push(receipt);
    this.#job.wakeIn(0);
  }

  /** Keeps what it has in hand first: given back, a message with no id would be a doubtful redelivery. */
  async stop(): Promise<void> {
    await this.#job.drain();
    await this.#job.stop();
  }

  async #run(): Promise<void> {
    const { sessions, store, runtime, retention, subscription } = this.#context;
    const record = await this.#records.get(store, CURSOR);
    // The cursor tells whether the last commit went through, even if its answer was lost.
    const committed = this.#tried && this.#tried.version === record?.version ? this.#tried.count : 0;
    if (committed > 0 || !this.#resumed) for (const id of record?.value.touched ?? []) this.#holder.review(id);
    for (const receipt of this.#waiting.splice(0, committed)) receipt.settle();
    [this.#tried, this.#resumed] = [undefined, true];
    this.#waiting = this.#waiting.filter(({ delivery }) => !delivery.revoked);
    const receipts = this.#waiting.slice(0, BATCH);
    if (receipts.length === 0) return;
    this.#job.wake();
    const messages = receipts.map(({ delivery }) => this.#read(delivery));
    const keepUntil = runtime.now() + retention.idsMs;
    const entries = [...new Set(messages.map(({ mark }) => mark))].map((id) => ({ id, keepUntil }));
    const claim = { namespace: subscription.namespace, entries, probes: [], spans: [], held: [] };
    await sessions.transact({ claim, isolation: 'read committed' }, async (session, begun) => {
      if (begun === 'busy') return;
      const cursor: Cursor = { open: record?.value.open, touched: [] };
      const fragments = groupBy(this.#place(messages, new Set(begun.existing), cursor), ({ id }) => id);
      cursor.touched = [...fragments.keys()];
      const notes = { path: receipts[0]?.path };
      const stagings = [...fragments.values()].map((group) => stagingOf(this.#context, NO_SENDER, group, notes));
      const move = this.#records.replace(CURSOR, record, cursor);
      const writes = await merging(session, stagings);
      this.#tried = { version: move.version, count: receipts.length };
      await won(session.commit({ ...writes, records: [move] }));
    });
  }

  #read(delivery: Delivery): Flagged {
    const { runtime, subscription } = this.#context;
    const { message, redelivered } = delivery;
    const { headers } = message;
    const flags = {
      first: isSet(headers[HEADER.first]),
      last: isSet(headers[HEADER.last]),
      counter: headers[HEADER.counter],
    };
    let read: ReadFragment;
    try {
      const { id, decode } = subscription.destination.plain;
      read = isOversized(message) ? this.#standIn(delivery) : readPlain(delivery, { id, decode }, runtime);
    } catch (error) {
      read = unreadableDelivery(delivery, error, runtime);
    }
    return {
      read,
      redelivered,
      ...flags,
      mark: `part:${digest(JSON.stringify(read.content ? [read.content, flags] : read.fragment.id))}`,
    };
  }

  /** Takes the place of a message that is too large to read, so that its transaction is held and not handled without it. */
  #standIn({ message }: Delivery): ReadFragment {
    const fault = {
      reason: 'unreadable',
      error: 'One of its messages is too large to read, and is held apart.',
    } as const;
    const stored: StoredMessage = { body: '', portion: true, type: message.type, fault };
    return { fragment: { id: newId(this.#context.runtime), count: 1, letters: [stored] }, sender: NO_SENDER };
  }

  #place(messages: readonly Flagged[], seen: Set<string>, cursor: Cursor): Fragment[] {
    const { runtime } = this.#context;
    const fragments: Fragment[] = [];
    const end = (error?: string): void => {
      const { open } = cursor;
      if (open)
        fragments.push({
          id: open.id,
          letters: [],
          count: open.position,
          fault: error ? { reason: 'torn', error } : open.fault,
        });
      cursor.open = undefined;
    };
    for (const { read, redelivered, first, last, counter, mark } of messages) {
      const message = read.fragment.letters[0] as StoredMessage;
      if (seen.has(mark) && !read.content) {
        countDuplicate(this.#context, { id: read.fragment.id, sender: NO_SENDER }, 1);
        continue;
      }
      if (seen.has(mark) && redelivered) {
        const fault = {
          reason: 'maybe-duplicate',
          error: 'It has no id, was redelivered, and equals a message that was already taken.',
        } as const;
        fragments.push({ id: newId(runtime), letters: [message], count: 1, fault });
        if (cursor.open && cursor.open.counter === counter && !first && !last) {
          cursor.open.fault ??= {
            ...fault,
            error: 'A redelivered message with no id equals one of its own, and is held apart.',
          };
        }
        continue;
      }
      // Equal content within one batch is two messages: a redelivery only ever follows its original's commit.
      if (!read.content) seen.add(mark);
      if (first) end('A new first message came before its last.');
      else if (cursor.open?.counter !== counter)
        end(`The counter changed to ${counter?.slice(0, 20)} before its last message.`);
      else if (cursor.open?.position === LIMITS.transactionMessages)
        end('It has more messages than a transaction may.');
      cursor.open ??= {
        id: newId(runtime),
        counter,
        position: 0,
        fault: first ? undefined : { reason: 'torn', error: 'The first message never came.' },
      };
      fragments.push({
        id: cursor.open.id,
        from: ++cursor.open.position,
        letters: [read.content ? message : { ...message, id: read.fragment.id }],
      });
      if (last) end();
    }
    return fragments;
  }
}
