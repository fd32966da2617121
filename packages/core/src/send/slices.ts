import type { Context } from '../environment/context.ts';
import { TxwireError } from '../model/errors.ts';
import { padded } from '../model/names.ts';
import { AHEAD_KEYS, cut, type Predecessor, SEAL_PREDECESSORS, type Slice } from '../model/wire/slice.ts';
import { isRepaired } from '../model/wire/stream.ts';
import { type Chunk, chunksOf, type Dispatch, type Entry, type Segment } from './sent.ts';

/** Whether an entry goes on the wire just as it is stored. */
export function isOneSlice({ chunks, ahead, after }: Entry): boolean {
  return !chunks && !ahead && (after?.length ?? 0) <= SEAL_PREDECESSORS;
}

/** What a dispatch must publish, in order, after any `chunkSlices`. */
export function slicesOf(segment: Segment, dispatch: Dispatch): Slice[] {
  const { stream } = segment;
  const { resend } = dispatch;
  const slices: Slice[] = [];
  for (const entry of wantedIn(segment, dispatch)) {
    entry.stream = stream;
    const { id, number, ahead } = entry;
    if (entry.discarded) {
      if (isRepaired(stream))
        slices.push({ id, stream, number, letters: [], voids: [...(entry.voids ?? []), ...(resend?.voids ?? [])] });
    } else if (isOneSlice(entry) && !resend?.voids) slices.push(entry);
    else {
      const after = entry.after?.slice(0, sealedPredecessors(entry));
      const last = prepare({ ...entry, after, voids: resend?.voids ?? entry.voids }, entry, dispatch);
      last.from = entry.count - last.letters.length + 1;
      // After parts that travelled ahead, the seal is a commit record of its own: it may be too large for headers.
      slices.push(...(ahead && last.letters.length > 0 ? cut(last, last.letters.length) : [last]));
    }
  }
  return slices;
}

/** If the segment is one large transaction: its earlier messages, in portions that fit in memory. */
export function chunkSlices(context: Context, segment: Segment, dispatch: Dispatch): AsyncIterable<Slice> | undefined {
  const [entry] = wantedIn(segment, dispatch);
  if (!entry?.chunks || entry.discarded) return undefined;
  const { id, number, expiresAt, chunks, from = 1 } = entry;
  const skip = sentAhead(entry, dispatch);
  if (skip >= from - 1) return undefined;
  return (async function* () {
    for await (const chunk of readChunks(context, chunks, skip))
      yield prepare({ id, stream: segment.stream, number, expiresAt, ...chunk }, entry, dispatch);
  })();
}

function wantedIn({ slices }: Segment, { resend }: Dispatch): Entry[] {
  const only = resend?.only;
  return only ? slices.filter(({ number = 0 }) => only.some(({ from, to }) => from <= number && number <= to)) : slices;
}

const sentAhead = ({ ahead }: Entry, { resend }: Dispatch): number =>
  ahead && !ahead.lost && !resend ? ahead.count : 0;

const sealedPredecessors = ({ ahead }: Entry): number => (ahead ? AHEAD_KEYS : SEAL_PREDECESSORS);

/** Leaves out the letters that travelled ahead, and gives the others their share of the predecessors. */
function prepare(slice: Slice, entry: Entry, dispatch: Dispatch): Slice {
  const [, rest] = cut(slice, Math.max(0, sentAhead(entry, dispatch) - (slice.from ?? 1) + 1));
  return spread(rest, entry.count, entry.after?.slice(sealedPredecessors(entry)) ?? []);
}

/** The chunks that have anything after position `skip`. */
async function* readChunks(
  context: Context,
  { id, count }: NonNullable<Entry['chunks']>,
  skip: number,
): AsyncGenerator<Chunk> {
  const records = chunksOf(context, id);
  for (let index = 0; index < count; index++) {
    const chunk = (await records.get(context.store, padded(index)))?.value;
    if (!chunk)
      throw new TxwireError('INTERNAL', `Part of a large transaction is missing from the store (chunks ${id}).`);
    if (chunk.from + chunk.letters.length - 1 > skip) yield chunk;
  }
}

/** Predecessors that do not fit in the seal go one to a letter, from the end, where no letter has travelled ahead. */
function spread(slice: Slice, count: number, overflow: readonly Predecessor[]): Slice {
  if (overflow.length === 0) return slice;
  const letters = slice.letters.map((letter, index) => {
    const predecessor = overflow[count - (slice.from ?? 1) - index];
    return predecessor ? { ...letter, after: [predecessor] } : letter;
  });
  return { ...slice, letters };
}
