import type { Context } from '../../environment/context.ts';
import { namespaces } from '../../model/names.ts';
import type { SubscriptionControl } from '../../receive/control.ts';
import type { SubscriptionSettings } from '../../receive/settings.ts';
import type { Front, PutInFront } from '../../receive/subscriptions.ts';
import { anyDue } from '../../storage/reads.ts';
import { Job } from '../../support/job.ts';
import { Semaphore } from '../../support/semaphore.ts';
import { frontsOf, knownAfter, noticeMs } from './catalog.ts';
import { Passing } from './passing.ts';

type Needs = Pick<Context, 'events' | 'poller' | 'replica' | 'report' | 'runtime' | 'store' | 'timing'>;

/** Triggers stand only in front of a destination's own subscription, which has no group. */
export const behindTriggers =
  (context: Needs): PutInFront =>
  (main, add) =>
    main.subscription.group === undefined && main.subscription.source === 'broker'
      ? new TriggerFront(context, main, add)
      : undefined;

/**
 * Puts the application's subscription behind a destination's triggers. While there are any, the trigger service reads
 * the broker under the same ledger, and the application handles what the service passes on through the store.
 */
class TriggerFront implements Front {
  readonly #context: Needs;
  readonly #main: SubscriptionControl;
  readonly #add: (subscription: SubscriptionSettings) => SubscriptionControl;
  readonly #job: Job;
  readonly #off: () => void;
  readonly #refreshing = new Semaphore(1);
  #behind: { passing: Passing; passed: SubscriptionControl; passer: SubscriptionControl } | undefined;
  /** Until when another replica may still be passing messages on, on the monotonic clock. */
  #quietAt = 0;
  /** The version whose notice `#quietAt` covers. */
  #noticed: string | undefined;
  /** The version that has been acted on in full. */
  #version: string | null | undefined;
  #stopped = false;

  constructor(
    context: Needs,
    main: SubscriptionControl,
    add: (subscription: SubscriptionSettings) => SubscriptionControl,
  ) {
    this.#context = context;
    this.#main = main;
    this.#add = add;
    this.#job = new Job(context, () => this.refresh());
    const call = (version: string | null): void => {
      if (version !== this.#version) this.#job.wake();
    };
    this.#off = context.poller.on({
      when: 'version',
      namespace: namespaces.fronts,
      key: main.subscription.destination.name,
      call,
    });
  }

  /** One at a time, or an older reading could be acted on last. */
  async refresh(): Promise<void> {
    const release = await this.#refreshing.acquire();
    await this.#follow().finally(release);
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    this.#off();
    await Promise.all([this.#job.stop(), this.#behind?.passing.stop()]);
  }

  async #follow(): Promise<void> {
    const { store } = this.#context;
    const record = await frontsOf(this.#context).get(store, this.#main.subscription.destination.name);
    if (record && !record.value.active && record.version !== this.#noticed) {
      this.#noticed = record.version;
      this.#quietAt = Math.max(this.#quietAt, knownAfter(this.#context, record.value));
    }
    const state = !record ? 'direct' : record.value.active ? 'triggers' : await this.#aftermath();
    if (this.#stopped) return;
    if (record) this.#behind ??= this.#standBehind();
    const { passed, passer } = this.#behind ?? {};
    this.#main.setPaused('triggers', state !== 'direct');
    passer?.setPaused('triggers', state !== 'stuck');
    await Promise.all([this.#main.apply(), passed?.apply(), passer?.apply()]);
    this.#version = state === 'direct' || state === 'triggers' ? (record?.version ?? null) : undefined;
  }

  #standBehind(): { passing: Passing; passed: SubscriptionControl; passer: SubscriptionControl } {
    const { subscription } = this.#main;
    const passing = new Passing(this.#context, subscription.destination.name, () => passed.wake());
    const passed = this.#add({ ...subscription, namespace: passing.namespace, source: 'store', partial: false });
    const theApps = { declaration: undefined, rateLimit: undefined, onFailure: undefined };
    return {
      passing,
      passed,
      passer: this.#add({ ...subscription, ...theApps, processor: passing.all, batchSize: 0 }),
    };
  }

  /**
   * After the last trigger goes, what it passed on is handled first, or newer messages would overtake it. While some of
   * that is stuck, the newer ones take the same way, so that only their own keys wait.
   */
  async #aftermath(): Promise<'stuck' | 'draining' | 'direct'> {
    const { store, runtime, timing } = this.#context;
    const namespace = namespaces.passed(this.#main.subscription.destination.name);
    const [now, elapsed] = [runtime.now(), runtime.elapsed()];
    // In this order: a row that is no longer due has been handled, or is stuck by the next read.
    const [due] = await anyDue(store, [{ table: 'held', namespace }], now + 2 * timing.leaseMs);
    const stuck = await store.scan('held', {
      namespace,
      reasons: ['retrying', 'failed', 'unreadable', 'unhandled'],
      limit: 1,
    });
    if (stuck.length === 0) return due || elapsed < this.#quietAt ? 'draining' : 'direct';
    this.#quietAt = Math.max(this.#quietAt, elapsed + noticeMs(this.#context));
    return 'stuck';
  }
}
