import type { Fragment } from '../model/wire/fragment.ts';
import type { OpenStore } from '../ports/store.ts';
import type { Reads, Scans } from '../ports/store-reads.ts';
import type { HeldRow, Part } from '../ports/store-rows.ts';
import type { HeldPut, RecordWrite, Writes } from '../ports/store-writes.ts';
import { sum } from '../support/collections.ts';
import { invariant } from '../support/invariant.ts';
import { notesOf } from './held-row.ts';
import { untilWon } from './records.ts';

/** Messages that are to be added to a transaction's held row. `row` is used only if there is none yet. */
export interface Staging {
  readonly row: HeldRow;
  /** Their positions are distinct. */
  readonly parts: readonly Omit<Part, 'heldId'>[];
}

export interface ReadPart {
  readonly position: number;
  readonly fragment: Fragment;
}

const PAGE_BYTES = 512 * 1024;
/** The positions of rows with up to this many parts are read together, and in full. */
const FEW_PARTS = 100;

/** A part is a fragment of one message. */
export function partsOf({ stream, number, from = 1, letters }: Omit<Fragment, 'id'>): Staging['parts'] {
  return letters.map((message, index) => ({
    position: from + index,
    payload: JSON.stringify({ stream, number, letters: [message] }),
  }));
}

/**
 * The writes that merge parts into the rows of one namespace. A position is kept once, whichever copy brings it, and so is
 * the commit record. What an operator removed stays out. They fail with `CONFLICT` if another replica changes one of those rows first.
 */
export async function merging(reads: Reads, stagings: readonly Staging[]): Promise<Writes> {
  const [first] = stagings;
  if (!first) return {};
  const byId = new Map(stagings.map((staging) => [staging.row.transaction, staging]));
  invariant(byId.size === stagings.length, 'one write stages a transaction twice');
  const stored = new Map(
    (await reads.get('held', first.row.namespace, [...byId.keys()])).map((row) => [row.transaction, row]),
  );
  const present = await positionsIn(reads, [...stored.values()], (row) => byId.get(row.transaction)?.parts ?? []);
  const held: HeldPut[] = [];
  const parts: Part[] = [];
  for (const staging of stagings) {
    const before = stored.get(staging.row.transaction);
    const row = before ?? staging.row;
    const erased = new Set(before && notesOf(before).erased);
    const offered = before?.reason === 'discarded' ? [] : staging.parts;
    const added = offered.filter(({ position }) => !present.has(`${row.id} ${position}`) && !erased.has(position));
    const commitRecord = row.commitRecord ?? staging.row.commitRecord;
    if (before && added.length === 0 && commitRecord === before.commitRecord) continue;
    const bytes = row.bytes + sum(added, ({ payload }) => Buffer.byteLength(payload));
    const merged = { ...row, commitRecord, parts: row.parts + added.length, bytes, version: staging.row.version };
    held.push({ op: 'put', row: merged, expect: before?.version ?? null });
    for (const part of added) parts.push({ ...part, heldId: row.id });
  }
  return { held, parts };
}

/** Merges durably. With `records`, it commits those too, and asks for them afresh if it has to try again. */
export function stage(
  store: OpenStore,
  stagings: readonly Staging[],
  records?: () => Promise<RecordWrite[]>,
): Promise<void> {
  // Even with nothing new it writes, since the parts that it found may be visible and not yet durable.
  return untilWon(async () => store.write({ ...(await merging(store, stagings)), records: await records?.() }));
}

/** Which of the wanted positions these rows have, each as the row's id, a space and the position. */
async function positionsIn(
  reads: Reads,
  rows: readonly HeldRow[],
  wantedIn: (row: HeldRow) => Staging['parts'],
): Promise<Set<string>> {
  const asked = rows.filter((row) => row.parts > 0 && wantedIn(row).length > 0);
  const small = asked.filter(({ parts }) => parts <= FEW_PARTS).map(({ id }) => id);
  const scans: Scans['parts'][] = small.length > 0 ? [{ heldIds: small, limit: FEW_PARTS }] : [];
  for (const row of asked.filter(({ parts }) => parts > FEW_PARTS)) {
    const positions = Float64Array.from(wantedIn(row), ({ position }) => position).sort();
    const after = (positions[0] as number) - 1;
    scans.push({ heldIds: [row.id], after, limit: (positions.at(-1) as number) - after });
  }
  const found = await Promise.all(scans.map((scan) => reads.scan('parts', { ...scan, values: false })));
  return new Set(found.flat().map(({ heldId, position }) => `${heldId} ${position}`));
}

export const readPart = ({ position, payload }: Part): ReadPart => ({ position, fragment: JSON.parse(payload) });

/** All parts of these rows. */
export async function allParts(reads: Reads, rows: readonly HeldRow[]): Promise<Part[]> {
  return rows.length > 0 ? reads.scan('parts', { heldIds: rows.map(({ id }) => id), limit: NO_LIMIT }) : [];
}

/** A row's parts in order, a bounded number of bytes at a time. The first page is small, so that work starts soon. */
export async function* partPages(reads: Reads, row: HeldRow): AsyncGenerator<ReadPart[]> {
  for (let after = 0, limit = 64; ; limit = Math.min(2000, limit * 8)) {
    const page = await reads.scan('parts', { heldIds: [row.id], after, limit, maxBytes: PAGE_BYTES });
    if (page.length > 0) yield page.map(readPart);
    // A character has at most three bytes, so a page as light as this was not cut short.
    if (page.length < limit && 3 * sum(page, ({ payload }) => payload.length) <= PAGE_BYTES) return;
    after = (page.at(-1) as Part).position;
  }
}

const NO_LIMIT = 2 ** 31 - 1;
