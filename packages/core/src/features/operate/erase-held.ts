import type { StoredMessage } from '../../model/wire/fragment.ts';
import type { HeldRow, Part } from '../../ports/store-rows.ts';
import type { HeldPut, Writes } from '../../ports/store-writes.ts';
import {
  amend,
  commitRecordIn,
  hasTornCommit,
  keyLabel,
  LISTED_KEYS,
  type Notes,
  notesOf,
  removal,
} from '../../storage/held-row.ts';
import { partPages } from '../../storage/parts.ts';
import { untilWon } from '../../storage/records.ts';
import { paged, sum } from '../../support/collections.ts';
import { type Erased, type Erasure, isPlaceholder, placeholderFor } from './erasure.ts';
import {
  discarding,
  earlierSiblingsOf,
  isUnsendable,
  type Operator,
  revised,
  withoutMessages,
} from './held-changes.ts';
import { PAGE } from './held-filter.ts';
import { withParts } from './held-search.ts';

const ERASED = 'Some of its messages were erased.';

/** One message that is to go, or to change. */
interface Found {
  readonly position: number;
  readonly replacement: StoredMessage;
  /** What its part is to hold, if it stays. */
  readonly payload: string;
  readonly bytes: number;
}

/** A key that is still in use would otherwise keep it going for ever. */
const MOST_PASSES = 10;

/** Erases from the destination's held rows, of every subscription and every reason. */
export async function eraseHeld(operator: Operator, erasure: Erasure, erased: Erased): Promise<void> {
  for (let passes = 0, before = -1; erased.removed > before && passes < MOST_PASSES; passes++) {
    before = erased.removed;
    // A discard releases successors, so those go first. Some may have come before the row that they wait for.
    for (const reasons of [['waiting'], undefined]) await eraseNewestFirst(operator, erasure, erased, reasons);
  }
}

async function eraseNewestFirst(
  operator: Operator,
  erasure: Erasure,
  erased: Erased,
  reasons?: string[],
): Promise<void> {
  const { store } = operator.context;
  const label = erasure.key === undefined ? undefined : keyLabel(erasure.key);
  // A row lists its keys in full only once it is whole and has been read.
  const mayHave = (row: HeldRow): boolean =>
    label === undefined ||
    row.keys.includes(label) ||
    row.keys.length === 0 ||
    row.keys.length >= LISTED_KEYS ||
    !notesOf(row).whole;
  const where = { destination: erasure.destination, reasons, reverse: true };
  for await (const page of paged<HeldRow>(PAGE, (last, limit) =>
    store.scan('held', { ...where, after: last?.id, limit }),
  )) {
    for await (const { row, pages } of withParts(store, page.filter(mayHave))) {
      // The error of a row that was discarded before may still quote its body.
      const quotes = row.error !== null || notesOf(row).failures !== undefined || notesOf(row).memo !== undefined;
      let chosen = row.reason === 'discarded' && quotes && row.keys.includes(label ?? '');
      // An unsendable transaction keeps its placeholders.
      const isLeft = (message: StoredMessage) =>
        !(isUnsendable(row) && isPlaceholder(message)) && erasure.replace(message);
      for await (const parts of pages) chosen ||= parts.some(({ fragment }) => fragment.letters.some(isLeft));
      if (chosen) await untilWon(() => eraseRow(operator, erasure, row, erased));
    }
  }
}

async function eraseRow(
  operator: Operator,
  erasure: Erasure,
  { namespace, transaction }: HeldRow,
  erased: Erased,
): Promise<void> {
  const { context } = operator;
  const { store } = context;
  const [row] = await store.get('held', namespace, [transaction]);
  if (!row) return;
  const { found, count } = await findIn(operator, erasure, row);
  const notes = withoutErrors(row);
  const unsendable = isUnsendable(row);
  const gone = found.filter(({ replacement }) => isPlaceholder(replacement));
  const isWhole = unsendable ? count === row.parts : notes.whole;
  const emptied = isWhole && gone.length === row.parts && (await siblingsHaveNoMore(operator, erasure, row));
  let writes: Writes;
  // Parts that came ahead of their commit are only a cache.
  if (row.reason === 'staged') writes = { held: [removal(row)] };
  else if (row.reason === 'discarded' || emptied) {
    const also = row.reason === 'discarded' ? {} : await operator.onDiscard([row]);
    writes = { ...also, held: await discarding(context, [{ ...row, error: null, detail: JSON.stringify(notes) }]) };
  } else writes = withoutSome(operator, row, notes, found, unsendable ? [] : gone);
  const leaders = unsendable ? [] : await clearingLeaders(operator, row);
  await store.write({ ...writes, held: [...(writes.held ?? []), ...leaders] });
  operator.wake(namespace);
  erased.removed += found.length;
  if (row.reason === 'staged' || row.reason === 'discarded' || gone.length === 0) return;
  erased.undelivered++;
  if (!emptied && !erased.torn.includes(row.id)) erased.torn.push(row.id);
}

/** The rest of the transaction stays, for an operator to handle as far as it is left. */
function withoutSome(
  { context }: Operator,
  row: HeldRow,
  notes: Notes,
  found: readonly Found[],
  dropped: readonly Found[],
): Writes {
  const isDropped = new Set(dropped);
  const parts = found.flatMap((each): Part[] =>
    isDropped.has(each) ? [] : [{ heldId: row.id, position: each.position, payload: each.payload }],
  );
  const kept = withoutMessages(
    notes,
    dropped.map(({ replacement }) => replacement),
  );
  const erased = [...(notes.erased ?? []), ...dropped.map(({ position }) => position)];
  // One that has expired must go on blocking nothing.
  const torn = dropped.length > 0 && notes.whole && row.reason !== 'expired';
  const changes = torn ? ({ reason: 'torn', dueAt: row.dueAt && context.runtime.now() } as const) : {};
  const overruled = notes.overruled?.filter((reason) => reason !== 'torn');
  const put = amend(
    context,
    row,
    { ...changes, error: ERASED },
    { ...kept, erased, overruled, partsSeen: row.parts - dropped.length },
  );
  const bytes = row.bytes - sum(found, (each) => each.bytes) + sum(parts, ({ payload }) => Buffer.byteLength(payload));
  const dropParts = found.map(({ position }) => position);
  return { held: [{ ...put, row: { ...put.row, parts: row.parts - dropped.length, bytes }, dropParts }], parts };
}

/** `count` is how many messages the transaction has, if a part says so and it has no siblings. */
async function findIn(
  { context }: Operator,
  erasure: Erasure,
  row: HeldRow,
): Promise<{ found: Found[]; count: number | undefined }> {
  const found: Found[] = [];
  let count: number | undefined;
  for await (const page of partPages(context.store, row)) {
    for (const { position, fragment } of page) {
      const [message] = fragment.letters;
      // Only the first portion of an oversized message has its key.
      const replacement =
        message?.portion && found.length > 0 ? placeholderFor(message) : message && erasure.replace(message);
      if (!fragment.siblings) count ??= fragment.count;
      if (!replacement) continue;
      const payload = JSON.stringify({ ...fragment, letters: [replacement], original: undefined });
      found.push({ position, replacement, payload, bytes: Buffer.byteLength(JSON.stringify(fragment)) });
    }
  }
  return { found, count };
}

/** Siblings are discarded together, so one can go only if all are here and have nothing else. */
async function siblingsHaveNoMore(operator: Operator, erasure: Erasure, row: HeldRow): Promise<boolean> {
  const ids = commitRecordIn(row)?.siblings?.map(({ id }) => id) ?? [];
  const siblings = ids.length > 0 ? await operator.context.store.get('held', row.namespace, ids) : [];
  for (const sibling of siblings)
    if (!notesOf(sibling).whole || (await findIn(operator, erasure, sibling)).found.length < sibling.parts)
      return false;
  return siblings.length === ids.length;
}

/** An earlier sibling runs with this one's messages, so it may quote them, or have them in memory. */
async function clearingLeaders({ context }: Operator, row: HeldRow): Promise<HeldPut[]> {
  const earlier = earlierSiblingsOf(row);
  const leaders = earlier.length > 0 ? await context.store.get('held', row.namespace, earlier) : [];
  return leaders.map((leader) => {
    const dueAt = leader.leased ? context.runtime.now() : leader.dueAt;
    return amend(context, leader, { error: leader.error && ERASED, dueAt }, revised(withoutErrors(leader)));
  });
}

/** Any error may quote a body, and a memo may be a response. */
function withoutErrors(row: HeldRow): Notes {
  const notes = notesOf(row);
  const applied = hasTornCommit(row, notes) ? 'Its commit tore.' : undefined;
  return { ...notes, applied, errors: undefined, failures: undefined, memo: undefined, givingUp: undefined };
}
