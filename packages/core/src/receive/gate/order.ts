import type { Predecessor, Slice } from '../../model/wire/slice.ts';
import type { HeldRow } from '../../ports/store-held.ts';
import { committedBy, keyLabel } from '../../storage/held-row.ts';
import { paged } from '../../support/collections.ts';
import type { Placed, Site, Work } from '../work.ts';

const MAX_OLD_KEYS = 100_000;
const ROWS_AT_START = 2000;

interface OldRow {
  readonly transaction: string;
  readonly committedBy: number;
}

/** Works out what each transaction must wait for. */
export class Order {
  readonly #site: Site;
  /** The last unnumbered transactions to arrive. Two, so that a duplicate in between does not break the chain. */
  #latest: string[] = [];
  /** By sender and key, the newest row that has been held for so long that the sender may forget its key. */
  #oldKeys = new Map<string, OldRow>();
  #refreshedAt = Number.NEGATIVE_INFINITY;

  constructor(site: Site) {
    this.#site = site;
  }

  /** Takes up where the last consumer left off. */
  async load(): Promise<void> {
    const { context, plan } = this.#site;
    if (plan.order !== 'keys') {
      const rows = await context.store.heldList(
        { scope: plan.scope, reasons: ['waiting', 'retrying', 'failed'] },
        { limit: 1, newestFirst: true },
      );
      this.#latest = rows.filter(({ stream }) => stream === null).map(({ transaction }) => transaction);
    }
    await this.refresh(ROWS_AT_START);
  }

  get stale(): boolean {
    const { runtime, retention } = this.#site.context;
    return runtime.now() - this.#refreshedAt >= retention.sentMs / 4;
  }

  /** If it stops at `mostRows`, it stays stale. */
  async refresh(mostRows = Number.POSITIVE_INFINITY): Promise<void> {
    const { store, runtime, retention } = this.#site.context;
    const now = runtime.now();
    const oldKeys = new Map<string, OldRow>();
    const before = now - retention.sentMs / 2;
    const filter = { scope: this.#site.plan.scope };
    let read = 0;
    for await (const page of paged<HeldRow>(200, (last, limit) => store.heldList(filter, { after: last?.id, limit }))) {
      const old = page.filter(({ createdAt }) => createdAt < before);
      for (const row of old) {
        const entry = { transaction: row.transaction, committedBy: committedBy(row) };
        if (entry.committedBy < before) for (const key of row.keys) oldKeys.set(`${row.sender} ${key}`, entry);
      }
      read += old.length;
      if (old.length < page.length || read >= mostRows || oldKeys.size >= MAX_OLD_KEYS) break;
    }
    this.#oldKeys = oldKeys;
    if (read < mostRows) this.#refreshedAt = now;
  }

  /** Where arrival is the order, seals an unnumbered transaction behind the one before it. */
  chain(slice: Slice): void {
    if (this.#site.plan.order === 'keys' || slice.stream || slice.count === undefined || slice.letters[0]?.fault)
      return;
    if (this.#latest.includes(slice.id)) return;
    slice.after = this.#latest.map((id) => ({ id }));
    this.#latest = [slice.id, ...this.#latest.slice(0, 1)];
  }

  /** The predecessors that its seal names. */
  sealed({ id, seal, notes }: Work): Predecessor[] {
    const after = notes.after ? [...(seal.after ?? []), ...notes.after] : [...(seal.after ?? [])];
    if (this.#site.plan.order === 'serial' && seal.stream) {
      if (seal.number && seal.number > 1) after.push({ stream: seal.stream, number: seal.number - 1 });
      if (seal.follows) after.push(seal.follows);
    }
    return after.length > 0 ? after.filter((predecessor) => predecessor.id !== id) : after;
  }

  /** Adds the predecessors that these of its letters name, or that their keys have here. */
  addFrom(work: Work, letters: readonly Placed[]): void {
    for (const { letter } of letters) {
      if (letter.after) work.after.push(...letter.after);
      if (letter.key === undefined || this.#oldKeys.size === 0) continue;
      const row = this.#oldKeys.get(`${work.sender} ${keyLabel(letter.key)}`);
      // Only what was sent long after that row had committed can be sure to follow it, and not to precede it.
      const later = row && (work.sentAt ?? 0) > row.committedBy + this.#site.context.retention.sentMs / 2;
      if (later && work.after.at(-1)?.id !== row.transaction) work.after.push({ id: row.transaction });
    }
  }
}
