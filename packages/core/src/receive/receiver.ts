import { describeError } from '../model/errors.ts';
import type { Control } from '../model/wire/control.ts';
import { type Arrival, hasFlags, readDelivery } from '../model/wire/read.ts';
import { type Letter, messageId, singles } from '../model/wire/slice.ts';
import { isRepaired, senderOf } from '../model/wire/stream.ts';
import { sum } from '../support/collections.ts';
import { Job } from '../support/job.ts';
import { aborted, sleep } from '../support/time.ts';
import { type Assembled, Assembler, type Piece } from './boundaries/assembler.ts';
import { FlagReader } from './boundaries/flags.ts';
import { Breaker } from './breaker.ts';
import { Feed } from './feed.ts';
import { Order } from './gate/order.ts';
import { type InHand, Watcher } from './gate/watcher.ts';
import { Holder } from './held/holder.ts';
import { Loader, type LoaderParts } from './held/loader.ts';
import { Runner } from './held/runner.ts';
import { Sweeper } from './held/sweeper.ts';
import { Outcomes } from './outcomes.ts';
import { Scheduler } from './scheduler.ts';
import { Settler } from './settler.ts';
import { countDuplicate, type Plan, Receipt, type Site, Work } from './work.ts';
import { Workers } from './workers.ts';

/** The longest that a transaction waits in memory for another while it is in nobody's way. */
const BLOCKED_MS = 30_000;
/** The longest that it waits there for a handler to be free. */
const UNSTARTED_MS = 120_000;

export const needsSoleConsumer = ({ order, destination, source }: Plan): boolean =>
  source === 'broker' && (order !== 'keys' || destination.flags);

/** A subscription while it runs. Its one rule: a delivery is handled or held, durably, and only then acknowledged. */
export class Receiver {
  readonly #site: Site;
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
  readonly #watcher: Watcher | undefined;
  readonly #flags: FlagReader | undefined;
  readonly #refresher: Job;
  readonly #feeds: Feed[] = [];
  readonly #off: () => void;
  #stopping = false;

  static async open(site: Site): Promise<Receiver> {
    const order = new Order(site);
    await order.load();
    return new Receiver(site, order);
  }

  private constructor(site: Site, order: Order) {
    const { context, plan } = site;
    this.#site = site;
    this.#order = order;
    const scheduler = new Scheduler(plan.order === 'serial', () => this.#workers.wake());
    const holder = new Holder(site, (dueAt) => this.#runner.wakeAt(dueAt));
    const settler = new Settler(site, scheduler, (wokeWaiters) => this.#runner.settled(wokeWaiters));
    const breaker = new Breaker(context.runtime, plan.outageMs, () => this.#workers.wake());
    const outcomes = new Outcomes(site, { scheduler, holder, settler, breaker });
    const watcher =
      plan.partial || plan.source === 'store'
        ? undefined
        : new Watcher(
            site,
            () => this.#inHand(),
            () => this.#sweeper.soon(),
          );
    [this.#scheduler, this.#holder, this.#settler, this.#outcomes, this.#watcher] = [
      scheduler,
      holder,
      settler,
      outcomes,
      watcher,
    ];
    const reread: LoaderParts['reread'] = (received, path, ack) =>
      this.accept(new Receipt(path, { ...received, redelivered: false, ack }));
    const loader = new Loader(site, { outcomes, order, reread });
    this.#breaker = breaker;
    this.#workers = new Workers(site, { scheduler, outcomes, settler, loader, breaker });
    this.#runner = new Runner(site, { scheduler, outcomes, holder, loader });
    this.#sweeper = new Sweeper(site, watcher, (awaited) => holder.wakeWaiters(awaited));
    this.#assembler = new Assembler(context.runtime, (whole) => this.#begin(whole), this.#stage);
    this.#flags =
      plan.destination.flags && !plan.partial && plan.source !== 'store' ? new FlagReader(site, holder) : undefined;
    this.#refresher = new Job(context, () => order.refresh());
    this.#off = context.poller.on({ when: 'tick', call: () => this.#tick() });
  }

  /** Transactions in memory, and whether any are on their way to the store. */
  get inHand(): number {
    return this.#scheduler.size + [...this.#assembler.slices()].length + (this.#holder.idle ? 0 : 1);
  }

  /** Why it is not getting its work done, if a broker that is away is not the reason. */
  get problem(): string | undefined {
    const refusal = this.#feeds.find(({ consumer }) => consumer.refusal)?.consumer.refusal;
    if (refusal) return describeError(refusal);
    const { outage } = this.#breaker;
    return outage === undefined ? this.#workers.problem : `Its handler keeps failing: ${outage}`;
  }

  /** Starts consuming on every path. A path that is down delays nothing for long, and is joined when it returns. */
  async consume(): Promise<void> {
    const { context, plan } = this.#site;
    for (const path of plan.destination.receiveVia)
      this.#feeds.push(new Feed(this.#site, path, needsSoleConsumer(plan), this.accept));
    const attempts = this.#feeds.map(({ consumer }) => consumer.ready);
    const all = Promise.all(attempts);
    const started = new AbortController();
    const first = Promise.any(attempts.map(async (ready) => (await ready) || Promise.reject())).catch(() => all);
    try {
      await Promise.race([all, first.then(() => sleep(250, started.signal, context.runtime))]);
      all.catch(context.report);
    } finally {
      started.abort();
    }
  }

  /** Takes a delivery, and says how many messages it had. */
  readonly accept = (receipt: Receipt): number => {
    const { context, plan } = this.#site;
    if (this.#stopping) return 1;
    const counts = context.counters.path(plan.destination.name, receipt.path);
    if (this.#flags && hasFlags(receipt.delivery.message)) {
      counts.received++;
      this.#flags.add(receipt);
      return 1;
    }
    const reading = readDelivery(receipt.delivery, plan.destination.plain, context.runtime);
    if ('control' in reading) this.#control(reading.control, receipt);
    else {
      for (const arrival of reading.arrivals) {
        counts.received += arrival.slice.letters.length;
        const split = plan.partial && !arrival.slice.uncommitted && !isRepaired(arrival.slice.stream ?? '');
        if (split) for (const single of apart(arrival)) this.#route({ arrival: single, receipt: receipt.share() });
        else this.#route({ arrival, receipt: receipt.share() });
      }
    }
    receipt.settle();
    return 'arrivals' in reading ? sum(reading.arrivals, ({ slice }) => slice.letters.length) : 1;
  };

  wake(): void {
    this.#runner.wakeAt(0);
  }

  /** Lets running handlers finish until `deadline` aborts, and gives back what has not started. */
  async stop(deadline: AbortSignal): Promise<void> {
    const { runtime } = this.#site.context;
    const until = async (condition: () => boolean, signal: AbortSignal): Promise<void> => {
      while (!condition() && !signal.aborted) await sleep(2, signal, runtime);
    };
    const late = aborted(deadline);
    this.#workers.stop();
    this.#off();
    await Promise.race([
      late,
      Promise.all([...this.#feeds.map(({ consumer }) => consumer.stop()), this.#runner.pause(), this.#flags?.stop()]),
    ]);
    this.#stopping = true;
    this.#assembler.spillAll();
    await until(() => this.#workers.running + this.#outcomes.detours === 0 && this.#settler.idle, deadline);
    this.#workers.abort();
    this.#breaker.stop();
    for (const work of [...this.#scheduler.works()]) {
      // The broker cannot take back a held row, and would turn a message with no id into a doubtful redelivery.
      const keep = work.row || work.notes.content || this.#site.plan.source === 'app';
      if (keep && work.state !== 'committed') this.#holder.hold(work, { reason: 'waiting', waitMs: 0 });
      if (work.state !== 'committed') work.state = 'gone';
    }
    await until(() => this.#holder.idle, deadline);
    const jobs = [
      this.#holder,
      this.#settler,
      this.#outcomes,
      this.#runner,
      this.#sweeper,
      this.#watcher,
      this.#refresher,
    ];
    await Promise.race([late, Promise.all(jobs.map((job) => job?.stop()))]);
    await Promise.all(this.#feeds.map(({ consumer }) => consumer.close()));
  }

  #control(control: Control, receipt: Receipt): void {
    if (control.kind === 'announce') this.#watcher?.announced(control);
    else if (control.kind === 'rollback') this.#holder.rollBack(control.transaction, receipt.share());
  }

  #route(piece: Piece): void {
    const { arrival, receipt } = piece;
    const { slice, sender } = arrival;
    this.#watcher?.notice(slice);
    for (const voided of slice.voids ?? [])
      if (senderOf(voided.stream) === sender) this.#holder.discard(voided, sender, receipt.share());
    if (slice.letters.length === 0 && slice.count === undefined) {
      receipt.settle();
      return;
    }
    const twin = this.#scheduler.get(slice.id);
    // A leased row may change hands, and may be incomplete by an operator's leave, so only the store can vouch for it.
    const covered = twin && !twin.row && twin.seal.number === slice.number && twin.seal.stream === slice.stream;
    if (covered || (slice.count === slice.letters.length && this.#settler.knowsTaken(slice))) {
      countDuplicate(this.#site, { id: slice.id, sender }, slice.letters.length);
      if (covered) twin.receipts.push(receipt);
      else receipt.settle();
      return;
    }
    this.#order.chain(slice);
    // A redelivery may be what killed the last process. From the store it runs under a lease, where a death shows.
    if (slice.uncommitted || receipt.delivery.redelivered || twin) {
      this.#assembler.spill(slice.id);
      this.#stage(piece);
    } else this.#assembler.add(piece);
  }

  readonly #stage = ({ arrival, receipt }: Piece): void => this.#holder.stage(arrival, receipt);

  #begin({ pieces, seal, letters }: Assembled): void {
    const [{ arrival, receipt }] = pieces as [Piece];
    const { slice, sender, content, parent } = arrival;
    if (this.#scheduler.get(slice.id)) {
      pieces.forEach(this.#stage);
      return;
    }
    const work = new Work(
      slice.id,
      sender,
      seal,
      { path: receipt.path, content, parent },
      this.#site.context.runtime.elapsed(),
    );
    for (const piece of pieces) work.receipts.push(piece.receipt);
    work.letters = letters;
    work.after = this.#order.sealed(work);
    this.#order.addFrom(work, letters);
    this.#scheduler.add(work);
    this.#scheduler.queue(work);
  }

  *#inHand(): Generator<InHand> {
    for (const { seal, arrivedAt, row } of this.#scheduler.works())
      if (!row) yield { stream: seal.stream, number: seal.number, arrivedAt };
    yield* this.#assembler.slices();
    yield* this.#holder.slices();
  }

  #tick(): void {
    const { context, plan } = this.#site;
    const now = context.runtime.elapsed();
    if (this.#order.stale) this.#refresher.wake();
    for (const feed of this.#feeds) feed.review();
    this.#workers.review();
    this.#sweeper.tick();
    // Brokers take back what stays unacknowledged for long, and another replica may have time for it.
    if (plan.order === 'keys')
      for (const work of this.#scheduler.takeStale(now - UNSTARTED_MS))
        this.#outcomes.hold(work, { reason: 'waiting', waitMs: 0 });
    if (this.#scheduler.ready > 0 || !this.#workers.spare) return;
    // A slow key's waiters would fill the prefetch window and hold up every other key, so they go to the store.
    const crowding = this.#feeds.some(({ full }) => full);
    const stuck = this.#workers.running + this.#outcomes.detours === 0 && this.#settler.idle;
    if (plan.order !== 'keys' && !stuck) return;
    const before = now - (crowding || stuck ? context.timing.pollMs : BLOCKED_MS);
    for (const work of this.#scheduler.works())
      if (work.arrivedAt <= before && (!work.row || stuck)) this.#outcomes.putAside(work);
  }
}

/** For a partial subscription, each message is a transaction of its own, with no number and no predecessor. */
function apart({ slice, sender, content }: Arrival): Arrival[] {
  return singles(slice)
    .filter(({ letters }) => letters.length > 0)
    .map(({ letters, from = 1 }) => {
      const { id, fault, after: _, ...letter } = letters[0] as Letter;
      const own = { id: id ?? messageId(slice.id, from, slice.count), count: 1, expiresAt: slice.expiresAt };
      const parent = own.id === slice.id ? undefined : slice.id;
      return {
        sender,
        content,
        parent,
        slice: { ...own, letters: [{ ...letter, fault: fault?.reason === 'unreadable' ? fault : undefined }] },
      };
    });
}
