import { LIMITS } from '../model/limits.ts';
import type { Numbered, Typed } from '../model/wire/fragment.ts';
import { isTyped } from '../model/wire/stream.ts';
import { timeOf } from '../ports/runtime.ts';
import type { Heads } from './heads.ts';
import type { Item, Run } from './runs.ts';
import { type Head, headKey, type SentTransaction } from './sent.ts';

/** What one commit record has room for in a pack. */
const PACKED_ACROSS = 1000;

/** A key's head says which transaction had it last, whatever its type. Where types are streams, each has a head of its own too. */
export function headKeysIn({ type, items }: Run): Set<string> {
  const all = new Set([headKey(type)]);
  for (const { keys, headKeys } of items) {
    for (const each of headKeys) all.add(each);
    if (type !== undefined) for (const key of keys) all.add(headKey(type, key));
  }
  return all;
}

/**
 * Has a numbered transaction name its siblings and its keys' earlier transactions, and makes it those keys' latest. Call it
 * in the outbox's order. Heads from before `keptSince` are forgotten.
 */
export function namePredecessors(heads: Heads, item: Item, keptSince: number): void {
  const { destination, drafted, sent, keys, headKeys, family } = item;
  if (family) nameSiblings(sent, family);
  if (keys.length === 0) return;
  const self = numberedOf(sent);
  const type = isTyped(self.stream) ? (drafted.lane ?? '') : undefined;
  const after: Numbered[] = [];
  const acrossByKey: [string, Typed[]][] = [];
  for (const [index, key] of keys.entries()) {
    const head: Head = type === undefined ? self : { ...self, type };
    const last = heads.swap(destination, headKeys[index] as string, head);
    // With no route by type, now or before, a key has one chain.
    if (type === undefined && drafted.lane === undefined && last?.type === undefined) {
      if (last && last.id !== self.id) after.push(last);
      continue;
    }
    const ofOwnType =
      drafted.lane === undefined ? undefined : heads.swap(destination, headKey(drafted.lane, key), self);
    const byType = last && (last.type !== undefined || drafted.lane !== undefined);
    const isKept = ({ id }: Typed): boolean => (timeOf(id) ?? keptSince) >= keptSince;
    const earlier = byType
      ? [{ ...numberedOf(last), type: last.type ?? '' }, ...(last.others ?? []).filter(isKept)]
      : [];
    const previous = ofOwnType ?? (byType ? earlier.find((each) => each.type === type) : last);
    if (previous && previous.id !== self.id) after.push(numberedOf(previous));
    const others = earlier.filter((each) => each.type !== type);
    if (type !== undefined && others.length > 0) head.others = others.slice(0, LIMITS.types - 1);
    const across = others.filter(({ id }) => !sent.siblings?.some((sibling) => sibling.id === id));
    if (across.length > 0) acrossByKey.push([key, across]);
  }
  if (after.length > 0)
    sent.after = after.length > 1 ? [...new Map(after.map((each) => [each.id, each])).values()] : after;
  if (acrossByKey.length > 0) placeAcross(sent, acrossByKey);
}

function nameSiblings(sent: SentTransaction, family: readonly Item[]): void {
  const [first, ...later] = family as [Item];
  sent.siblings = family.map(({ sent, drafted }) => ({
    ...numberedOf(sent),
    type: drafted.lane ?? '',
    count: sent.count,
  }));
  if (!first.drafted.family?.woven) return;
  if (sent === first.sent) sent.carries = later.map((sibling: Item) => sibling.sent);
  else sent.carried = true;
}

/** The first keys' go in the commit record, since their messages may have travelled ahead. The rest go on the messages. */
function placeAcross(sent: SentTransaction, byKey: [string, Typed[]][]): void {
  const recorded = new Map<string, Typed>();
  const rest = byKey.filter(([, across]) => {
    const fresh = across.filter(({ id }) => !recorded.has(id));
    if (recorded.size + fresh.length > (sent.ahead ? PACKED_ACROSS : LIMITS.types)) return true;
    for (const predecessor of fresh) recorded.set(predecessor.id, predecessor);
    return false;
  });
  sent.across = [...recorded.values()];
  if (rest.length === 0) return;
  sent.acrossByKey = rest;
  // A receiver must now read a large transaction before it claims it.
  sent.derivedIds = undefined;
}

const numberedOf = ({ stream, number, id }: Partial<Numbered>): Numbered => ({ stream, number, id }) as Numbered;
