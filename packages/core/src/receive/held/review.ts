import type { CommitRecord, Fragment, Tombstone } from '../../model/wire/fragment.ts';
import type { HeldRow } from '../../ports/store-rows.ts';
import type { HeldWrite, Writes } from '../../ports/store-writes.ts';
import {
  amend,
  announceHeld,
  commitRecordIn,
  type HeldChanges,
  keysOf,
  type Notes,
  notesOf,
  removal,
} from '../../storage/held-row.ts';
import { recorded } from '../../storage/reads.ts';
import { covers, type MaybeNumbered, spansOf, taken } from '../../storage/spans.ts';
import { sum } from '../../support/collections.ts';
import { whatIsMissing } from '../boundaries/verify.ts';
import { countDuplicate, type SubscriptionContext } from '../context.ts';
import { labelOf, labelsOf } from '../gate/blockers.ts';
import type { Outcome, Transaction } from '../transaction.ts';

/** Everything that has just happened to one held transaction in this process. */
export interface News {
  /** Staged a moment ago. */
  readonly fragments: Fragment[];
  held?: { readonly transaction: Transaction; readonly outcome: Outcome };
  /** This process leased it, incomplete, when its time was up. */
  overdue?: boolean;
  rolledBack?: boolean;
  tombstone?: Tombstone;
}

/** Decides what becomes of held rows, from one reading of the store, as one write. It fails if any of them has changed. */
export class Review {
  readonly #context: SubscriptionContext;
  readonly #now: number;
  readonly #rows: HeldWrite[] = [];
  readonly #numbers: MaybeNumbered[] = [];
  readonly #recorded: string[] = [];
  readonly #forget: string[] = [];
  readonly #reports: (() => void)[] = [];
  /** What no longer holds up its waiters. */
  readonly released: string[] = [];
  /** When rows will be due. */
  readonly dueTimes = new Set<number>();

  constructor(context: SubscriptionContext) {
    this.#context = context;
    this.#now = context.runtime.now();
  }

  async run(batch: ReadonlyMap<string, News>): Promise<void> {
    const { store } = this.#context;
    const { namespace } = this.#context.subscription;
    // Rows are read first. A replica that finishes one of them after this also changes the row, so the write below would fail.
    const rows = (await store.get('held', namespace, [...batch.keys()])).map((row) => ({
      row,
      notes: notesOf(row),
      commitRecord: commitRecordIn(row),
    }));
    const open = rows.filter(({ notes }) => !notes.whole);
    const spans = spansOf(open.map(({ row, commitRecord }) => commitRecord ?? row));
    const present = new Set(rows.map(({ row }) => row.transaction));
    const gone = [...batch].filter(([id, { fragments }]) => !present.has(id) && fragments.length > 0);
    const ids = [
      ...open.map(({ row }) => row.transaction),
      ...gone.map(([id]) => id),
      ...[...batch.values()].flatMap(reliedOn),
    ];
    const [inLedger, ranges] = await Promise.all([
      recorded(store, namespace, ids),
      spans.length > 0 ? store.ranges(namespace, spans, batch.size) : [],
    ]);
    for (const [id, { fragments }] of gone) if (inLedger.has(id)) this.#numbers.push(...fragments);
    const done = ranges.filter(({ kind }) => kind === 'taken');
    for (const { row, notes, commitRecord } of rows) {
      const news = this.#confirm(batch.get(row.transaction) as News, inLedger);
      // After a torn commit its id is in the ledger, and another copy may have taken its number, though it is not done.
      const torn = news.held?.outcome.unclaim !== undefined;
      const claimed = inLedger.has(row.transaction);
      if (notes.whole) this.#whole(row, notes, news);
      else if (!torn && (claimed || covers(done, commitRecord ?? row)))
        this.#duplicate(row, commitRecord, news, claimed);
      else await this.#open(row, notes, commitRecord, news);
    }
    if (this.#rows.length + this.#numbers.length > 0) await store.write(this.#writes());
    for (const report of this.#reports) report();
  }

  /** A lazy commit that a claim saw may since have been lost in a crash of the server. */
  #confirm(news: News, inLedger: ReadonlySet<string>): News {
    const ids = reliedOn(news);
    if (!news.held || ids.every((id) => inLedger.has(id))) {
      for (const id of ids) this.#recorded.push(id);
      return news;
    }
    return { ...news, held: { transaction: news.held.transaction, outcome: { reason: 'waiting', waitMs: 0 } } };
  }

  #writes(): Writes {
    const { namespace } = this.#context.subscription;
    return {
      expectRecorded: this.#recorded.length > 0 ? { namespace, ids: [...new Set(this.#recorded)] } : undefined,
      forget: this.#forget.map((id) => ({ namespace, id })),
      ranges: taken(namespace, this.#numbers),
      held: this.#rows,
    };
  }

  #whole(row: HeldRow, stored: Notes, { held, fragments }: News): void {
    // A torn commit must be recorded even if the row has changed hands.
    if (held && (held.transaction.row?.version === row.version || held.outcome.unclaim))
      this.#hold(row, held.transaction.notes, held.outcome, held.transaction.commitRecord, {
        keys: keysOf(held.transaction.messages?.map(({ message }) => message) ?? [], row.keys),
      });
    // So must a failure, or a handler that stalls past its lease each time would never run out of attempts.
    else if (held && isUnrecordedFailure(held.transaction.notes, row, stored)) {
      const { failures, errors, type } = held.transaction.notes;
      const attempts = Math.max(held.transaction.notes.attempts ?? 0, stored.attempts ?? 0);
      const notes = { ...stored, attempts, failures, errors, type, crashes: undefined };
      this.#hold(row, notes, held.outcome, held.transaction.commitRecord, {});
    }
    if (fragments.length > 0) this.#take(row, fragments);
    this.#countCopies(row, fragments);
  }

  #duplicate(row: HeldRow, commitRecord: CommitRecord | undefined, { fragments }: News, claimed: boolean): void {
    if (claimed) this.#recorded.push(row.transaction);
    this.#take(commitRecord ?? row, [row, ...fragments]);
    this.#drop(row);
    this.#countCopies(row, fragments);
  }

  async #open(row: HeldRow, stored: Notes, commitRecord: CommitRecord | undefined, news: News): Promise<void> {
    const { fragments, held, tombstone } = news;
    const committed = fragments.find(({ uncommitted }) => !uncommitted);
    const notes =
      row.reason === 'staged' && (committed || commitRecord) ? { ...stored, committedAt: this.#now } : stored;
    const place = commitRecord ?? committed ?? row;
    const known = {
      stream: place.stream ?? null,
      number: place.number ?? null,
      keys: keysOf(
        fragments.flatMap(({ letters }) => letters),
        row.keys,
      ),
    };
    if (commitRecord && row.parts + (notes.erased?.length ?? 0) >= commitRecord.count) {
      this.#take(commitRecord, [row, ...fragments]);
      this.#hold(
        row,
        { ...notes, ...held?.transaction.notes },
        held?.outcome ?? { reason: 'waiting', waitMs: 0 },
        commitRecord,
        known,
      );
    } else if (tombstone) {
      this.#numbers.push(tombstone);
      this.#hold(row, { ...notes, after: tombstone.after }, { reason: 'discarded', waitMs: 0 }, undefined, {
        stream: tombstone.stream,
        number: tombstone.number,
      });
    } else if (row.reason === 'staged' && (committed || commitRecord)) {
      this.#change(
        row,
        { ...known, reason: 'incomplete', dueAt: this.#now + this.#context.timing.tornMs },
        { ...notes, partsSeen: row.parts },
      );
    } else if (row.reason === 'staged' && news.rolledBack) this.#drop(row);
    else if (news.overdue && row.leased) await this.#overdue(row, notes, commitRecord);
  }

  async #overdue(row: HeldRow, notes: Notes, commitRecord: CommitRecord | undefined): Promise<void> {
    const { store, timing } = this.#context;
    const staged = row.reason === 'staged';
    if (row.parts > (notes.partsSeen ?? 0)) {
      const changes = {
        reason: staged ? 'staged' : 'incomplete',
        dueAt: this.#now + (staged ? timing.stagedMs : timing.tornMs),
      } as const;
      this.#change(row, changes, { ...notes, partsSeen: row.parts });
    } else if (staged || this.#context.lines.isUnwanted(row.stream, notes.type)) this.#drop(row);
    else {
      // Expiry would release its keys, and its predecessors may be undone or unknown. Only the first release left one expired.
      const reason = row.reason === 'expired' ? 'expired' : 'torn';
      this.#change(row, { reason, error: await whatIsMissing(store, row, commitRecord), dueAt: null }, notes);
    }
  }

  #hold(
    row: HeldRow,
    notes: Notes,
    outcome: Outcome,
    commitRecord: CommitRecord | undefined,
    known: HeldChanges,
  ): void {
    const { reason, error = null, blocker, taker = null, unclaim = [] } = outcome;
    // What would otherwise wait for an operator wakes at its expiry, which releases its key.
    const expiry =
      commitRecord?.expiresAt !== undefined && commitRecord.expiresAt > this.#now ? commitRecord.expiresAt : null;
    const waitMs = row.reason === 'discarded' ? 0 : outcome.waitMs;
    const dueAt = blocker
      ? null
      : waitMs === undefined
        ? expiry
        : Math.min(this.#now + waitMs, expiry ?? Number.POSITIVE_INFINITY);
    for (const id of unclaim) this.#forget.push(id);
    if (commitRecord?.siblings) this.released.push(labelOf({ id: row.transaction, kind: 'later' }));
    const changes = {
      ...known,
      reason: row.reason === 'discarded' ? 'discarded' : reason,
      error,
      dueAt,
      blockedBy: blocker ? labelOf(blocker) : taker,
    } as const;
    this.#change(row, changes, {
      ...notes,
      ...outcome.notes,
      whole: true,
      running: undefined,
      started: undefined,
      blocker,
      waitMs,
    });
  }

  #change(row: HeldRow, changes: HeldChanges, notes: Notes): void {
    const amendment = amend(this.#context, row, changes, notes);
    const { reason, dueAt, blockedBy } = amendment.row;
    this.#rows.push(amendment);
    if (dueAt !== null) this.dueTimes.add(dueAt);
    if (reason === 'expired') this.released.push(...labelsOf(row.transaction, amendment.row));
    const quiet =
      reason === 'staged' ||
      reason === 'discarded' ||
      reason === 'incomplete' ||
      (reason === 'waiting' && (!notes.blocker || blockedBy === row.blockedBy));
    if (!quiet) this.#reports.push(() => announceHeld(this.#context, amendment.row));
  }

  /** Marks its number as taken, and those of its copies in other streams, such as one that came over a bridge. */
  #take(own: MaybeNumbered, copies: readonly MaybeNumbered[]): void {
    this.#numbers.push(own, ...copies.filter(({ stream }) => stream && stream !== own.stream));
  }

  #drop(row: HeldRow): void {
    this.#rows.push(removal(row));
    this.released.push(...labelsOf(row.transaction, row));
  }

  #countCopies({ transaction: id, sender }: HeldRow, fragments: readonly Fragment[]): void {
    const messages = sum(fragments, ({ letters }) => letters.length);
    if (messages > 0) this.#reports.push(() => countDuplicate(this.#context, { id, sender }, messages));
  }
}

/** Holding a transaction as expired releases its key, which is right only if these predecessors are done. */
function reliedOn({ held }: News): string[] {
  return held?.outcome.reason === 'expired' ? held.transaction.after.flatMap(({ id }) => id ?? []) : [];
}

/** Whether this process saw an attempt fail that the row, which is still to run as it was, does not know of. */
function isUnrecordedFailure(own: Notes, { reason }: HeldRow, stored: Notes): boolean {
  const lastFailedAt = ({ failures }: Notes): number => failures?.at(-1)?.at ?? 0;
  const isToRun = (reason === 'waiting' || reason === 'retrying') && !stored.givingUp;
  return isToRun && own.revision === stored.revision && lastFailedAt(own) > lastFailedAt(stored);
}
