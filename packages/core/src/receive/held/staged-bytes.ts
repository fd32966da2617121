import type { Slice } from '../../model/wire/slice.ts';
import { weightOf } from '../../model/wire/slice.ts';
import type { HeldRow } from '../../ports/store-held.ts';
import { paged, sum } from '../../support/collections.ts';
import type { Site } from '../work.ts';

/** Keeps a subscription's uncommitted parts within their bound. They are only a cache, which repair refills. */
export class StagedBytes {
  readonly #site: Site;
  #bytes = 0;
  #countedAt = Number.NEGATIVE_INFINITY;

  constructor(site: Site) {
    this.#site = site;
  }

  /** The slices that there is room for. There is always room for committed ones. */
  async admit(slices: readonly Slice[]): Promise<Slice[]> {
    const { runtime, timing, maxStagedBytes } = this.#site.context;
    if (runtime.elapsed() - this.#countedAt >= timing.pollMs) await this.#count();
    return slices.filter(({ uncommitted, letters }) => {
      if (!uncommitted) return true;
      const bytes = this.#bytes + sum(letters, weightOf);
      if (bytes <= maxStagedBytes) this.#bytes = bytes;
      return bytes <= maxStagedBytes;
    });
  }

  /** Other replicas stage too, and commits release parts. */
  async #count(): Promise<void> {
    const { store, runtime } = this.#site.context;
    const filter = { scope: this.#site.plan.scope, reasons: ['staged'] };
    let bytes = 0;
    for await (const page of paged<HeldRow>(1000, (last, limit) =>
      store.heldList(filter, { after: last?.id, limit }),
    )) {
      bytes += sum(page, (row) => row.bytes);
    }
    this.#bytes = bytes;
    this.#countedAt = runtime.elapsed();
  }
}
