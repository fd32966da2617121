import type { Context } from '../environment/context.ts';
import { LIMITS } from '../model/limits.ts';
import { groupOf, toLabel } from '../model/names.ts';
import { type HeldReason, PASSING_REASONS, type Reason } from '../model/reasons.ts';
import type { Letter, Predecessor, Slice } from '../model/wire/slice.ts';
import { newId } from '../ports/runtime.ts';
import type { Reads } from '../ports/store.ts';
import type { Amendment, HeldRow, HeldState, Part, Staging } from '../ports/store-held.ts';
import { sum } from '../support/collections.ts';

/** What core remembers about a held transaction. */
export interface Notes {
  /** It has all of its parts, and its number is taken. */
  whole?: true | undefined;
  /** How many parts it had at the last look, to tell slow from stuck. */
  partsSeen?: number | undefined;
  /** For one whose parts travelled ahead: when word came that it had committed. */
  committedAt?: number | undefined;
  attempts?: number | undefined;
  /** Processes that died while it ran apart from other suspects. */
  crashes?: number | undefined;
  /** Such a run has started, and not ended. */
  running?: true | undefined;
  /** A run among others has started, and not ended. Noted only once a process has died with it in hand. */
  started?: true | undefined;
  /** How long it was to wait when it was last held. */
  waitMs?: number | undefined;
  /** How often its session was cut off while the store was well. */
  losses?: number | undefined;
  /** Its commit tore, with this error, so some of its handler's work has taken effect. */
  applied?: string | undefined;
  /** The type of its first message, once it has failed. */
  type?: string | undefined;
  /** The path that it first came by. */
  path?: string | undefined;
  /** See `Arrival`. */
  content?: string | undefined;
  parent?: string | undefined;
  redelivered?: true | undefined;
  expiresAt?: number | undefined;
  /** Predecessors besides those in its seal. */
  after?: Predecessor[] | undefined;
  blocker?: Predecessor | undefined;
  /** An operator let its successors pass. */
  skipped?: true | undefined;
  /** Reasons that an operator's retry has set aside. */
  overruled?: Reason[] | undefined;
  /** What its processor carries from one attempt to the next. */
  memo?: unknown;
  /** For an unsendable one, the type that routes it. */
  lane?: string | undefined;
}

const LISTED_KEYS = 64;
const PAGE_BYTES = 512 * 1024;

export const notesOf = (row: Pick<HeldRow, 'detail'>): Notes => JSON.parse(row.detail);

/** Rows from the first release have no `applied`, and only their error tells them from those with a message missing. */
export const hasTornCommit = (row: HeldRow, notes: Notes): boolean =>
  notes.applied !== undefined || (row.reason === 'torn' && /COMMIT through|cannot undo/.test(row.error ?? ''));

/** By when its transaction had surely taken its place in its keys' order. */
export const committedBy = (row: HeldRow): number =>
  row.reason === 'staged' ? Number.POSITIVE_INFINITY : (notesOf(row).committedAt ?? row.createdAt);

export function newRow(
  context: Context,
  identity: Pick<HeldRow, 'scope' | 'transaction' | 'destination' | 'sender'>,
  reason: Reason,
  notes: Notes,
): Staging['row'] {
  const { runtime } = context;
  const id = newId(runtime);
  const blank = {
    error: null,
    dueAt: null,
    leased: false,
    blockedBy: null,
    keys: [],
    stream: null,
    number: null,
    seal: null,
  };
  return { ...identity, ...blank, id, createdAt: runtime.now(), reason, detail: JSON.stringify(notes), version: id };
}

/** A version names the process that made it, so that one whose own lease has lapsed does not take that for a death. */
export const newVersion = ({ replica, runtime }: Context): string =>
  `${replica.slice(-12)}${runtime.uuid().slice(-13)}`;
export const isOwnVersion = ({ replica }: Context, version: string): boolean => version.startsWith(replica.slice(-12));

/** Changes a row, provided that nobody else has. Unless the changes say otherwise, it ends any lease. */
export function amend(
  context: Context,
  row: HeldRow,
  changes: Partial<HeldState> & { reason?: Reason },
  notes?: Notes,
): Amendment {
  const { scope, transaction, reason, error, dueAt, blockedBy, keys, stream, number } = row;
  const detail = notes ? JSON.stringify(notes) : row.detail;
  const state = {
    reason,
    error,
    dueAt,
    blockedBy,
    keys,
    stream,
    number,
    detail,
    leased: false,
    ...changes,
    version: newVersion(context),
  };
  return { scope, transaction, expect: row.version, state };
}

export const keyLabel = (key: string): string => toLabel(key, LIMITS.keyBytes);

export function keysOf(letters: readonly Letter[], known: readonly string[] = []): string[] {
  const keys = new Set(known);
  for (const { key } of letters) if (key !== undefined && keys.size < LISTED_KEYS) keys.add(keyLabel(key));
  return [...keys];
}

/** A part is a slice of one letter. */
export function partsOf({
  stream,
  number,
  from = 1,
  letters,
}: Pick<Slice, 'stream' | 'number' | 'from' | 'letters'>): Staging['parts'] {
  return letters.map((letter, index) => ({
    position: from + index,
    payload: JSON.stringify({ stream, number, letters: [letter] }),
  }));
}

export interface ReadPart {
  readonly position: number;
  readonly slice: Slice;
}

export const readPart = ({ position, payload }: Part): ReadPart => ({ position, slice: JSON.parse(payload) });

/** A row's parts in order, a bounded number of bytes at a time. The first page is small, so that work starts soon. */
export async function* partPages(reads: Reads, row: HeldRow): AsyncGenerator<ReadPart[]> {
  for (let after = 0, limit = 64; ; limit = Math.min(2000, limit * 8)) {
    const page = await reads.partsPage(row.id, after, limit, PAGE_BYTES);
    if (page.length > 0) yield page.map(readPart);
    // A character has at most three bytes, so a page as light as this was not cut short.
    if (page.length < limit && 3 * sum(page, ({ payload }) => payload.length) <= PAGE_BYTES) return;
    after = (page.at(-1) as Part).position;
  }
}

export function announceHeld({ events }: Context, row: Omit<HeldRow, 'parts' | 'bytes'>): void {
  const { id, destination, transaction } = row;
  const reason = row.reason as HeldReason;
  const event = {
    id,
    destination,
    group: groupOf(row.scope),
    sender: row.sender || undefined,
    transaction,
    reason,
    error: row.error ?? undefined,
  };
  if (PASSING_REASONS.includes(reason)) events.emit('held', event);
  else
    events.alert(
      'held',
      event,
      `A transaction for "${destination}" is held as ${reason} (id ${id}): ${row.error}`,
      `${destination} ${reason}`,
    );
}
