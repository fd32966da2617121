import type { Context } from '../context.ts';
import { TxwireError } from '../errors.ts';
import { padded } from '../names.ts';
import { AHEAD_KEYS } from '../staging/ahead.ts';
import { cut, type Predecessor, SEAL_PREDECESSORS, type Slice } from '../wire/slice.ts';
import { isRepaired } from '../wire/stream.ts';
import { type Chunk, chunksOf, type Dispatch, type Entry, type Segment } from './sent.ts';

/** Whether an entry goes on the wire just as it is stored. */
export function isOneSlice({ chunks, ahead, after }: Entry): boolean {
  return !chunks && !ahead && (after?.length ?? 0) <= SEAL_PREDECESSORS;
}

/** What a dispatch must publish, in order and in portions that fit in memory. */
export async function* slicesOf(
  context: Context,
  { stream, slices: entries }: Segment,
  { resend }: Dispatch,
): AsyncGenerator<Slice[]> {
  const wanted = resend?.only
    ? entries.filter(({ number = 0 }) => resend.only?.some(({ from, to }) => from <= number && number <= to))
    : entries;
  const slices: Slice[] = [];
  for (const entry of wanted) {
    entry.stream = stream;
    const { id, number, expiresAt, chunks, ahead } = entry;
    if (entry.discarded) {
      if (isRepaired(stream))
        slices.push({ id, stream, number, letters: [], voids: [...(entry.voids ?? []), ...(resend?.voids ?? [])] });
      continue;
    }
    if (isOneSlice(entry) && !resend?.voids) {
      slices.push(entry);
      continue;
    }
    const skip = ahead && !ahead.lost && !resend ? ahead.count : 0;
    const sealed = ahead ? AHEAD_KEYS : SEAL_PREDECESSORS;
    const overflow = entry.after?.slice(sealed) ?? [];
    const prepare = (slice: Slice): Slice =>
      spread(cut(slice, Math.max(0, skip - (slice.from ?? 1) + 1))[1], entry.count, overflow);
    if (chunks && skip < (entry.from ?? 1) - 1) {
      for await (const chunk of readChunks(context, chunks, skip))
        yield [prepare({ id, stream, number, expiresAt, ...chunk })];
    }
    const last = prepare({ ...entry, after: entry.after?.slice(0, sealed), voids: resend?.voids ?? entry.voids });
    last.from = entry.count - last.letters.length + 1;
    // After parts that travelled ahead, the seal is a commit record of its own: it may be too large for headers.
    slices.push(...(ahead && last.letters.length > 0 ? cut(last, last.letters.length) : [last]));
  }
  yield slices;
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
