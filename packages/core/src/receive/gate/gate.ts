import { messageId } from '../../model/wire/slice.ts';
import type { Claim, ClaimResult, LedgerEntry, Span } from '../../ports/store-rows.ts';
import type { Notes } from '../../storage/held-row.ts';
import { covers } from '../../storage/spans.ts';
import type { Site, Work } from '../work.ts';

/** The gate's answer for one transaction. `busy` is the store's answer for a whole claim. */
export type Verdict =
  | 'start'
  /** An operator discarded it: it is done without a call. */
  | 'discard'
  /** The ledger has its id. Its number may not be marked yet. */
  | 'duplicate'
  /** Its number is taken, or its id is held, so another copy is the one that counts. */
  | 'copy'
  /** Its held row has changed hands. */
  | 'stale'
  /** A predecessor is not in the ledger. */
  | 'gap'
  | 'expired'
  | 'maybe-duplicate';

/** The id by which a message is deduplicated, if its transaction's id does not cover it. */
export function ownId(site: Site, work: Work, id: string | undefined, position: number): string | undefined {
  const own = id ?? (site.claimsEveryId ? messageId(work.id, position, work.seal.count) : undefined);
  return own === work.id ? undefined : own;
}

/** For a message with no id: says that a redelivery with its content was handled. */
const redeliveryMark = ({ content }: Notes): string | undefined => content && `redelivered ${content}`;

const NONE: ReadonlySet<string> = new Set();

/** Claims transactions in the ledger, with their numbers, and says which may start. */
export class Gate {
  readonly claim: Claim;
  readonly #site: Site;
  readonly #now: number;
  readonly #entries = new Map<string, LedgerEntry>();
  /** Message ids that an earlier message of this claim has used. */
  #used: Set<string> | undefined;
  #existing = NONE;
  #done = NONE;

  constructor(site: Site, works: readonly Work[]) {
    this.#site = site;
    this.#now = site.context.runtime.now();
    const spans = new Map<string, { stream: string; from: number; to: number }>();
    const held: string[] = [];
    for (const work of works) {
      const { stream, number } = work.seal;
      this.#enter(work);
      if (work.row || !stream || number === undefined) held.push(work.id);
      else {
        const span = spans.get(stream);
        if (!span) spans.set(stream, { stream, from: number, to: number });
        else if (number > span.to) span.to = number;
        else if (number < span.from) span.from = number;
      }
    }
    const probes = new Set<string>();
    const probe = (id: string | undefined): unknown => id !== undefined && !this.#entries.has(id) && probes.add(id);
    for (const { after, notes, row } of works) {
      for (const { id } of after) probe(id);
      probe(notes.parent);
      if (row) probe(redeliveryMark(notes));
    }
    this.claim = {
      scope: site.plan.scope,
      entries: [...this.#entries.values()],
      probes: [...probes],
      spans: [...spans.values()],
      held,
    };
  }

  judge(works: readonly Work[], result: ClaimResult): Verdict[] {
    const { existing, found } = result;
    if (existing.length > 0) this.#existing = new Set(existing);
    if (existing.length + found.length > 0) this.#done = new Set([...found, ...existing]);
    const versions = new Map(result.versions.map(({ transaction, version }) => [transaction, version]));
    const starting = new Set<string>();
    const chained = works.length > 1 && works.some(({ after }) => after.length > 0);
    return works.map((work) => {
      const verdict = this.#verdict(work, result.taken, versions, starting);
      if (chained && (verdict === 'start' || verdict === 'discard')) starting.add(work.id);
      return verdict;
    });
  }

  /** Whether the claim inserted this transaction's row, and so must not commit unless the transaction is done. */
  inserted({ id }: Work): boolean {
    return !this.#existing.has(id);
  }

  /** Whether it is one message of a transaction that was handled whole, before the subscription became partial. */
  coveredByParent({ notes }: Work): boolean {
    return notes.parent !== undefined && this.#done.has(notes.parent);
  }

  /** Whether this is the first message with that id. */
  admits(id: string): boolean {
    this.#used ??= new Set();
    return !this.#existing.has(id) && !this.#used.has(id) && Boolean(this.#used.add(id));
  }

  #verdict(
    work: Work,
    taken: readonly Span[],
    versions: ReadonlyMap<string, string>,
    starting: ReadonlySet<string>,
  ): Verdict {
    const { id, row, notes } = work;
    const done = this.#done;
    if (row && versions.get(id) !== row.version) return 'stale';
    if (!row && covers(taken, work.seal)) return 'copy';
    if (this.#existing.has(id)) return 'duplicate';
    if (!row && versions.has(id)) return 'copy';
    const expired = !work.discarded && work.isExpired(this.#now) && !this.#site.plan.processor.takesExpired;
    // Expiry releases the key at once, so it cannot count on a predecessor that has only started in this same batch.
    if (work.after.some(({ id: before = '' }) => !done.has(before) && (expired || !starting.has(before)))) return 'gap';
    if (work.discarded) return 'discard';
    if (expired) return 'expired';
    // Equal content alone never drops a message.
    // An original that was held and never acknowledged may find that its own redelivery has run before it.
    const overtaken =
      row && notes.content && (done.has(redeliveryMark(notes) ?? '') || this.#entries.has(redeliveryMark(notes) ?? ''));
    const repeated = notes.redelivered ? notes.content && !this.admits(notes.content) : overtaken;
    return repeated && !work.overrules('maybe-duplicate') ? 'maybe-duplicate' : 'start';
  }

  #enter(work: Work): void {
    const { retention } = this.#site.context;
    const { id, seal, letters, ownIds, notes } = work;
    const { stream, number, expiresAt = 0 } = seal;
    // Whole seconds make equal index entries, which a store can keep as one.
    const until = (keepMs: number): number => Math.ceil(Math.max(this.#now + keepMs, expiresAt) / 1000) * 1000;
    const add = (extra: string | undefined): void => {
      if (extra !== undefined && !this.#entries.has(extra))
        this.#entries.set(extra, { id: extra, keepUntil: until(retention.idsMs) });
    };
    // A number is remembered for ever in the ranges. An id that a producer chose has only the ledger.
    const chosen = !stream || work.sentAt === undefined || letters?.[0]?.letter.meta?.origin === '';
    this.#entries.set(id, { id, stream, number, keepUntil: until(chosen ? retention.idsMs : retention.sentMs) });
    if (letters) for (const { letter, position } of letters) add(ownId(this.#site, work, letter.id, position));
    ownIds?.forEach(add);
    add(notes.content);
    if (notes.redelivered) add(redeliveryMark(notes));
    this.#site.plan.processor.locks?.(work).forEach(add);
  }
}
