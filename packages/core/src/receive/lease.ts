import { namespaces } from '../model/names.ts';
import { Records, won } from '../storage/records.ts';
import { Job } from '../support/job.ts';
import { Semaphore } from '../support/semaphore.ts';
import type { SubscriptionBasics } from './context.ts';

type Needs = Pick<
  SubscriptionBasics,
  'poller' | 'replica' | 'report' | 'runtime' | 'store' | 'subscription' | 'timing'
>;

const KEY = 'holder';

/** Chooses the one replica that consumes where order needs a single consumer. The others stand by. */
export class Lease {
  readonly #context: Needs;
  readonly #onChange: () => void;
  readonly #records: Records<string>;
  readonly #job: Job;
  readonly #off: () => void;
  readonly #attempting = new Semaphore(1);
  #version: string | undefined;
  /** On the monotonic clock. */
  #until = 0;
  /** The holder's version as it was last seen, and since when. */
  #seen: { version: string | null; since: number } | undefined;

  /** `onChange` is called whenever `held` may have changed. */
  constructor(context: Needs, onChange: () => void) {
    const { subscription } = context;
    this.#context = context;
    this.#onChange = onChange;
    this.#records = new Records(context.runtime, 'state', namespaces.lease(subscription.namespace));
    this.#job = new Job(context, () => this.take());
    const tick = (): void => {
      if (this.#version === undefined) return;
      if (!this.held) onChange();
      this.#job.wake();
    };
    this.#off = context.poller.on(
      { when: 'tick', call: tick },
      { when: 'due', rows: this.#records, call: this.#job.wake },
      { when: 'version', namespace: this.#records.namespace, key: KEY, call: this.#see },
    );
  }

  get held(): boolean {
    return this.#context.runtime.elapsed() < this.#until;
  }

  /** Takes the lease if it is free, or renews it. Two attempts at once would each take the other for another replica's. */
  async take(): Promise<void> {
    const release = await this.#attempting.acquire();
    await this.#attempt().finally(release);
  }

  /** Frees it for a replica that stands by. */
  async release(): Promise<void> {
    this.#off();
    await this.#job.stop();
    this.#until = 0;
    if (this.#version !== undefined)
      await won(this.#context.store.write({ records: [this.#records.touch(KEY, 0, this.#version)] }));
  }

  /** A database that was restored may have no lease to fall due, and after a clock is set back, one falls due very late. */
  readonly #see = (version: string | null): void => {
    if (this.#seen?.version !== version) this.#seen = { version, since: this.#context.runtime.elapsed() };
    if (version === null || this.#isAbandoned(version)) this.#job.wake();
  };

  #isAbandoned(version: string): boolean {
    const { runtime, timing } = this.#context;
    return this.#seen?.version === version && runtime.elapsed() - this.#seen.since > 2 * timing.leaseMs;
  }

  async #attempt(): Promise<void> {
    const { store, runtime, timing, replica } = this.#context;
    const current =
      this.#version === undefined ? await this.#records.get(store, KEY) : { version: this.#version, dueAt: 0 };
    if (current && (current.dueAt ?? 0) > runtime.now() && !this.#isAbandoned(current.version)) return;
    const until = runtime.elapsed() + timing.leaseMs;
    const write = this.#records.replace(KEY, current, replica, runtime.now() + timing.leaseMs);
    const taken = await won(store.write({ records: [write] }));
    [this.#version, this.#until] = taken ? [write.version, until] : [undefined, 0];
    // Every time: during a slow write the lease may have lapsed, whether or not a tick saw that.
    this.#onChange();
  }
}
