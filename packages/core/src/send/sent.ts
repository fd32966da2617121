import type { Context } from '../environment/context.ts';
import { padded, scopes, toLabel } from '../model/names.ts';
import type { Letter, Numbered, Slice, Void } from '../model/wire/slice.ts';
import type { Reads } from '../ports/store.ts';
import type { RecordWrite, StoredRecord } from '../ports/store-rows.ts';
import { Records, type Entry as Stored } from '../storage/records.ts';
import { paged } from '../support/collections.ts';

/** The shapes that the sending side keeps in its store. */

/** One transaction's messages for one destination. `letters` has the last of them; chunks have any before. */
export interface Entry extends Slice {
  count: number;
  chunks?: { id: string; count: number } | undefined;
  /** An operator discarded it. It has no letters, and its `voids` start with its own. */
  discarded?: true | undefined;
  /** How many messages travelled ahead of the commit, and whether any of those may not have reached a broker. */
  ahead?: { count: number; lost: boolean } | undefined;
}

/** An entry in the outbox. */
export interface Queued extends Entry {
  /** The type that routes it, where one does. */
  lane?: string | undefined;
  exclusive?: true | undefined;
  /** For `trace`, if it is delayed. */
  dueAt?: number | undefined;
  /** The keys in its chunks. */
  keys?: string[] | undefined;
}

/** An outbox row has one entry, or a list of those that separate calls to `send` committed together. */
export const queuedIn = (payload: string): Queued[] => [JSON.parse(payload)].flat();

export interface Chunk {
  from: number;
  letters: Letter[];
}

/** Consecutive transactions of one stream, numbered together and kept as one record until the retention time is over. */
export interface Segment {
  /** Its text is a pack as it stands, and can be published without being parsed. This field comes first. */
  pack?: true | undefined;
  stream: string;
  lane?: string | undefined;
  /** The paths that it was first given to. */
  paths: string[];
  slices: Entry[];
}

export const isPackText = (text: string): boolean => text.startsWith('{"pack":true,');

/** A segment that one path has still to confirm. It falls due when nobody is publishing it. */
export interface Dispatch {
  segment: string;
  /** Every path that was given this segment. */
  paths: string[];
  /** Set for a resend, which includes the parts that first travelled ahead. */
  resend?: { id: string; only?: { from: number; to: number }[] | undefined; voids?: Void[] | undefined } | undefined;
}

/** The latest transaction with one key; or, with no key, of all. */
export interface Head extends Numbered {
  /** Discards that the next transaction will tell receivers about. */
  voids?: Void[] | undefined;
}

export const TURN = 'turn';

export const turnsOf = ({ runtime, name }: Context): Records<null> => new Records(runtime, 'state', scopes.relay(name));

/** A write that makes every replica drop what it remembers of the heads. */
export function takeTurn(context: Context, expect?: string | null): RecordWrite & { version: string } {
  return turnsOf(context).put(TURN, null, { expect });
}

export const segmentsOf = ({ runtime, name }: Context, destination: string): Records<Segment> =>
  new Records(runtime, 'sent', scopes.sent(name, destination));

export const chunksOf = ({ runtime }: Context, id: string): Records<Chunk> =>
  new Records(runtime, 'sent', scopes.chunks(id));

export const headsOf = ({ runtime, name }: Context, destination: string): Records<Head> =>
  new Records(runtime, 'keys', scopes.sent(name, destination));

export const dispatchesOf = ({ runtime, name }: Context, destination: string, path: string): Records<Dispatch> =>
  new Records(runtime, 'dispatch', scopes.dispatch(name, destination, path));

/** A key's head must outlast any delay of its transaction, or the next one would not wait for it. */
export const headsKeptMs = ({ retention }: Context): number => Math.max(retention.sentMs, retention.idsMs);

export const headKey = (lane: string | undefined, key?: string): string =>
  toLabel(JSON.stringify([lane ?? null, key ?? null]), 1024);

/**
 * Sorts by stream and then number. It also names the chunks and gives the length of the text, so that pruning need not
 * read the segment, and a reader knows how much it is asking for.
 */
export function segmentKey(stream: string, last: number, numberedAt: number, length: number, chunksId = ''): string {
  return `${stream} ${padded(last)} ${padded(numberedAt)} ${chunksId} ${length}`;
}

/** What a segment is taken to weigh if its key does not say. */
const ASSUMED_LENGTH = 1024 * 1024;

export function readSegmentKey(key: string): {
  stream: string;
  last: number;
  numberedAt: number;
  chunksId: string | undefined;
  length: number;
} {
  const [stream = '', last, numberedAt, chunksId, length = ASSUMED_LENGTH] = key.split(' ');
  return {
    stream,
    last: Number(last),
    numberedAt: Number(numberedAt),
    chunksId: chunksId || undefined,
    length: Number(length),
  };
}

/** The first item, and as many more as keep their segments within this length in all. */
export function fitting<T>(items: readonly T[], segmentOf: (item: T) => string, length: number): T[] {
  let total = 0;
  return items.filter((item, index) => {
    total += readSegmentKey(segmentOf(item)).length;
    return index === 0 || total <= length;
  });
}

/** Sorts by when the segment was numbered, so the first of a scope is the oldest. */
export function dispatchKey(dispatch: Dispatch): string {
  return `${padded(readSegmentKey(dispatch.segment).numberedAt)} ${dispatch.segment} ${dispatch.resend?.id ?? ''}`.trimEnd();
}

/** Those of the items whose scope has any dispatch, due or not. One query answers for them all. */
export async function withDispatches<T>(
  { store, name }: Context,
  items: readonly T[],
  dispatchesIn: (item: T) => Records<Dispatch>,
): Promise<T[]> {
  if (items.length === 0) return [];
  const recordScopes = items.map(dispatchesIn).map(({ shelf, scope }) => ({ shelf, scope }));
  const found = await store.poll({
    now: Number.MAX_SAFE_INTEGER,
    sender: name,
    heldScopes: [],
    recordScopes,
    watch: [],
  });
  return items.filter((_, index) => found.recordScopes[index]);
}

/** When the oldest segment that this path has still to confirm was numbered. */
export async function oldestDispatchAt(context: Context, destination: string, path: string): Promise<number> {
  const [first] = await dispatchesOf(context, destination, path).page(context.store, undefined, 1);
  return first ? readSegmentKey(first.value.segment).numberedAt : Number.POSITIVE_INFINITY;
}

/**
 * Up to `limit` due dispatches, oldest first, that pass none which another replica has leased. `blocked` says that such
 * a one ended the list. A resend neither blocks nor is blocked by its age.
 */
export async function dispatchesInOrder(
  store: Reads,
  dispatches: Records<Dispatch>,
  isOwn: (key: string) => boolean,
  now: number,
  limit: number,
): Promise<{ due: Stored<Dispatch>[]; blocked: boolean }> {
  const due: Stored<Dispatch>[] = [];
  for await (const page of paged<Stored<Dispatch>>(limit, (last) => dispatches.page(store, last?.key, limit))) {
    for (const dispatch of page.filter(({ key }) => !isOwn(key))) {
      if ((dispatch.dueAt ?? 0) <= now) due.push(dispatch);
      else if (!dispatch.value.resend) return { due, blocked: true };
      if (due.length === limit) return { due, blocked: false };
    }
  }
  return { due, blocked: false };
}

/** The segments of a stream, without their contents, from the one that has `number`. */
export async function segmentsFrom(
  context: Context,
  destination: string,
  stream: string,
  number: number,
  limit: number,
): Promise<StoredRecord[]> {
  const { shelf, scope } = segmentsOf(context, destination);
  const found = await context.store.scan(shelf, scope, { after: `${stream} ${padded(number)}`, limit, values: false });
  return found.filter(({ key }) => readSegmentKey(key).stream === stream);
}
