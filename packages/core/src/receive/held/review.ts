import type { Reason } from '../../model/reasons.ts';
import type { Seal, Slice, Void } from '../../model/wire/slice.ts';
import type { Amendment, HeldRow, HeldState } from '../../ports/store-held.ts';
import type { Writes } from '../../ports/store-rows.ts';
import { amend, announceHeld, keysOf, type Notes, notesOf } from '../../storage/held-row.ts';
import { covers, type MaybeNumbered, spansOf, taken } from '../../storage/spans.ts';
import { sum } from '../../support/collections.ts';
import { whatIsMissing } from '../boundaries/verify.ts';
import { labelOf, labelsOf } from '../gate/blockers.ts';
import { countDuplicate, type Outcome, type Site, type Work } from '../work.ts';

/** Everything that has just happened to one held transaction in this process. */
export interface Case {
  /** Staged a moment ago. */
  readonly slices: Slice[];
  held?: { readonly work: Work; readonly outcome: Outcome };
  /** This process leased it, incomplete, when its time was up. */
  overdue?: boolean;
  rolledBack?: boolean;
  voided?: Void;
}

/** Decides what becomes of held rows, from one reading of the store, as one write. It fails if any of them has changed. */
export class Review {
  readonly #site: Site;
  readonly #now: number;
  readonly #amend: Amendment[] = [];
  readonly #remove: { scope: string; transaction: string; expect: string }[] = [];
  readonly #numbers: MaybeNumbered[] = [];
  readonly #recorded: string[] = [];
  readonly #forget: string[] = [];
  readonly #reports: (() => void)[] = [];
  /** What no longer holds up its waiters. */
  readonly released: string[] = [];
  /** When rows will be due. */
  readonly dueTimes = new Set<number>();

  constructor(site: Site) {
    this.#site = site;
    this.#now = site.context.runtime.now();
  }

  async run(cases: ReadonlyMap<string, Case>): Promise<void> {
    const { store } = this.#site.context;
    const { scope } = this.#site.plan;
    // Rows first. If another replica takes one's number after this read, that changes its version too, and the write fails.
    const rows = (await store.held(scope, [...cases.keys()])).map((row) => ({
      row,
      notes: notesOf(row),
      seal: sealIn(row),
    }));
    const open = rows.filter(({ notes }) => !notes.whole);
    const spans = spansOf(open.map(({ row, seal }) => seal ?? row));
    const present = new Set(rows.map(({ row }) => row.transaction));
    const gone = [...cases].filter(([id, { slices }]) => !present.has(id) && slices.length > 0);
    const ids = [
      ...open.map(({ row }) => row.transaction),
      ...gone.map(([id]) => id),
      ...[...cases.values()].flatMap(reliedOn),
    ];
    const [recorded, ranges] = await Promise.all([
      ids.length > 0 ? store.recorded(scope, [...new Set(ids)]).then((found) => new Set(found)) : new Set<string>(),
      spans.length > 0 ? store.ranges(scope, spans, cases.size) : [],
    ]);
    for (const [id, { slices }] of gone) if (recorded.has(id)) this.#numbers.push(...slices);
    const done = ranges.filter(({ kind }) => kind === 'taken');
    for (const { row, notes, seal } of rows) {
      const news = this.#confirm(cases.get(row.transaction) as Case, recorded);
      const claimed = recorded.has(row.transaction) && !news.held?.outcome.unclaim;
      if (notes.whole) this.#whole(row, news);
      else if (claimed || covers(done, seal ?? row)) this.#duplicate(row, seal, news, claimed);
      else await this.#open(row, notes, seal, news);
    }
    if (this.#amend.length + this.#remove.length + this.#numbers.length > 0) await store.write(this.#writes());
    for (const report of this.#reports) report();
  }

  /** A lazy commit that a claim saw may since have been lost in a crash of the server. */
  #confirm(news: Case, recorded: ReadonlySet<string>): Case {
    const ids = reliedOn(news);
    if (!news.held || ids.every((id) => recorded.has(id))) {
      this.#recorded.push(...ids);
      return news;
    }
    return { ...news, held: { work: news.held.work, outcome: { reason: 'waiting', waitMs: 0 } } };
  }

  #writes(): Writes {
    const { scope } = this.#site.plan;
    return {
      expectRecorded: this.#recorded.length > 0 ? { scope, ids: [...new Set(this.#recorded)] } : undefined,
      forget: this.#forget.map((id) => ({ scope, id })),
      ranges: taken(scope, this.#numbers),
      amend: this.#amend,
      remove: this.#remove,
      wake: this.released.length > 0 ? [{ scope, blockedBy: this.released, dueAt: this.#now }] : [],
    };
  }

  #whole(row: HeldRow, { held, slices }: Case): void {
    if (held?.work.row?.version === row.version)
      this.#hold(row, held.work.notes, held.outcome, held.work.seal, {
        keys: keysOf(held.work.letters?.map(({ letter }) => letter) ?? [], row.keys),
      });
    if (slices.length > 0) this.#take(row, slices);
    this.#countCopies(row, slices);
  }

  #duplicate(row: HeldRow, seal: Seal | undefined, { slices }: Case, claimed: boolean): void {
    if (claimed) this.#recorded.push(row.transaction);
    this.#take(seal ?? row, [row, ...slices]);
    this.#drop(row);
    this.#countCopies(row, slices);
  }

  async #open(row: HeldRow, stored: Notes, seal: Seal | undefined, news: Case): Promise<void> {
    const { slices, held, voided } = news;
    const committed = slices.find(({ uncommitted }) => !uncommitted);
    const notes = row.reason === 'staged' && (committed || seal) ? { ...stored, committedAt: this.#now } : stored;
    const place = seal ?? committed ?? row;
    const known = {
      stream: place.stream ?? null,
      number: place.number ?? null,
      keys: keysOf(
        slices.flatMap(({ letters }) => letters),
        row.keys,
      ),
    };
    if (seal && row.parts >= seal.count) {
      this.#take(seal, [row, ...slices]);
      this.#hold(
        row,
        { ...notes, ...held?.work.notes },
        held?.outcome ?? { reason: 'waiting', waitMs: 0 },
        seal,
        known,
      );
    } else if (voided) {
      this.#numbers.push(voided);
      this.#hold(row, { ...notes, after: voided.after }, { reason: 'discarded', waitMs: 0 }, undefined, {
        stream: voided.stream,
        number: voided.number,
      });
    } else if (row.reason === 'staged' && (committed || seal)) {
      this.#change(
        row,
        { ...known, reason: 'incomplete', dueAt: this.#now + this.#site.context.timing.tornMs },
        { ...notes, partsSeen: row.parts },
      );
    } else if (row.reason === 'staged' && news.rolledBack) this.#drop(row);
    else if (news.overdue && row.leased) await this.#overdue(row, notes, seal);
  }

  async #overdue(row: HeldRow, notes: Notes, seal: Seal | undefined): Promise<void> {
    const { store, timing } = this.#site.context;
    const staged = row.reason === 'staged';
    const expiresAt = seal?.expiresAt ?? notes.expiresAt;
    if (row.parts > (notes.partsSeen ?? 0)) {
      const changes = {
        reason: staged ? 'staged' : 'incomplete',
        dueAt: this.#now + (staged ? timing.stagedMs : timing.tornMs),
      } as const;
      this.#change(row, changes, { ...notes, partsSeen: row.parts });
    } else if (staged) this.#drop(row);
    else {
      const expired = expiresAt !== undefined && expiresAt <= this.#now;
      const error = await whatIsMissing(store, row, seal);
      this.#change(
        row,
        { reason: expired ? 'expired' : 'torn', error, dueAt: expired ? null : (expiresAt ?? null) },
        notes,
      );
    }
  }

  #hold(row: HeldRow, notes: Notes, outcome: Outcome, seal: Seal | undefined, known: Partial<HeldState>): void {
    const { reason, error = null, blocker, unclaim = [] } = outcome;
    // What would otherwise wait for an operator wakes at its expiry, which releases its key.
    const expiry = seal?.expiresAt !== undefined && seal.expiresAt > this.#now ? seal.expiresAt : null;
    const waitMs = row.reason === 'discarded' ? 0 : outcome.waitMs;
    const dueAt = blocker ? null : waitMs === undefined ? expiry : this.#now + waitMs;
    this.#forget.push(...unclaim);
    const changes = {
      ...known,
      reason: row.reason === 'discarded' ? 'discarded' : reason,
      error,
      dueAt,
      blockedBy: blocker ? labelOf(blocker) : null,
    } as const;
    this.#change(row, changes, { ...notes, whole: true, running: undefined, started: undefined, blocker, waitMs });
  }

  #change(row: HeldRow, changes: Partial<HeldState> & { reason: Reason }, notes: Notes): void {
    const { context } = this.#site;
    const amendment = { ...amend(context, row, changes, notes), dropParts: changes.reason === 'discarded' };
    const { reason, dueAt, blockedBy } = amendment.state;
    this.#amend.push(amendment);
    if (dueAt !== null) this.dueTimes.add(dueAt);
    if (reason === 'expired') this.released.push(...labelsOf(row.transaction, amendment.state));
    const quiet =
      reason === 'staged' ||
      reason === 'discarded' ||
      reason === 'incomplete' ||
      (reason === 'waiting' && (!blockedBy || blockedBy === row.blockedBy));
    if (!quiet) this.#reports.push(() => announceHeld(context, { ...row, ...amendment.state }));
  }

  /** One transaction has a second number once it has crossed a bridge, or its sender's database was restored. */
  #take(own: MaybeNumbered, copies: readonly MaybeNumbered[]): void {
    this.#numbers.push(own, ...copies.filter(({ stream }) => stream && stream !== own.stream));
  }

  #drop(row: HeldRow): void {
    this.#remove.push({ scope: row.scope, transaction: row.transaction, expect: row.version });
    this.released.push(...labelsOf(row.transaction, row));
  }

  #countCopies({ transaction: id, sender }: HeldRow, slices: readonly Slice[]): void {
    const messages = sum(slices, ({ letters }) => letters.length);
    if (messages > 0) this.#reports.push(() => countDuplicate(this.#site, { id, sender }, messages));
  }
}

/** Holding a transaction as expired releases its key, which is right only if these predecessors are done. */
function reliedOn({ held }: Case): string[] {
  return held?.outcome.reason === 'expired' ? held.work.after.flatMap(({ id }) => id ?? []) : [];
}

export const sealIn = (row: HeldRow): Seal | undefined => (row.seal === null ? undefined : JSON.parse(row.seal));
