import type { Context } from '../environment/context.ts';
import type { ErrorDetail } from '../model/error-detail.ts';
import { LIMITS } from '../model/limits.ts';
import { groupOf, toLabel } from '../model/names.ts';
import { type HeldReason, PASSING_REASONS, type Reason } from '../model/reasons.ts';
import type { CommitRecord, Predecessor, StoredMessage } from '../model/wire/fragment.ts';
import { newId } from '../ports/runtime.ts';
import type { HeldWhere, Reads } from '../ports/store-reads.ts';
import type { HeldRow } from '../ports/store-rows.ts';
import type { HeldPut, HeldWrite } from '../ports/store-writes.ts';
import { paged } from '../support/collections.ts';
import { causeOf } from './held-cause.ts';

type Needs = Pick<Context, 'events' | 'replica' | 'runtime'>;

/** A lease that ran out. Its end is by the clock of the process that had it. */
export interface Lapse {
  readonly version: string;
  readonly endedAt: number;
}

/** What core remembers about a held transaction. */
export interface Notes {
  /** It has all of its parts, and its number is taken. */
  whole?: true | undefined;
  /** How many parts it had at the last look, to tell slow from stuck. */
  partsSeen?: number | undefined;
  /** For one whose parts travelled ahead: when word came that it had committed. */
  committedAt?: number | undefined;
  attempts?: number | undefined;
  /** Its last few failed attempts, oldest first. An operator's retry keeps them. */
  failures?: { at: number; error: string }[] | undefined;
  /** What the last of those threw, and then its causes. */
  errors?: ErrorDetail[] | undefined;
  /** When it got its present reason and cause, unless it was first held for that. */
  since?: number | undefined;
  /** When an operator last changed one of its bodies. */
  editedAt?: number | undefined;
  /** How often an operator has changed or removed its messages. A copy in memory from before that must not run. */
  revision?: number | undefined;
  /** The positions of messages that were erased. No copy brings them back. */
  erased?: number[] | undefined;
  /** The ids of messages that were erased or discarded, where they had their own. They are done when it is. */
  ownIds?: string[] | undefined;
  /** How often its handler has thrown `RetryLater`. */
  putOff?: number | undefined;
  /** How many processes died while it was the only suspect running. Even 0 makes it a suspect. */
  crashes?: number | undefined;
  /** The leases whose lapse was taken for those deaths. */
  lapses?: Lapse[] | undefined;
  /** An attempt at it as a suspect has started, and not ended. */
  running?: true | undefined;
  /** An ordinary attempt at it has started, and not ended. Noted only after a redelivery or a lapsed lease. */
  started?: true | undefined;
  /** How long it was to wait when it was last held. */
  waitMs?: number | undefined;
  /** How often its session was cut off while the store was well. */
  losses?: number | undefined;
  /** Its commit tore, with this error, so some of its handler's work has taken effect. */
  applied?: string | undefined;
  /** The type of one of its messages. If it is `unhandled`, that is the type which no replica takes. */
  type?: string | undefined;
  /** The path that it first came by. */
  path?: string | undefined;
  /** For a message with no id: a digest of its body and type. */
  content?: string | undefined;
  /** For a message that a partial subscription took by itself: the id of its transaction. */
  parent?: string | undefined;
  redelivered?: true | undefined;
  /** Predecessors besides those in its commit record. */
  after?: Predecessor[] | undefined;
  blocker?: Predecessor | undefined;
  /** An operator let its successors pass. */
  skipped?: true | undefined;
  /** Reasons that an operator's retry has set aside. */
  overruled?: Reason[] | undefined;
  /** An attempt at it may commit and leave it held, so it has a record of its progress. */
  inSteps?: true | undefined;
  /** It has failed for good with this error, and `onFailure` is to be called. */
  givingUp?: { id: string; name: string; error: string; tries: number } | undefined;
  /** What its processor carries from one attempt to the next. */
  memo?: unknown;
  /** For an unsendable one, the type that routes it. */
  lane?: string | undefined;
}

export type HeldChanges = Partial<
  Pick<HeldRow, 'error' | 'dueAt' | 'leased' | 'blockedBy' | 'keys' | 'stream' | 'number'>
> & {
  readonly reason?: Reason;
};

/** A row lists only so many of its transaction's keys. */
export const LISTED_KEYS = 64;

/** It ends every version but those of the first release, whose rows a store indexes by their exact error, and not by `causeOf`. */
const MARK = '~';
export const UNINDEXED = 'old-';

/** The cause by which a filter finds the row. */
export const shownCause = (row: HeldRow): string => `${row.version.endsWith(MARK) ? '' : UNINDEXED}${causeOf(row)}`;

export const commitRecordIn = (row: HeldRow): CommitRecord | undefined =>
  row.commitRecord === null ? undefined : JSON.parse(row.commitRecord);

export const notesOf = (row: Pick<HeldRow, 'detail'>): Notes => JSON.parse(row.detail);

/** Rows from the first release have no `applied`, and only their error tells them from those with a message missing. */
export const hasTornCommit = (row: HeldRow, notes: Notes): boolean =>
  notes.applied !== undefined || (row.reason === 'torn' && /COMMIT through|cannot undo/.test(row.error ?? ''));

/** By when its transaction had surely taken its place in its keys' order. */
export const committedBy = (row: HeldRow): number =>
  row.reason === 'staged' ? Number.POSITIVE_INFINITY : (notesOf(row).committedAt ?? row.createdAt);

export function newRow(
  context: Needs,
  identity: Pick<HeldRow, 'namespace' | 'transaction' | 'destination' | 'sender'>,
  reason: Reason,
  notes: Notes,
): HeldRow {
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
    commitRecord: null,
    parts: 0,
    bytes: 0,
  };
  return {
    ...identity,
    ...blank,
    id,
    createdAt: runtime.now(),
    reason,
    detail: JSON.stringify(notes),
    version: `${id.slice(1)}${MARK}`,
  };
}

/** A version names the process that made it, so that one whose own lease has lapsed does not take that for a death. */
export const newVersion = ({ replica, runtime }: Needs): string =>
  `${replica.slice(-12)}${runtime.uuid().slice(-13)}${MARK}`;
export const isOwnVersion = ({ replica }: Pick<Needs, 'replica'>, version: string): boolean =>
  version.startsWith(replica.slice(-12));

/** Changes a row, provided that nobody else has. Unless the changes say otherwise, it ends any lease. */
export function amend(context: Needs, row: HeldRow, changes: HeldChanges, notes?: Notes): HeldPut {
  const next = { ...row, leased: false, ...changes, version: newVersion(context) };
  const changed = next.reason !== row.reason || (next.error !== row.error && causeOf(next) !== causeOf(row));
  const noted = changed ? { ...(notes ?? notesOf(row)), since: context.runtime.now() } : notes;
  const detail = noted ? JSON.stringify(noted) : row.detail;
  const amended = { ...next, detail };
  // An operator who discards a transaction means its messages to be gone at once, though the row keeps its place.
  const dropParts = changes.reason === 'discarded';
  return { op: 'put', row: dropParts ? { ...amended, parts: 0, bytes: 0 } : amended, expect: row.version, dropParts };
}

/** Deletes a row, provided that nobody else has changed it. */
export function removal({ namespace, transaction, version }: HeldRow): HeldWrite {
  return { op: 'delete', namespace, transaction, expect: version };
}

/** Whether a scan with these conditions finds the row. For stores that cannot ask their server. */
export function matchesHeld(row: HeldRow, where: HeldWhere): boolean {
  const { key, reasons, cause } = where;
  const exact = ['id', 'namespace', 'transaction', 'destination', 'sender', 'stream', 'number'] as const;
  return (
    exact.every((field) => where[field] === undefined || where[field] === row[field]) &&
    (key === undefined || row.keys.includes(key)) &&
    (reasons === undefined || reasons.includes(row.reason)) &&
    (cause === undefined || cause === causeOf(row))
  );
}

/** The rows that match, oldest first, a page at a time. */
export function heldPages(reads: Reads, where: HeldWhere, pageRows: number): AsyncGenerator<HeldRow[]> {
  return paged<HeldRow>(pageRows, (last, limit) => reads.scan('held', { ...where, after: last?.id, limit }));
}

export const keyLabel = (key: string): string => toLabel(key, LIMITS.keyBytes);

export function keysOf(messages: readonly StoredMessage[], known: readonly string[] = []): string[] {
  const keys = new Set(known);
  for (const { key } of messages) if (key !== undefined && keys.size < LISTED_KEYS) keys.add(keyLabel(key));
  return [...keys];
}

export function announceHeld({ events }: Needs, row: HeldRow): void {
  const { id, destination, transaction } = row;
  const reason = row.reason as HeldReason;
  const event = {
    id,
    destination,
    group: groupOf(row.namespace),
    sender: row.sender || undefined,
    transaction,
    reason,
    error: row.error ?? undefined,
  };
  const message = `A transaction for "${destination}" is held as ${reason} (id ${id}): ${row.error}`;
  if (PASSING_REASONS.includes(reason)) events.emit('held', event);
  else events.alert('held', event, message, `${destination} ${reason}`, events.takeThrown(row.namespace, transaction));
}
