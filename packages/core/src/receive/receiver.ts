import { describeError } from '../model/errors.ts';
import type { Control } from '../model/wire/control.ts';
import { messageId, type StoredMessage, singles } from '../model/wire/fragment.ts';
import { hasFlags, type ReadFragment, readDelivery } from '../model/wire/read.ts';
import { isExclusive, senderOf } from '../model/wire/stream.ts';
import { sum } from '../support/collections.ts';
import { Job } from '../support/job.ts';
import { aborted, sleep } from '../support/time.ts';
import { type Assembled, Assembler, type DeliveredFragment } from './boundaries/assembler.ts';
import { FlagReader } from './boundaries/flags.ts';
import { Breaker } from './breaker.ts';
import { countDuplicate, type SubscriptionBasics, type SubscriptionContext } from './context.ts';
import { Feeds } from './feeds.ts';
import { Checker } from './gate/checker.ts';
import { Order } from './gate/order.ts';
import { LastErrors } from './giving-up.ts';
import { Holder } from './held/holder.ts';
import { Loader, type LoaderParts } from './held/loader.ts';
import { Runner } from './held/runner.ts';
import { Sweeper } from './held/sweeper.ts';
import type { InHand, StreamWatcher } from './hooks.ts';
import { Outcomes } from './outcomes.ts';
import { Receipt } from './receipt.ts';
import { Scheduler } from './scheduler.ts';
import { Settler } from './settler.ts';
import { Transaction } from './transaction.ts';
import { Lines } from './types/lines.ts';
import { Workers } from './workers.ts';

/** The longest that a transaction waits in memory for another while it is in nobody's way. */
const BLOCKED_MS = 30_000;
/** The longest that it waits there for a handler to be free. */
const UNSTARTED_MS = 120_000;

/** A subscription while it runs. Its one rule: a delivery is handled or held, durably, and only then acknowledged. */
export class Receiver {
  readonly #context: SubscriptionContext;
  readonly #order: Order;
  readonly #scheduler: Scheduler;
  readonly #holder: Holder;
  readonly #settler: Settler;
  readonly #outcomes: Outcomes;
  readonly #workers: Workers;
  readonly #breaker: Breaker;
  readonly #runner: Runner;
  readonly #sweeper: Sweeper;
  readonly #assembler: Assembler;
  readonly #watcher: StreamWatcher | undefined;
  readonly #flags: FlagReader | undefined;
  readonly #refresher: Job;
  readonly #checker: Checker;
  readonly #off: () => void;
  #stopping = false;

  static async open(basics: SubscriptionBasics): Promise<Receiver> {
    const order = new Order(basics);
    await order.load();
    return new Receiver(basics, order);
  }

  private constructor(basics: SubscriptionBasics, order: Order) {
    const feeds = new Feeds(basics, this.accept);
    const context = { ...basics, feeds, lines: new Lines(basics, feeds), lastErrors: new LastErrors() };
    const { subscription } = context;
    this.#context = context;
    this.#order = order;
    const scheduler = new Scheduler(subscription.order === 'serial', () => this.#workers.wake());
    const holder = new Holder(context, (dueAt) => runner.wakeAt(dueAt));
    const settler = new Settler(context, scheduler, (labels) => runner.settled(labels));
    const breaker = new Breaker(context.runtime, subscription.outageMs, () => this.#workers.wake());
    const checker: Checker = new Checker(context, {
      scheduler,
      holder,
      order,
      hold: (...what) => outcomes.hold(...what),
    });
    const outcomes = new Outcomes(context, { scheduler, holder, settler, breaker, checker });
    const reread: LoaderParts['reread'] = (received, path, ack) =>
      this.accept(new Receipt(path, { ...received, redelivered: false, ack }));
    const loader = new Loader(context, { outcomes, checker, order, reread });
    const runner: Runner = new Runner(context, { scheduler, outcomes, holder, loader });
    const seesStreams = !subscription.partial && subscription.source !== 'store';
    this.#scheduler = scheduler;
    this.#holder = holder;
    this.#settler = settler;
    this.#outcomes = outcomes;
    this.#breaker = breaker;
    this.#checker = checker;
    this.#runner = runner;
    this.#workers = new Workers(context, { scheduler, outcomes, settler, loader, runner, breaker });
    this.#watcher = seesStreams
      ? context.hooks.watchStreams(context, this.#inHand, () => this.#sweeper.soon())
      : undefined;
    this.#sweeper = new Sweeper(
      context,
      this.#watcher,
      (awaited) => holder.wakeWaiters(awaited),
      () => runner.wakeAt(0),
    );
    this.#assembler = new Assembler(context.runtime, (whole) => this.#begin(whole), this.#stage);
    this.#flags = seesStreams && subscription.destination.flags ? new FlagReader(context, holder) : undefined;
    this.#refresher = new Job(context, () => order.refresh());
    const offs = [
      context.poller.on({ when: 'tick', call: () => this.#tick() }),
      context.typeRecord.onChange(() => this.#sweeper.soon()),
    ];
    this.#off = () => {
      for (const off of offs) off();
    };
  }

  /** Transactions in memory, and whether any are on their way to the store. */
  get inHand(): number {
    return this.#scheduler.size + [...this.#assembler.fragments()].length + (this.#holder.idle ? 0 : 1);
  }

  /** Why it is not getting its work done, if a broker that is away is not the reason. */
  get problem(): string | undefined {
    const { refusal } = this.#context.feeds;
    if (refusal) return describeError(refusal);
    const { outage } = this.#breaker;
    return outage === undefined ? this.#workers.problem : `Its handler keeps failing: ${outage}`;
  }

  /** Whether it has deliveries that it has had no room to read. */
  get behind(): boolean {
    return this.#context.feeds.behind;
  }

  consume(): Promise<void> {
    return this.#context.feeds.start();
  }

  /** Takes a delivery, and says how many messages it had. */
  readonly accept = (receipt: Receipt): number => {
    const { runtime, counters, subscription } = this.#context;
    if (this.#stopping) return 1;
    const counts = counters.path(subscription.destination.name, receipt.path);
    if (this.#flags && hasFlags(receipt.delivery.message)) {
      counts.received++;
      this.#flags.add(receipt);
      return 1;
    }
    const reading = readDelivery(receipt.delivery, subscription.destination.plain, runtime);
    if ('control' in reading) this.#control(reading.control, receipt);
    else {
      for (const read of reading.reads) {
        counts.received += read.fragment.letters.length;
        const split = subscription.partial && !read.fragment.uncommitted && !isExclusive(read.fragment.stream ?? '');
        if (split) for (const single of apart(read)) this.#route({ read: single, receipt: receipt.share() });
        else this.#route({ read, receipt: receipt.share() });
      }
    }
    receipt.settle();
    return 'reads' in reading ? sum(reading.reads, ({ fragment }) => fragment.letters.length) : 1;
  };

  wake(): void {
    this.#runner.wakeAt(0);
  }

  /** Lets running handlers finish until `deadline` aborts, and gives back what has not started. */
  async stop(deadline: AbortSignal): Promise<void> {
    const { runtime, feeds, lines } = this.#context;
    const until = async (condition: () => boolean, signal: AbortSignal): Promise<void> => {
      while (!condition() && !signal.aborted) await sleep(2, signal, runtime);
    };
    const late = aborted(deadline);
    this.#workers.stop();
    this.#off();
    await Promise.race([late, Promise.all([feeds.stop(), this.#runner.pause(), this.#flags?.stop()])]);
    this.#stopping = true;
    this.#assembler.spillAll();
    await until(() => this.#workers.running + this.#outcomes.detours === 0 && this.#settler.idle, deadline);
    this.#workers.abort();
    this.#breaker.stop();
    for (const transaction of this.#scheduler.clear()) {
      // The broker cannot take back a held row, and would turn a message with no id into a doubtful redelivery.
      const keep = transaction.row || transaction.notes.content || this.#context.subscription.source === 'app';
      if (keep) this.#holder.hold(transaction, { reason: 'waiting', waitMs: 0 });
    }
    await until(() => this.#holder.idle, deadline);
    const jobs = [this.#holder, this.#settler, this.#checker, this.#runner, this.#sweeper, this.#watcher, lines];
    await Promise.race([late, Promise.all([...jobs, this.#refresher].map((job) => job?.stop()))]);
    await feeds.close();
  }

  #control(control: Control, receipt: Receipt): void {
    if (control.kind === 'rollback') this.#holder.rollBack(control.transaction, receipt.share());
    if (control.kind !== 'announce') return;
    const { type } = receipt.delivery.message;
    this.#context.lines.reached(control.stream, type, receipt.path);
    this.#watcher?.announced(control, type);
  }

  #route(delivered: DeliveredFragment): void {
    const { read, receipt } = delivered;
    const { fragment, sender } = read;
    const { lines, counters, subscription } = this.#context;
    if (!lines.admit(fragment, receipt)) {
      counters.of(subscription.destination.name).ignored += fragment.letters.length;
      receipt.settle();
      return;
    }
    this.#watcher?.notice(fragment, receipt.delivery.redelivered);
    for (const tombstone of fragment.voids ?? [])
      if (senderOf(tombstone.stream) === sender) this.#holder.discard(tombstone, sender, receipt.share());
    if (fragment.letters.length === 0 && fragment.count === undefined) {
      receipt.settle();
      return;
    }
    const twin = this.#scheduler.get(fragment.id);
    // A twin from the store does not cover this copy: another replica may take its row, and it may lack some parts.
    const covered =
      twin && !twin.row && twin.commitRecord.number === fragment.number && twin.commitRecord.stream === fragment.stream;
    if (covered || (fragment.count === fragment.letters.length && this.#settler.knowsTaken(fragment))) {
      countDuplicate(this.#context, { id: fragment.id, sender }, fragment.letters.length);
      if (covered) twin.receipts.push(receipt);
      else receipt.settle();
      return;
    }
    this.#order.chain(fragment);
    // A redelivery may be what killed the last process. From the store it runs under a lease, where a death shows.
    if (fragment.uncommitted || receipt.delivery.redelivered || twin) {
      this.#assembler.spill(fragment.id);
      this.#stage(delivered);
    } else this.#assembler.add(delivered);
  }

  readonly #stage = ({ read, receipt }: DeliveredFragment): void => this.#holder.stage(read, receipt);

  #begin({ deliveries, commitRecord, messages }: Assembled): void {
    const [{ read, receipt }] = deliveries as [DeliveredFragment];
    const { fragment, sender, content, parent } = read;
    if (this.#scheduler.get(fragment.id)) {
      deliveries.forEach(this.#stage);
      return;
    }
    const notes = { path: receipt.path, content, parent };
    const transaction = new Transaction(
      fragment.id,
      sender,
      commitRecord,
      notes,
      this.#context.runtime.elapsed(),
      messages,
    );
    transaction.receipts = deliveries.map((delivered) => delivered.receipt);
    this.#order.start(transaction);
    this.#order.addFrom(transaction, messages);
    this.#scheduler.add(transaction);
    this.#checker.admit(transaction);
  }

  readonly #inHand = (): InHand[] => {
    const unheld = this.#scheduler.transactions().filter(({ row }) => !row);
    const whole = unheld.map(({ commitRecord: { stream, number }, arrivedAt }) => ({ stream, number, arrivedAt }));
    return [...whole, ...this.#assembler.fragments(), ...this.#holder.fragments()];
  };

  #tick(): void {
    const { timing, runtime, subscription, feeds } = this.#context;
    const now = runtime.elapsed();
    if (this.#order.stale) this.#refresher.wake();
    feeds.review();
    this.#workers.review();
    this.#sweeper.tick();
    // Brokers take back what stays unacknowledged for long, and another replica may have time for it.
    if (subscription.order === 'keys')
      for (const transaction of this.#scheduler.takeStale(now - UNSTARTED_MS))
        this.#outcomes.hold(transaction, { reason: 'waiting', waitMs: 0 });
    if (this.#scheduler.ready > 0 || !this.#workers.spare) return;
    // A slow key's waiters would fill the prefetch window and hold up every other key, so they go to the store.
    const crowding = feeds.full;
    const stuck = this.#workers.running + this.#outcomes.detours === 0 && this.#settler.idle;
    if (subscription.order !== 'keys' && !stuck) return;
    const before = now - (crowding || stuck ? timing.pollMs : BLOCKED_MS);
    for (const transaction of this.#scheduler.transactions())
      if (transaction.arrivedAt <= before && (!transaction.row || stuck)) this.#outcomes.putAside(transaction);
  }
}

/** For a partial subscription, each message is a transaction of its own, with no number and no predecessor. */
function apart({ fragment, sender, content }: ReadFragment): ReadFragment[] {
  return singles(fragment)
    .filter(({ letters }) => letters.length > 0)
    .map(({ letters, from = 1 }) => {
      const { id, fault, after: _, across: __, place: ___, ...message } = letters[0] as StoredMessage;
      const own = { id: id ?? messageId(fragment.id, from, fragment.count), count: 1, expiresAt: fragment.expiresAt };
      const parent = own.id === fragment.id ? undefined : fragment.id;
      return {
        sender,
        content,
        parent,
        fragment: { ...own, letters: [{ ...message, fault: fault?.reason === 'unreadable' ? fault : undefined }] },
      };
    });
}
