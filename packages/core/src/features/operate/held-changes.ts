import type { Context } from '../../environment/context.ts';
import { namespaces } from '../../model/names.ts';
import type { Reason } from '../../model/reasons.ts';
import { RECORDED_PREDECESSORS, type StoredMessage } from '../../model/wire/fragment.ts';
import type { HeldRow } from '../../ports/store-rows.ts';
import type { HeldPut, Writes } from '../../ports/store-writes.ts';
import { labelOf } from '../../receive/gate/blockers.ts';
import { withType } from '../../receive/types/lines.ts';
import { amend, commitRecordIn, type Notes, notesOf } from '../../storage/held-row.ts';
import { withHeldPredecessors } from './held-earlier.ts';
import { withParts } from './held-search.ts';

/** What an operator's changes go through. */
export interface Operator {
  readonly context: Context;
  /** Tells this process's own workers of a change. Other replicas poll. */
  wake(namespace: string): void;
  /** What must commit with discarding these rows of one namespace. Their messages can still be read. */
  onDiscard(rows: readonly HeldRow[]): Promise<Writes>;
}

export interface RetryOptions {
  /** Handles a torn transaction as far as it came. */
  partial?: boolean | undefined;
  /** Runs one whose commit tore, which repeats whatever part of its handler's work took effect. */
  again?: boolean | undefined;
}

export const isRunning = ({ runtime }: Context, row: HeldRow): boolean =>
  row.leased && (row.dueAt ?? 0) > runtime.now();

export const isUnsendable = ({ namespace, sender }: HeldRow): boolean => namespace === namespaces.unsendable(sender);

/** Whether a retry handles it as far as it came. */
export const isForced = ({ reason }: HeldRow, { whole }: Notes, { partial }: RetryOptions): boolean =>
  partial === true && (reason === 'torn' || (reason === 'expired' && !whole));

export function retrial(context: Context, row: HeldRow, notes: Notes, options: RetryOptions): HeldPut {
  const reason = row.reason as Reason;
  const forced = isForced(row, notes, options);
  const overruled: Reason[] = [
    ...(reason === 'expired' || reason === 'maybe-duplicate' ? [reason] : []),
    ...(forced ? ['torn' as const] : []),
  ];
  const whole = forced || notes.whole;
  const next = whole && reason !== 'waiting' ? 'retrying' : reason;
  const fresh = {
    ...notes,
    whole,
    attempts: undefined,
    crashes: undefined,
    running: undefined,
    started: undefined,
    losses: undefined,
    waitMs: 0,
    applied: undefined,
    givingUp: undefined,
    overruled: [...new Set([...(notes.overruled ?? []), ...overruled])],
  };
  return amend(context, row, { reason: next, dueAt: context.runtime.now() }, fresh);
}

export async function discarding(context: Context, rows: readonly HeldRow[]): Promise<HeldPut[]> {
  const { store, runtime } = context;
  const puts: HeldPut[] = [];
  for await (const { row, pages } of withParts(store, rows)) {
    const { derivedIds, after = [], across } = commitRecordIn(row) ?? {};
    const saysAll = derivedIds && after.length < RECORDED_PREDECESSORS && !across;
    const remains: Remains[] = [];
    for await (const page of saysAll ? [] : pages)
      for (const { id, type, after, across } of page.flatMap(({ fragment }) => fragment.letters))
        if (id || after || across) remains.push({ id, type, after, across });
    const known = isUnsendable(row) ? notesOf(row) : await withHeldPredecessors(store, row, notesOf(row));
    const notes = { ...withoutMessages(known, remains), whole: true, waitMs: 0 } as const;
    puts.push(amend(context, row, { reason: 'discarded', dueAt: runtime.now() }, notes));
  }
  return puts;
}

/** The ids of the siblings that come before it, any of which may run with its messages. */
export function earlierSiblingsOf(row: HeldRow): string[] {
  const ids = commitRecordIn(row)?.siblings?.map(({ id }) => id) ?? [];
  return ids.slice(0, Math.max(0, ids.indexOf(row.transaction)));
}

export const revised = (notes: Notes): Notes => ({ ...notes, revision: (notes.revision ?? 0) + 1 });

type Remains = Pick<StoredMessage, 'id' | 'type' | 'after' | 'across'>;

/** Messages have their own ids, and predecessors that did not fit in the commit record. Both must be noted before they go. */
export function withoutMessages(notes: Notes, messages: readonly Remains[]): Notes {
  const named = messages.flatMap(({ after = [], across = [], type }) => [
    ...after.map((each) => withType(each, type)),
    ...across,
  ]);
  const after = [...new Map([...(notes.after ?? []), ...named].map((each) => [labelOf(each), each])).values()];
  const ownIds = [...(notes.ownIds ?? []), ...messages.flatMap(({ id }) => id ?? [])];
  return revised({ ...notes, after: after.length > 0 ? after : undefined, ownIds });
}
