import { type Fragment, weightOf } from '../../model/wire/fragment.ts';
import { heldPages } from '../../storage/held-row.ts';
import { sum } from '../../support/collections.ts';
import type { SubscriptionContext } from '../context.ts';

type Needs = Pick<SubscriptionContext, 'maxStagedBytes' | 'runtime' | 'store' | 'subscription' | 'timing'>;

/** Keeps a subscription's uncommitted parts within their bound. They are only a cache, which repair refills. */
export class StagedBytes {
  readonly #context: Needs;
  #bytes = 0;
  #countedAt = Number.NEGATIVE_INFINITY;

  constructor(context: Needs) {
    this.#context = context;
  }

  /** The fragments that there is room for. There is always room for committed ones. */
  async admit(fragments: readonly Fragment[]): Promise<Fragment[]> {
    const { runtime, timing, maxStagedBytes } = this.#context;
    if (runtime.elapsed() - this.#countedAt >= timing.pollMs) await this.#count();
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
