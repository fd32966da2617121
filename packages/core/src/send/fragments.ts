import type { Context } from '../environment/context.ts';
import { TxwireError } from '../model/errors.ts';
import { padded } from '../model/names.ts';
import { AHEAD_KEYS, cut, type Fragment, type Predecessor, RECORDED_PREDECESSORS } from '../model/wire/fragment.ts';
import { isRepaired } from '../model/wire/stream.ts';
import { type Dispatch, type Segment, type SentTransaction, type SpilledFragment, spilledOf } from './sent.ts';

/** Whether an entry goes on the wire just as it is stored. */
export function isOneFragment({ chunks, ahead, after }: SentTransaction): boolean {
  return !chunks && !ahead && (after?.length ?? 0) <= RECORDED_PREDECESSORS;
}

/** What a dispatch must publish, in order, after any `spilledFragments`. */
export function fragmentsOf(segment: Segment, dispatch: Dispatch): Fragment[] {
  const { stream } = segment;
  const { resend } = dispatch;
  const fragments: Fragment[] = [];
  for (const transaction of wantedIn(segment, dispatch)) {
    transaction.stream = stream;
    const { id, number, ahead } = transaction;
    if (transaction.discarded) {
      if (isRepaired(stream))
        fragments.push({
          id,
          stream,
          number,
          letters: [],
          voids: [...(transaction.voids ?? []), ...(resend?.voids ?? [])],
        });
    } else if (isOneFragment(transaction) && !resend?.voids) fragments.push(transaction);
    else {
      const after = transaction.after?.slice(0, recordedPredecessors(transaction));
      const last = prepare({ ...transaction, after, voids: resend?.voids ?? transaction.voids }, transaction, dispatch);
      last.from = transaction.count - last.letters.length + 1;
      // After parts that travelled ahead, the commit record is a commit record of its own: it may be too large for headers.
      fragments.push(...(ahead && last.letters.length > 0 ? cut(last, last.letters.length) : [last]));
    }
  }
  return fragments;
}

/** If the segment is one large transaction: its earlier messages, in portions that fit in memory. */
export function spilledFragments(
  context: Context,
  segment: Segment,
  dispatch: Dispatch,
): AsyncIterable<Fragment> | undefined {
  const [transaction] = wantedIn(segment, dispatch);
  if (!transaction?.chunks || transaction.discarded) return undefined;
  const { id, number, expiresAt, chunks, from = 1 } = transaction;
  const skip = sentAhead(transaction, dispatch);
  if (skip >= from - 1) return undefined;
  return (async function* () {
    for await (const fragment of readSpilled(context, chunks, skip))
      yield prepare({ id, stream: segment.stream, number, expiresAt, ...fragment }, transaction, dispatch);
  })();
}

function wantedIn({ slices }: Segment, { resend }: Dispatch): SentTransaction[] {
  const only = resend?.only;
  return only ? slices.filter(({ number = 0 }) => only.some(({ from, to }) => from <= number && number <= to)) : slices;
}

const sentAhead = ({ ahead }: SentTransaction, { resend }: Dispatch): number =>
  ahead && !ahead.lost && !resend ? ahead.count : 0;

const recordedPredecessors = ({ ahead }: SentTransaction): number => (ahead ? AHEAD_KEYS : RECORDED_PREDECESSORS);

/** Leaves out the messages that travelled ahead, and gives the others their share of the predecessors. */
function prepare(fragment: Fragment, transaction: SentTransaction, dispatch: Dispatch): Fragment {
  const [, rest] = cut(fragment, Math.max(0, sentAhead(transaction, dispatch) - (fragment.from ?? 1) + 1));
  return spread(rest, transaction.count, transaction.after?.slice(recordedPredecessors(transaction)) ?? []);
}

/** The chunks that have anything after position `skip`. */
async function* readSpilled(
  context: Context,
  { id, count }: NonNullable<SentTransaction['chunks']>,
  skip: number,
): AsyncGenerator<SpilledFragment> {
  const records = spilledOf(context, id);
  for (let index = 0; index < count; index++) {
    const fragment = (await records.get(context.store, padded(index)))?.value;
    if (!fragment)
      throw new TxwireError('INTERNAL', `Part of a large transaction is missing from the store (chunks ${id}).`);
    if (fragment.from + fragment.letters.length - 1 > skip) yield fragment;
  }
}

/** Predecessors that do not fit in the commit record go one to a message, from the end, where no message has travelled ahead. */
function spread(fragment: Fragment, count: number, overflow: readonly Predecessor[]): Fragment {
  if (overflow.length === 0) return fragment;
  const letters = fragment.letters.map((message, index) => {
    const predecessor = overflow[count - (fragment.from ?? 1) - index];
    return predecessor ? { ...message, after: [predecessor] } : message;
  });
  return { ...fragment, letters };
}
