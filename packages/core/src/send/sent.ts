import type { Context } from '../environment/context.ts';
import { namespaces, padded, toLabel } from '../model/names.ts';
import type { Fragment, Numbered, StoredMessage, Tombstone, Typed } from '../model/wire/fragment.ts';
import type { Reads } from '../ports/store-reads.ts';
import type { StoredRecord } from '../ports/store-rows.ts';
import type { RecordWrite } from '../ports/store-writes.ts';
import { anyDue } from '../storage/reads.ts';
import { type Entry, Records } from '../storage/records.ts';
import type { Interval } from '../storage/spans.ts';
import { paged } from '../support/collections.ts';

type Needs = Pick<Context, 'name' | 'retention' | 'runtime' | 'store'>;

/** The shapes that the sending side keeps in its store. */

/** One transaction's messages for one destination. `letters` has the last of them; chunks have any before. */
export interface SentTransaction extends Fragment {
  count: number;
  /** `length` is that of the bodies which are kept apart from `letters`. */
  chunks?: { id: string; count: number; length?: number | undefined } | undefined;
  /** For the keys whose transactions of other types do not fit in the commit record, and so go on the key's messages. */
  acrossByKey?: [key: string, across: Typed[]][] | undefined;
  /** Its later siblings, if a key's messages alternate between them. They are published together, in the order of sending. */
  carries?: SentTransaction[] | undefined;
  /** An earlier sibling carries it, so it is published by itself only when it is resent. */
  carried?: true | undefined;
  /** An operator discarded it. It has no messages, and its `voids` start with its own. */
  discarded?: true | undefined;
  /** How many messages travelled ahead of the commit, and whether any of those may not have reached a broker. */
  ahead?: { count: number; lost: boolean } | undefined;
}

/** An entry in the outbox. */
export interface OutboxTransaction extends SentTransaction {
  /** The type that routes it, where one does. */
  lane?: string | undefined;
  exclusive?: true | undefined;
  /** On the first of some siblings: how many there are in its row from here, and whether a key's messages alternate between them. */
  family?: { size: number; woven?: true | undefined } | undefined;
  /** Only on a delayed one that the first release left in the outbox. */
  dueAt?: number | undefined;
  /** The keys of the messages that were spilled. */
  keys?: string[] | undefined;
}

/** An outbox row has one entry, or a list of those that separate calls to `send` committed together. */
export function transactionsIn(payload: string): OutboxTransaction[] {
  const entries = JSON.parse(payload);
  return Array.isArray(entries) ? entries : [entries];
}

export interface SpilledFragment {
  from: number;
  letters: StoredMessage[];
}

/** Consecutive transactions of one stream, numbered together and kept as one record until the retention time is over. */
export interface Segment {
  /** Its text is a pack as it stands, and can be published without being parsed. This field comes first. */
  pack?: true | undefined;
  stream: string;
  lane?: string | undefined;
  /** The paths that it was first given to. */
  paths: string[];
  slices: SentTransaction[];
}

export const isPackText = (text: string): boolean => text.startsWith('{"pack":true,');

/** A segment that one path has still to confirm. It falls due when nobody is publishing it. */
export interface Dispatch {
  segment: string;
  /** Every path that was given this segment. */
  paths: string[];
  /** Set for a resend, which includes the parts that first travelled ahead. */
  resend?: Resend | undefined;
}

export interface Resend {
  id: string;
  only?: readonly Interval[] | undefined;
  voids?: Tombstone[] | undefined;
  /** One subscription's inbox, in place of the destination. */
  inbox?: string | undefined;
}

/** The latest transaction with one key; or, with no key, of all. */
export interface Head extends Numbered {
  /** Where a route splits the destination by type: its type, and the key's latest transactions of other types, newest first. */
  type?: string | undefined;
  others?: Typed[] | undefined;
  /** Discards that the next transaction will tell receivers about. */
  voids?: Tombstone[] | undefined;
}

export const TURN = 'turn';

export const turnsOf = ({ runtime, name }: Needs): Records<null> =>
  new Records(runtime, 'state', namespaces.relay(name));

/** A write that makes every replica drop what it remembers of the heads. */
export function takeTurn(context: Needs, expect?: string | null): RecordWrite & { version: string } {
  return turnsOf(context).put(TURN, null, { expect });
}

/** The names that have numbered anything in this store. Their rows cannot be found otherwise. */
export const sendersOf = ({ runtime }: Needs): Records<null> => new Records(runtime, 'state', namespaces.senders);

export const segmentsOf = ({ runtime, name }: Needs, destination: string): Records<Segment> =>
  new Records(runtime, 'sent', namespaces.sent(name, destination));

export const spilledOf = ({ runtime }: Needs, id: string): Records<SpilledFragment> =>
  new Records(runtime, 'sent', namespaces.chunks(id));

export const headsOf = ({ runtime, name }: Needs, destination: string): Records<Head> =>
  new Records(runtime, 'keys', namespaces.sent(name, destination));

export const dispatchesOf = ({ runtime, name }: Needs, destination: string, path: string): Records<Dispatch> =>
  new Records(runtime, 'dispatch', namespaces.dispatch(name, destination, path));

/** A key's head must outlast any delay of its transaction, or the next one would not wait for it. */
export const headsKeptMs = ({ retention }: Needs): number => Math.max(retention.sentMs, retention.idsMs);

export const headKey = (type: string | undefined, key?: string): string =>
  toLabel(JSON.stringify([type ?? null, key ?? null]), 1024);

/**
 * Sorts by stream and then number. It also names any spilled messages and gives its length with its bodies, so that pruning need not
 * read the segment, and a reader knows how much it is asking for.
 */
export function segmentKey(stream: string, last: number, numberedAt: number, length: number, spillId = ''): string {
  return `${stream} ${padded(last)} ${padded(numberedAt)} ${spillId} ${length}`;
}

/** What a segment is taken to weigh if its key does not say. */
const ASSUMED_LENGTH = 1024 * 1024;

export function readSegmentKey(key: string): {
  stream: string;
  last: number;
  numberedAt: number;
  spillId: string | undefined;
  length: number;
} {
  const [stream = '', last, numberedAt, spillId, length = ASSUMED_LENGTH] = key.split(' ');
  return {
    stream,
    last: Number(last),
    numberedAt: Number(numberedAt),
    spillId: spillId || undefined,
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

/** Sorts by when the segment was numbered, so the first of a namespace is the oldest. */
export function dispatchKey(dispatch: Dispatch): string {
  return `${padded(readSegmentKey(dispatch.segment).numberedAt)} ${dispatch.segment} ${dispatch.resend?.id ?? ''}`.trimEnd();
}

/** Those of the items whose namespace has any dispatch, due or not. One query answers for them all. */
export async function withDispatches<T>(
  reads: Reads,
  items: readonly T[],
  dispatchesIn: (item: T) => Records<Dispatch>,
): Promise<T[]> {
  const found = await anyDue(reads, items.map(dispatchesIn), Number.MAX_SAFE_INTEGER);
  return items.filter((_, index) => found[index]);
}

/** When the oldest segment that this path has still to confirm was numbered. */
export async function oldestDispatchAt(context: Needs, destination: string, path: string): Promise<number> {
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
): Promise<{ due: Entry<Dispatch>[]; blocked: boolean }> {
  const due: Entry<Dispatch>[] = [];
  for await (const page of paged<Entry<Dispatch>>(limit, (last) => dispatches.page(store, last?.key, limit))) {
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
  context: Needs,
  destination: string,
  stream: string,
  number: number,
  limit: number,
): Promise<StoredRecord[]> {
  const found = await segmentsOf(context, destination).outlines(context.store, {
    after: `${stream} ${padded(number)}`,
    limit,
  });
  return found.filter(({ key }) => readSegmentKey(key).stream === stream);
}

/** The first number after `first` that was given at or after that time. Time rises with the numbers, so this is a binary search. */
export async function firstNumberSince(
  context: Needs,
  destination: string,
  first: { stream: string; last: number },
  time: number,
): Promise<number> {
  let early = first.last;
  let late = Number.POSITIVE_INFINITY;
  for (let stride = 1; early + 1 < late; stride *= 2) {
    const probe = Math.min(early + stride, Math.floor((early + late) / 2));
    const [found] = await segmentsFrom(context, destination, first.stream, probe, 1);
    const mark = found && readSegmentKey(found.key);
    if (mark && mark.numberedAt < time) early = mark.last;
    else late = probe;
  }
  return early + 1;
}
