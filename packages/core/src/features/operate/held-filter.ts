import * as v from 'valibot';
import { TxwireError } from '../../model/errors.ts';
import { nameSchema, namespaces, toLabel } from '../../model/names.ts';
import { HELD_REASONS, type HeldReason } from '../../model/reasons.ts';
import { validate } from '../../model/validate.ts';
import type { HeldWhere, Reads } from '../../ports/store-reads.ts';
import type { HeldRow } from '../../ports/store-rows.ts';
import { keyLabel, notesOf, shownCause, UNINDEXED } from '../../storage/held-row.ts';
import type { ReadPart } from '../../storage/parts.ts';
import { paged } from '../../support/collections.ts';
import { search } from './held-search.ts';

export interface HeldFilter {
  destination?: string;
  /** `null` is the destination's own subscription. Default: every group. */
  group?: string | null;
  sender?: string;
  key?: string;
  reason?: HeldReason;
  /** The sender's transaction id. */
  transaction?: string;
  /** From a group, or from one of its rows. */
  cause?: string | undefined;
  /** Text, in any case, in a body, a header, a type, the error, a key or an id. */
  search?: string;
  /** Only rows that were already held for their present reason and cause at this time. */
  asOf?: number;
}

/** An id, some ids, or a filter. */
export type HeldChoice = string | readonly string[] | HeldFilter;

export const textSchema = v.optional(v.pipe(v.string(), v.maxLength(1000), v.regex(/^[^\0]*$/, 'must not have a NUL')));
export const filterSchema = v.strictObject({
  destination: textSchema,
  group: v.nullish(nameSchema),
  sender: textSchema,
  key: v.optional(v.string()),
  reason: v.optional(v.picklist(HELD_REASONS)),
  transaction: textSchema,
  cause: textSchema,
  search: textSchema,
  asOf: v.optional(v.pipe(v.number(), v.finite())),
});
const idsSchema = v.pipe(v.array(v.string()), v.maxLength(10_000, 'must have at most 10,000 ids'));

export const PAGE = 500;

export interface Match {
  readonly row: HeldRow;
  /** The message that a search found. */
  readonly part?: ReadPart | undefined;
}

/** Some rows that have been looked at, up to and with the id `last`. */
export interface Stretch {
  readonly matches: readonly Match[];
  readonly last: string;
}

export interface Walk {
  readonly after?: string | undefined;
  readonly reverse?: boolean | undefined;
  readonly pageRows?: number | undefined;
}

const isFilter = (which: HeldChoice): which is HeldFilter => typeof which !== 'string' && !Array.isArray(which);

export function checkChoice(which: HeldChoice, call: string): HeldChoice {
  if (typeof which === 'string') return which;
  return isFilter(which) ? validate(filterSchema, which, call) : validate(idsSchema, which, call);
}

/** Nobody should change every row by mistake, as with the text of an empty search box. */
export function requireNarrow(which: HeldChoice, call: string): HeldChoice {
  const checked = checkChoice(which, call);
  if (!isFilter(checked)) return checked;
  const { asOf: _, search, ...fields } = checked;
  if (search || Object.values(fields).some((value) => value !== undefined)) return checked;
  throw new TxwireError('INVALID_OPTION', `${call} needs an id, or a filter with at least one field.`);
}

export async function rowWithId(reads: Reads, id: string): Promise<HeldRow | undefined> {
  return (await reads.scan('held', { id: toLabel(id, 100), reasons: HELD_REASONS, limit: 1 }))[0];
}

/** The chosen rows in order of id, a stretch at a time, so that the caller can stop even while nothing matches. */
export async function* stretchesOf(reads: Reads, which: HeldChoice, walk: Walk = {}): AsyncGenerator<Stretch> {
  const { reverse, pageRows = PAGE } = walk;
  if (!isFilter(which)) {
    const ids = [...new Set([which].flat())].sort();
    if (reverse) ids.reverse();
    while (ids.length > 0) {
      const some = ids.splice(0, 50);
      const rows = await Promise.all(some.map((id) => rowWithId(reads, id)));
      yield { matches: rows.flatMap((row) => (row ? { row } : [])), last: some.at(-1) as string };
    }
    return;
  }
  const unindexed = which.cause?.startsWith(UNINDEXED);
  const wheres = wheresOf(unindexed ? { ...which, cause: undefined } : which);
  const read = async (last: HeldRow | undefined, limit: number): Promise<HeldRow[]> => {
    const page = { after: last?.id ?? walk.after, limit, reverse };
    const rows = (await Promise.all(wheres.map((where) => reads.scan('held', { ...where, ...page })))).flat();
    return rows.sort((a, b) => (a.id < b.id === !reverse ? -1 : 1)).slice(0, limit);
  };
  for await (const page of paged(pageRows, read)) {
    const rows = page.filter((row) => isAsOf(row, which.asOf) && (!unindexed || shownCause(row) === which.cause));
    if (which.search) yield* search(reads, rows, which.search);
    yield { matches: which.search ? [] : rows.map((row) => ({ row })), last: (page.at(-1) as HeldRow).id };
  }
}

const isAsOf = (row: HeldRow, asOf: number | undefined): boolean =>
  asOf === undefined || (notesOf(row).since ?? row.createdAt) <= asOf;

/** For a row that has changed since it was chosen. The rest of what a filter asks about stays as it was. */
export function isStillChosen(which: HeldChoice, before: HeldRow, row: HeldRow): boolean {
  if (row.id !== before.id || !HELD_REASONS.includes(row.reason as HeldReason)) return false;
  if (!isFilter(which)) return true;
  const { reason = row.reason, cause, search, asOf } = which;
  const alike = row.reason === before.reason && row.error === before.error;
  return reason === row.reason && isAsOf(row, asOf) && (alike || (cause === undefined && !search));
}

function wheresOf({ destination, group, sender, key, reason, transaction, cause }: HeldFilter): HeldWhere[] {
  const where = { destination, sender, transaction, cause, key: key === undefined ? undefined : keyLabel(key) };
  // A store finds a cause quickly only under one reason.
  const anyOf = reason ? [[reason]] : cause === undefined ? [HELD_REASONS] : HELD_REASONS.map((each) => [each]);
  const wheres = anyOf.map((reasons) => ({ ...where, reasons }));
  if (group === undefined) return wheres;
  if (destination === undefined)
    throw new TxwireError('INVALID_OPTION', 'A filter with a group needs a destination too.');
  const among = group ? [namespaces.subscription(destination, group)] : [destination, namespaces.passed(destination)];
  return among.flatMap((namespace) => wheres.map((each) => ({ ...each, namespace })));
}
