import type { Context } from '../environment/context.ts';
import { padded } from '../model/names.ts';
import { AHEAD_KEYS, cut, type Fragment, RECORDED_PREDECESSORS, singles, type Typed } from '../model/wire/fragment.ts';
import { isExclusive } from '../model/wire/stream.ts';
import { interleave } from '../support/collections.ts';
import { missingPart } from './bodies.ts';
import { type Dispatch, type Segment, type SentTransaction, spilledOf } from './sent.ts';

type Needs = Pick<Context, 'name' | 'retention' | 'runtime' | 'store'>;

/** Whether a transaction goes on the wire just as it is stored. */
export function isOneFragment({ chunks, ahead, after, acrossByKey }: SentTransaction): boolean {
  return !chunks && !ahead && !acrossByKey && (after?.length ?? 0) <= RECORDED_PREDECESSORS;
}

/** What a dispatch must publish, in order, unless `largeFragments` has it. */
export function fragmentsOf(segment: Segment, dispatch: Dispatch): Fragment[] {
  const fragments: Fragment[] = [];
  for (const transaction of wantedIn(segment, dispatch)) {
    const own = lastFragments(transaction, dispatch);
    const carried = carriedBy(transaction, dispatch).flatMap((sibling) => lastFragments(sibling, dispatch));
    const inOrder =
      carried.length > 0 ? [...own, ...carried].flatMap(singles).sort((a, b) => placeOf(a) - placeOf(b)) : own;
    for (const fragment of inOrder) fragments.push(fragment);
  }
  return fragments;
}

/** If the segment is one large transaction: all that the dispatch must publish, in portions that fit in memory. */
export function largeFragments(
  context: Needs,
  segment: Segment,
  dispatch: Dispatch,
): AsyncIterable<Fragment[]> | undefined {
  const [transaction] = wantedIn(segment, dispatch);
  if (!transaction?.chunks || transaction.discarded) return undefined;
  const carried = carriedBy(transaction, dispatch);
  if (carried.length === 0) return portionsOf(context, transaction, dispatch, (fragment) => [fragment]);
  return interleave(
    [transaction, ...carried].map((sibling) => portionsOf(context, sibling, dispatch, singles)),
    placeOf,
  );
}

function wantedIn({ stream, slices }: Segment, { resend }: Dispatch): SentTransaction[] {
  const only = resend?.only;
  for (const transaction of slices) transaction.stream = stream;
  if (!resend) return slices.filter(({ carried }) => !carried);
  return only ? slices.filter(({ number = 0 }) => only.some(({ from, to }) => from <= number && number <= to)) : slices;
}

const carriedBy = ({ carries = [] }: SentTransaction, { resend }: Dispatch): SentTransaction[] =>
  resend ? [] : carries;

const placeOf = ({ letters, from = 1 }: Fragment): number => letters[0]?.place ?? from;

async function* portionsOf(
  context: Needs,
  transaction: SentTransaction,
  dispatch: Dispatch,
  split: (fragment: Fragment) => Fragment[],
): AsyncGenerator<Fragment[]> {
  const { id, stream, number, expiresAt, chunks, from = 1 } = transaction;
  const skip = sentAhead(transaction, dispatch);
  for (let index = 0; chunks && index < chunks.count && skip < from - 1; index++) {
    const spilled = (await spilledOf(context, chunks.id).get(context.store, padded(index)))?.value;
    if (!spilled) throw missingPart(chunks.id);
    if (spilled.from + spilled.letters.length - 1 > skip)
      yield split(prepare({ id, stream, number, expiresAt, ...spilled }, transaction, dispatch));
  }
  yield lastFragments(transaction, dispatch).flatMap(split);
}

/** The messages that are in the segment itself, and the commit record. */
function lastFragments(transaction: SentTransaction, dispatch: Dispatch): Fragment[] {
  const { id, stream = '', number, ahead, voids = [] } = transaction;
  const { resend } = dispatch;
  if (transaction.discarded) {
    const onlyTxwireReads = isExclusive(stream) || resend?.inbox;
    return onlyTxwireReads ? [{ id, stream, number, letters: [], voids: [...voids, ...(resend?.voids ?? [])] }] : [];
  }
  if (isOneFragment(transaction) && !resend?.voids) return [transaction];
  const after = transaction.after?.slice(0, recordedPredecessors(transaction));
  const last = prepare({ ...transaction, after, voids: resend?.voids ?? transaction.voids }, transaction, dispatch);
  last.from = transaction.count - last.letters.length + 1;
  // After parts that travelled ahead, the commit record goes by itself: it may be too large for headers.
  return ahead && last.letters.length > 0 ? cut(last, last.letters.length) : [last];
}

const sentAhead = ({ ahead }: SentTransaction, { resend }: Dispatch): number =>
  ahead && !ahead.lost && !resend ? ahead.count : 0;

const recordedPredecessors = ({ ahead }: SentTransaction): number => (ahead ? AHEAD_KEYS : RECORDED_PREDECESSORS);

/**
 * Leaves out the messages that travelled ahead, and gives the others the predecessors that do not fit in the commit record.
 * Those of its own type go one to a message, from the end, where no message has travelled ahead.
 */
function prepare(fragment: Fragment, transaction: SentTransaction, dispatch: Dispatch): Fragment {
  const [, rest] = cut(fragment, Math.max(0, sentAhead(transaction, dispatch) - (fragment.from ?? 1) + 1));
  const overflow = transaction.after?.slice(recordedPredecessors(transaction)) ?? [];
  if (overflow.length === 0 && !transaction.acrossByKey) return rest;
  const byKey = new Map<string | undefined, Typed[]>(transaction.acrossByKey);
  const letters = rest.letters.map((message, index) => {
    const predecessor = overflow[transaction.count - (rest.from ?? 1) - index];
    return { ...message, after: predecessor && [predecessor], across: byKey.get(message.key) };
  });
  return { ...rest, letters };
}
