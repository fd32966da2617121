import { type Fragment, weightOf } from '../../model/wire/fragment.ts';
import type { SubscriptionContext } from '../../receive/context.ts';
import type { AheadBound } from '../../receive/hooks.ts';
import { heldPages } from '../../storage/held-row.ts';
import { sum } from '../../support/collections.ts';
import { Job } from '../../support/job.ts';

type Needs = Pick<SubscriptionContext, 'maxStagedBytes' | 'report' | 'runtime' | 'store' | 'subscription' | 'timing'>;

/** Keeps a subscription's uncommitted parts within their bound. They are only a cache, which repair refills. */
export class StagedBytes implements AheadBound {
  readonly #context: Needs;
  #bytes = 0;
  #countedAt: number | undefined;
  readonly #job: Job;

  constructor(context: Needs) {
    this.#context = context;
    this.#job = new Job(context, () => this.#count());
  }

  stop(): Promise<void> {
    return this.#job.stop();
  }

  async admit(fragments: readonly Fragment[]): Promise<Fragment[]> {
    const { runtime, timing, maxStagedBytes } = this.#context;
    if (this.#countedAt === undefined) await this.#count();
    // Not awaited: it reads every held row, and acknowledgements wait behind this.
    else if (runtime.elapsed() - this.#countedAt >= timing.pollMs && !this.#job.running) this.#job.wake();
    return fragments.filter(({ uncommitted, letters }) => {
      if (!uncommitted) return true;
      const bytes = this.#bytes + sum(letters, weightOf);
      if (bytes <= maxStagedBytes) this.#bytes = bytes;
      return bytes <= maxStagedBytes;
    });
  }

  /** Other replicas stage too, and commits release parts. */
  async #count(): Promise<void> {
    const { store, runtime } = this.#context;
    const filter = { namespace: this.#context.subscription.namespace, reasons: ['staged'] };
    let bytes = 0;
    for await (const page of heldPages(store, filter, 1000)) bytes += sum(page, (row) => row.bytes);
    this.#bytes = bytes;
    this.#countedAt = runtime.elapsed();
  }
}
