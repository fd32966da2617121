import type { Context } from '../../environment/context.ts';
import type { Reason } from '../../model/reasons.ts';
import { type Predecessor, RECORDED_PREDECESSORS, type StoredMessage } from '../../model/wire/fragment.ts';
import type { HeldRow } from '../../ports/store-rows.ts';
import type { HeldPut, Writes } from '../../ports/store-writes.ts';
import { labelOf } from '../../receive/gate/blockers.ts';
import { withType } from '../../receive/types/lines.ts';
import { amend, commitRecordIn, type Notes } from '../../storage/held-row.ts';
import { partPages } from '../../storage/parts.ts';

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

export function retrial(context: Context, row: HeldRow, notes: Notes, { partial }: RetryOptions): HeldPut {
  const reason = row.reason as Reason;
  const forced = partial && (reason === 'torn' || (reason === 'expired' && !notes.whole));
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

export async function discarding(context: Context, row: HeldRow, notes: Notes): Promise<HeldPut> {
  const { store, runtime } = context;
  const commitRecord = commitRecordIn(row);
  let { after } = notes;
  if ((commitRecord?.after?.length ?? 0) >= RECORDED_PREDECESSORS || commitRecord?.across) {
    for await (const page of partPages(store, row))
      after = withPredecessorsIn(
        page.flatMap(({ fragment }) => fragment.letters),
        after,
      );
  }
  return amend(
    context,
    row,
    { reason: 'discarded', dueAt: runtime.now() },
    { ...notes, after, whole: true, waitMs: 0 },
  );
}

/** Predecessors that did not fit in the commit record are in the messages, and must be noted before those go. */
export function withPredecessorsIn(
  messages: readonly StoredMessage[],
  known: readonly Predecessor[] = [],
): Predecessor[] {
  const named = messages.flatMap(({ after = [], across = [], type }) => [
    ...after.map((each) => withType(each, type)),
    ...across,
  ]);
  return [...new Map([...known, ...named].map((each) => [labelOf(each), each])).values()];
}
