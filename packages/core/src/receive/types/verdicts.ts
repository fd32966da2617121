import type { Timing } from '../../model/options.ts';
import { wantedSince } from './takers.ts';
import type { KnownTypes, Line } from './type-record.ts';

/** The changes to what a subscription has recorded of its lines. */

/** The oldest are forgotten past this many, and learned again if they are still in use. */
export const MOST_LINES = 5000;
/** How many `settleMs` to wait for word from a sender, and how far back a new line is taken to have been bound. */
export const PATIENCE = 6;
/** A line that was coming is no longer bound once it has been missed so many times. */
const MISSES = 3;

/** The start of the name of each line of one sender to one destination. */
export const sourceOf = (line: string): string => line.slice(0, line.indexOf(' ', line.indexOf(' ') + 1) + 1);

/** Since when a declaration has named the type in full, if one does. */
export function namedSince({ declarations }: KnownTypes, type: string | undefined): number | undefined {
  let since: number | undefined;
  for (const { types, declaredAt } of declarations)
    if (type && types.includes(type)) since = Math.min(declaredAt, since ?? declaredAt);
  return since;
}

/**
 * Why a line counts as bound, from the weakest reason to the strongest: a declaration names its type, so that one miss will show
 * otherwise; a message of it has come through the queue; the link says so.
 */
export const GROUNDS = { named: 1, came: 2, stated: 3 } as const;

export interface Sighting {
  readonly type: string;
  readonly grounds: number;
}

/** 0 for a line that does not count as bound. */
export function groundsOf(line: Line | undefined): number {
  if (line?.state !== 'seen') return 0;
  if (line.stated) return GROUNDS.stated;
  return line.missed?.at === 0 ? GROUNDS.named : GROUNDS.came;
}

export function recordSeen(known: KnownTypes, line: string, sighting: Sighting, now: number, timing: Timing): void {
  const { type, grounds } = sighting;
  const before = known.lines[line];
  known.firstSeenAt ??= now;
  const seen: Line =
    before?.state === 'seen'
      ? before
      : {
          state: 'seen',
          type,
          since: Math.max(owedSince(known, line, type, now, timing), wantedSince(known.declarations, type)),
          missed: { times: MISSES - 1, at: 0 },
        };
  if (grounds >= GROUNDS.came) seen.missed = undefined;
  if (grounds === GROUNDS.stated) seen.stated = true;
  known.lines[line] = seen;
}

/** A line that is new beside others may just have been bound, or its first messages may have been lost. */
function owedSince(known: KnownTypes, line: string, type: string, now: number, timing: Timing): number {
  const [before, named] = [known.lines[line], namedSince(known, type)];
  const lately = now - PATIENCE * timing.settleMs;
  const struck = before && before.state !== 'seen' && before.at >= (named ?? 0);
  if (named !== undefined && !struck) return named;
  // Once it has been found not to be bound, keys go past its messages. The earlier ones would then come after their successors.
  if (known.passedBy.includes(line)) return before ? now : lately;
  return known.heardSince[sourceOf(line)] ?? (before ? now : (known.firstSeenAt ?? now) > lately ? 0 : lately);
}

/** From now on its sender's signals are heard. If the line is `passing`, a message of it has been sent to a queue with a reader. */
export function recordHeard(known: KnownTypes, line: string, passing: boolean, now: number): void {
  const source = sourceOf(line);
  const starts = Object.entries(known.lines).flatMap(([name, each]) =>
    name.startsWith(source) && each.state === 'seen' ? each.since : [],
  );
  known.heardSince[source] ??= Math.min(now, ...starts);
  if (passing && !known.passedBy.includes(line)) known.passedBy.push(line);
}

/** Counts a miss of a message that was sent at `sentAt`. At the last, the line takes that `state`. */
export function recordMissed(
  known: KnownTypes,
  line: string,
  state: 'absent' | 'unbound',
  sentAt: number,
  now: number,
): void {
  const before = known.lines[line];
  const { times = 0, at = 0 } = (before?.state === 'seen' && before.missed) || {};
  // One purge is one miss, however long its repair takes.
  if (before?.state !== 'seen' || sentAt <= at) return;
  before.missed = { times: times + 1, at: now };
  if (times + 1 < MISSES) return;
  known.lines[line] = { state, type: before.type, at: now };
  recordHeard(known, line, true, now);
}

export function forgetOldest(known: KnownTypes): void {
  for (const record of [known.lines, known.heardSince])
    for (const name of Object.keys(record).slice(0, -MOST_LINES)) delete record[name];
  known.passedBy = known.passedBy.slice(-MOST_LINES);
}
