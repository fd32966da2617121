import type { Context } from '../context.ts';
import { scopes } from '../names.ts';
import type { Subscriber } from '../receive/subscription.ts';
import type { Plan } from '../receive/work.ts';
import { Job } from '../support/job.ts';
import { Records } from '../support/records.ts';

/** By destination. Once written it stays, so that what triggers passed on is never left behind. */
export const frontsOf = ({ runtime }: Context): Records<{ active: boolean }> =>
  new Records(runtime, 'state', scopes.fronts);

/**
 * Puts the application's subscription behind a destination's triggers. While there are any, the trigger service reads
 * the broker under the same ledger, and the application handles what the service passes on through the store.
 */
export class Front {
  readonly #context: Context;
  readonly #main: Subscriber;
  readonly #add: (plan: Plan) => Subscriber;
  readonly #job: Job;
  readonly #off: () => void;
  #passed: Subscriber | undefined;
  /** The version that has been acted on in full. */
  #version: string | null | undefined;
  #stopped = false;

  constructor(context: Context, main: Subscriber, add: (plan: Plan) => Subscriber) {
    this.#context = context;
    this.#main = main;
    this.#add = add;
    this.#job = new Job(context, () => this.refresh());
    const call = (version: string | null): void => {
      if (version !== this.#version) this.#job.wake();
    };
    this.#off = context.poller.on({ when: 'version', scope: scopes.fronts, key: main.plan.destination.name, call });
  }

  async refresh(): Promise<void> {
    const { store } = this.#context;
    const { plan } = this.#main;
    const scope = scopes.passed(plan.destination.name);
    const record = await frontsOf(this.#context).get(store, plan.destination.name);
    // After the last trigger goes, what it passed on is handled first, or newer messages would overtake it.
    const draining =
      record?.value.active === false &&
      (
        await store.poll({
          now: this.#context.runtime.now() + this.#context.timing.leaseMs,
          sender: '',
          heldScopes: [scope],
          recordScopes: [],
          watch: [],
        })
      ).heldScopes[0] === true;
    if (this.#stopped) return;
    if (record) this.#passed ??= this.#add({ ...plan, scope, source: 'store', partial: false });
    this.#main.setPaused('triggers', record?.value.active === true || draining);
    await Promise.all([this.#main.apply(), this.#passed?.apply()]);
    this.#version = draining ? undefined : (record?.version ?? null);
  }

  stop(): Promise<void> {
    this.#stopped = true;
    this.#off();
    return this.#job.stop();
  }
}
