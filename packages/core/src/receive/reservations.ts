import { Gate } from '../gate/gate.ts';
import type { Reserver } from '../ports/store.ts';
import { Job } from '../support/job.ts';
import { IDLE_MARGIN_MS } from './call.ts';
import type { Scheduler } from './scheduler.ts';
import type { Site, Work } from './work.ts';

/** What a lane runs next. */
export interface Turn {
  readonly works: Work[];
  readonly reserved: boolean;
  /** It waits for the lane's previous turn, whose commit its claim goes out with. */
  readonly early?: boolean;
}

/** With fewer than this waiting, asking about them together saves nothing. */
const BACKLOG = 8;
/** A reservation that waits this long shows handlers so slow that a round trip does not matter to them. */
const PATIENCE_MS = 1000;
const REST_MS = 10_000;
const RELEASE_MS = 10;
/** Load comes in bursts, and the reserver stays from one to the next. */
const LINGER_MS = 100;

/**
 * Saves a round trip for each transaction under load. The gate is asked about many at once, and the store keeps other
 * workers off those that may start. Each one's own claim then needs no answer, and can leave with its handler's first
 * statement. That claim still decides whether the effect commits; a reservation only keeps a handler from running in vain.
 */
export class Reservations {
  readonly #site: Site;
  readonly #scheduler: Scheduler;
  readonly #onReady: () => void;
  readonly #job: Job;
  #reserver: Reserver | undefined;
  /** In order, and ahead of all that the scheduler has ready. One that could not be reserved is claimed as usual. */
  #queue: { work: Work; reserved: boolean; at: number }[] = [];
  #ended: string[] = [];
  #inUse = 0;
  #asking = false;
  #usedAt = 0;
  #restUntil = 0;
  #stopped = false;

  constructor(site: Site, scheduler: Scheduler, onReady: () => void) {
    this.#site = site;
    this.#scheduler = scheduler;
    this.#onReady = onReady;
    this.#job = new Job(site.context, () => this.#run());
    this.#stopped =
      site.plan.batchSize > 0 || site.plan.processor.locks !== undefined || site.context.store.reserver === undefined;
  }

  /** How many transactions a lane could take now. */
  get ready(): number {
    return this.#queue.length + (this.#asking ? 0 : this.#scheduler.ready);
  }

  get open(): boolean {
    return this.#reserver !== undefined;
  }

  /** The next transactions in order. Call `end` for a reserved one once its store transaction is over. */
  take(now: number): Turn | undefined {
    if (!this.#job.running && this.#wanted(now) && this.#room >= (this.#reserver?.capacity ?? 0) / 4) this.#job.wake();
    const next = this.#queue.shift();
    if (next) {
      if (next.reserved) this.#inUse++;
      return { works: [next.work], reserved: next.reserved };
    }
    const works = this.#asking ? undefined : this.#scheduler.take(this.#site.plan.batchSize, now);
    return works && { works, reserved: false };
  }

  end({ id }: Work): void {
    this.#inUse--;
    if (this.#ended.push(id) === 1) this.#job.wakeIn(RELEASE_MS);
  }

  /** Call this now and then. It keeps the reserver alive while it is needed, and no longer. */
  review(): void {
    const now = this.#site.context.runtime.now();
    if ((this.#queue[0]?.at ?? now) <= now - PATIENCE_MS) {
      this.#restUntil = now + REST_MS;
      this.#giveBack();
    }
    if (this.#reserver) this.#job.wake();
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#job.stop();
    await this.#close();
  }

  get #room(): number {
    return Math.max(0, (this.#reserver?.capacity ?? 0) - this.#queue.length - this.#inUse);
  }

  #wanted(now: number): boolean {
    return !this.#stopped && this.#scheduler.ready >= BACKLOG && now >= this.#restUntil;
  }

  async #run(): Promise<void> {
    const { context, plan } = this.#site;
    const { store, runtime } = context;
    if (!this.#reserver && this.#wanted(runtime.now())) {
      // Also the rest after an attempt that throws.
      this.#restUntil = runtime.now() + REST_MS;
      this.#reserver = await store.reserver?.(plan.scope, plan.timeoutMs + IDLE_MARGIN_MS);
      if (this.#reserver) this.#restUntil = 0;
    }
    if (!this.#reserver) return;
    const now = runtime.now();
    const works = this.#wanted(now)
      ? this.#scheduler.takeWhile(this.#room, (work) => isReservable(this.#site, work))
      : [];
    if (works.length + this.#queue.length + this.#inUse === 0) {
      // There is a backlog, of a kind that cannot be reserved.
      if (this.#wanted(now)) this.#restUntil = now + PATIENCE_MS;
      if (now - this.#usedAt >= LINGER_MS) return this.#close();
      this.#job.gather(LINGER_MS);
      if (this.#ended.length === 0) return;
    }
    if (works.length > 0) this.#usedAt = now;
    const gate = new Gate(this.#site, works);
    let starting: boolean[] = [];
    this.#asking = works.length > 0;
    try {
      const result = await this.#reserver.exchange(this.#ended.splice(0), gate.claim);
      starting = gate.judge(works, result).map((verdict) => verdict === 'start');
    } catch (error) {
      this.#restUntil = now + REST_MS;
      for (const entry of this.#queue) entry.reserved = false;
      await this.#close();
      throw error;
    } finally {
      await this.#admit(works, starting, now);
    }
  }

  async #admit(works: readonly Work[], starting: readonly boolean[], at: number): Promise<void> {
    const refused = works.filter((_, index) => !starting[index]).map(({ id }) => id);
    // Their own claims would wait for their reservations. If this fails, the connection and its locks are gone.
    if (refused.length > 0)
      await this.#reserver?.exchange(refused, new Gate(this.#site, []).claim).catch(() => this.#close());
    for (const [index, work] of works.entries())
      this.#queue.push({ work, reserved: this.open && starting[index] === true, at });
    this.#asking = false;
    if (this.#ended.length > 0) this.#job.wakeIn(RELEASE_MS);
    this.#onReady();
  }

  #giveBack(): void {
    const entries = this.#queue.splice(0);
    this.#ended.push(...entries.map(({ work }) => work.id));
    this.#scheduler.putBack(entries.map(({ work }) => work));
  }

  async #close(): Promise<void> {
    const reserver = this.#reserver;
    this.#reserver = undefined;
    this.#ended = [];
    await reserver?.close();
  }
}

/** Only where the claim is one id, which is nearly always. */
function isReservable(site: Site, { suspect, discarded, notes, letters }: Work): boolean {
  if (suspect || discarded || notes.content || notes.parent) return false;
  return !site.claimsEveryId && letters !== undefined && letters.every(({ letter }) => letter.id === undefined);
}
