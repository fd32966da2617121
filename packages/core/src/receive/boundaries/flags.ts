import { LIMITS } from '../../model/limits.ts';
import { digest, scopes } from '../../model/names.ts';
import { HEADER, isSet } from '../../model/wire/headers.ts';
import { type Arrival, isOversized, oversized, readPlain, unreadableDelivery } from '../../model/wire/read.ts';
import { type Fault, type Letter, NO_SENDER, type Slice } from '../../model/wire/slice.ts';
import type { Delivery } from '../../ports/broker.ts';
import { newId } from '../../ports/runtime.ts';
import { Records, won } from '../../storage/records.ts';
import { groupBy } from '../../support/collections.ts';
import { Job } from '../../support/job.ts';
import type { Holder } from '../held/holder.ts';
import { stagingOf } from '../held/staging.ts';
import { countDuplicate, type Receipt, type Site } from '../work.ts';

/** Where the reader has got to. It moves in the same commit that keeps the messages. */
interface Cursor {
  open?: { id: string; counter: string | undefined; position: number; fault?: Fault | undefined } | undefined;
  /** The transactions that the last commit touched, in case the process died before looking at them. */
  touched: string[];
}

interface Flagged {
  readonly arrival: Arrival;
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
  readonly #site: Site;
  readonly #holder: Holder;
  readonly #records: Records<Cursor>;
  readonly #job: Job;
  #waiting: Receipt[] = [];
  #resumed = false;
  /** The last commit that was tried: the cursor's version if it went through, and how many deliveries it took. */
  #tried: { version: string; count: number } | undefined;

  constructor(site: Site, holder: Holder) {
    this.#site = site;
    this.#holder = holder;
    this.#records = new Records(site.context.runtime, 'state', scopes.flags(site.plan.scope));
    this.#job = new Job(site.context, () => this.#run());
    this.#job.wake();
  }

  add(receipt: Receipt): void {
    const { message } = receipt.delivery;
    if (isOversized(message))
      for (const arrival of oversized(message, this.#site.context.runtime))
        this.#holder.stage(arrival, receipt.share());
    this.#waiting.push(receipt);
    this.#job.wakeIn(0);
  }

  /** Keeps what it has in hand first: given back, a message with no id would be a doubtful redelivery. */
  async stop(): Promise<void> {
    await this.#job.drain();
    await this.#job.stop();
  }

  async #run(): Promise<void> {
    const { context, plan } = this.#site;
    const { store, runtime, retention } = context;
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
    const claim = { scope: plan.scope, entries, probes: [], spans: [], held: [] };
    await context.sessions.transact({ claim, isolation: 'read committed' }, async (session, begun) => {
      if (begun === 'busy') return;
      const cursor: Cursor = { open: record?.value.open, touched: [] };
      const slices = groupBy(this.#place(messages, new Set(begun.existing), cursor), ({ id }) => id);
      cursor.touched = [...slices.keys()];
      const notes = { path: receipts[0]?.path };
      const stage = [...slices.values()].map((group) => stagingOf(this.#site, NO_SENDER, group, notes));
      const move = this.#records.replace(CURSOR, record, cursor);
      this.#tried = { version: move.version, count: receipts.length };
      await won(session.commit({ records: [move], stage }));
    });
  }

  #read(delivery: Delivery): Flagged {
    const { context, plan } = this.#site;
    const { message, redelivered } = delivery;
    const { headers } = message;
    const flags = {
      first: isSet(headers[HEADER.first]),
      last: isSet(headers[HEADER.last]),
      counter: headers[HEADER.counter],
    };
    let arrival: Arrival;
    try {
      const { id, decode } = plan.destination.plain;
      arrival = isOversized(message) ? this.#standIn(delivery) : readPlain(delivery, { id, decode }, context.runtime);
    } catch (error) {
      arrival = unreadableDelivery(delivery, error, context.runtime);
    }
    return {
      arrival,
      redelivered,
      ...flags,
      mark: `part:${digest(JSON.stringify(arrival.content ? [arrival.content, flags] : arrival.slice.id))}`,
    };
  }

  /** Takes the place of a message that is too large to read, so that its transaction is held and not handled without it. */
  #standIn({ message }: Delivery): Arrival {
    const fault = {
      reason: 'unreadable',
      error: 'One of its messages is too large to read, and is held apart.',
    } as const;
    const letter: Letter = { body: '', portion: true, type: message.type, fault };
    return { slice: { id: newId(this.#site.context.runtime), count: 1, letters: [letter] }, sender: NO_SENDER };
  }

  #place(messages: readonly Flagged[], seen: Set<string>, cursor: Cursor): Slice[] {
    const { runtime } = this.#site.context;
    const slices: Slice[] = [];
    const end = (error?: string): void => {
      const { open } = cursor;
      if (open)
        slices.push({
          id: open.id,
          letters: [],
          count: open.position,
          fault: error ? { reason: 'torn', error } : open.fault,
        });
      cursor.open = undefined;
    };
    for (const { arrival, redelivered, first, last, counter, mark } of messages) {
      const letter = arrival.slice.letters[0] as Letter;
      if (seen.has(mark) && !arrival.content) {
        countDuplicate(this.#site, { id: arrival.slice.id, sender: NO_SENDER }, 1);
        continue;
      }
      if (seen.has(mark) && redelivered) {
        const fault = {
          reason: 'maybe-duplicate',
          error: 'It has no id, was redelivered, and equals a message that was already taken.',
        } as const;
        slices.push({ id: newId(runtime), letters: [letter], count: 1, fault });
        if (cursor.open && cursor.open.counter === counter && !first && !last) {
          cursor.open.fault ??= {
            ...fault,
            error: 'A redelivered message with no id equals one of its own, and is held apart.',
          };
        }
        continue;
      }
      // Equal content within one batch is two messages: a redelivery only ever follows its original's commit.
      if (!arrival.content) seen.add(mark);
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
      slices.push({
        id: cursor.open.id,
        from: ++cursor.open.position,
        letters: [arrival.content ? letter : { ...letter, id: arrival.slice.id }],
      });
      if (last) end();
    }
    return slices;
  }
}
