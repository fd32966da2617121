import type { Context } from '../environment/context.ts';
import type { Path } from '../environment/destinations.ts';
import type { StoredRecord } from '../ports/store-rows.ts';
import type { RecordWrite } from '../ports/store-writes.ts';
import { paged, sum } from '../support/collections.ts';
import {
  type Dispatch,
  dispatchesOf,
  dispatchKey,
  type Resend,
  readSegmentKey,
  segmentsFrom,
  segmentsOf,
} from './sent.ts';

type Needs = Pick<Context, 'name' | 'retention' | 'runtime' | 'store'>;

export interface Selection {
  /** Default: every stream. */
  readonly stream?: string | undefined;
  /** Numbers of that stream. Default: all. */
  readonly missing?: readonly { from: number; to: number }[] | undefined;
  /** Only what was numbered at or after this time. */
  readonly since?: number | undefined;
}

const PAGE = 50;
const RESENT_PER_MS = 10;

/** A long resend falls due at this pace, so that new messages get their turns in between. */
export const resendingMs = (segments: readonly StoredRecord[]): number =>
  Math.floor(sum(segments, ({ size }) => size) / RESENT_PER_MS);

/** The retained segments that have any of the selection, without their contents. */
export async function* select(
  context: Needs,
  destination: string,
  { stream, missing, since = 0 }: Selection,
): AsyncGenerator<StoredRecord[]> {
  const recent = (page: StoredRecord[]): StoredRecord[] =>
    page.filter(({ key }) => readSegmentKey(key).numberedAt >= since);
  if (stream === undefined) {
    const segments = segmentsOf(context, destination);
    const pages = paged<StoredRecord>(PAGE, (last, limit) =>
      segments.outlines(context.store, { after: last?.key, limit }),
    );
    for await (const page of pages) yield recent(page);
    return;
  }
  let next = 0;
  for (const { from, to } of missing?.toSorted((a, b) => a.from - b.from) ?? [
    { from: 0, to: Number.MAX_SAFE_INTEGER },
  ]) {
    for (next = Math.max(next, from); next <= to; ) {
      const found = await segmentsFrom(context, destination, stream, next, Math.min(PAGE, to - next + 1));
      if (found.length === 0) return;
      const end = found.findIndex(({ key }) => readSegmentKey(key).last >= to);
      const page = end < 0 ? found : found.slice(0, end + 1);
      yield recent(page);
      next = readSegmentKey((page.at(-1) as StoredRecord).key).last + 1;
    }
  }
}

/** The writes that have these segments, or only some of their numbers, published again. */
export function resendWrites(
  context: Needs,
  destination: string,
  via: readonly Path[],
  segments: readonly StoredRecord[],
  { dueAt = 0, id = context.runtime.uuid().slice(-12), ...rest }: Partial<Resend> & { dueAt?: number } = {},
): RecordWrite[] {
  const paths = via.map(({ name }) => name);
  const resend = { id, ...rest };
  return segments.flatMap(({ key, size }) => {
    const dispatch: Dispatch = { segment: key, paths, resend };
    return paths.map((path) =>
      dispatchesOf(context, destination, path).put(dispatchKey(dispatch), dispatch, { dueAt, size }),
    );
  });
}
