import type { ErrorDetail } from '../../model/error-detail.ts';
import { groupOf } from '../../model/names.ts';
import type { HeldReason } from '../../model/reasons.ts';
import { type Body, decodeBody, toBytes } from '../../model/wire/body.ts';
import { type Fragment, messageId, type StoredMessage } from '../../model/wire/fragment.ts';
import type { HeldRow, Part } from '../../ports/store-rows.ts';
import { commitRecordIn, hasTornCommit, notesOf, shownCause } from '../../storage/held-row.ts';
import { type ReadPart, readPart } from '../../storage/parts.ts';

/** One held transaction. */
export interface HeldItem {
  readonly id: string;
  readonly destination: string;
  readonly group: string | undefined;
  readonly sender: string | undefined;
  /** The sender's transaction id. For a transaction of one message it is that message's id too, unless one was given. */
  readonly transaction: string;
  /** The first of `keys`. */
  readonly key: string | undefined;
  readonly keys: readonly string[];
  readonly reason: HeldReason;
  readonly error: string | undefined;
  /** The same for the rows of one group. */
  readonly cause: string;
  /** The `transaction` that it waits for. That is held too, or else has not come. */
  readonly blockedBy: string | undefined;
  readonly attempts: number;
  /** How many of its messages are here. */
  readonly messages: number;
  readonly heldAt: number;
  /** When it is next looked at without anyone's help. */
  readonly dueAt: number | undefined;
  readonly editedAt: number | undefined;
  /** An operator has let its successors pass. */
  readonly skipped: boolean;
  /** Part of its handler's work has taken effect, so only a retry with `again` runs it. */
  readonly tornCommit: boolean;
}

export interface HeldMessage {
  readonly id: string;
  readonly position: number;
  /** The bytes themselves where they cannot be decoded. */
  readonly body: unknown;
  readonly bytes: Buffer;
  readonly key: string | undefined;
  readonly type: string | undefined;
  readonly headers: Readonly<Record<string, string>>;
  readonly native: Readonly<Record<string, unknown>> | undefined;
  /** Its body as it came, once that has been edited. */
  readonly original?: { readonly body: unknown; readonly bytes: Buffer };
}

export interface HeldDetail extends HeldItem {
  readonly parts: readonly HeldMessage[];
  /** What its handler last threw, and then the causes of that. */
  readonly errors: readonly ErrorDetail[];
  /** Its last five failed attempts, oldest first. */
  readonly failures: readonly { readonly at: number; readonly error: string }[];
}

export type Original = Body & Pick<StoredMessage, 'encoding'>;
/** What a part holds. */
export type Editable = Fragment & { original?: Original | undefined };

export function itemOf(row: HeldRow): HeldItem {
  const { id, destination, transaction, keys } = row;
  const notes = notesOf(row);
  return {
    id,
    destination,
    group: groupOf(row.namespace),
    sender: row.sender || undefined,
    transaction,
    key: keys[0],
    keys,
    reason: row.reason as HeldReason,
    error: row.error ?? undefined,
    cause: shownCause(row),
    blockedBy: row.blockedBy ?? undefined,
    attempts: notes.attempts ?? 0,
    messages: row.parts,
    heldAt: row.createdAt,
    dueAt: row.dueAt ?? undefined,
    editedAt: notes.editedAt,
    skipped: notes.skipped ?? false,
    tornCommit: hasTornCommit(row, notes),
  };
}

export function detailOf(row: HeldRow, parts: readonly Part[]): HeldDetail {
  const { errors = [], failures = [] } = notesOf(row);
  const messages = parts.map(readPart).flatMap((part) =>
    part.fragment.letters.map((message): HeldMessage => {
      const { key, type, headers = {}, native } = message;
      const { original } = part.fragment as Editable;
      const about = { id: idIn(row, part), position: part.position, key, type, headers, native };
      return { ...about, ...contentOf(message), ...(original && { original: contentOf(original) }) };
    }),
  );
  return { ...itemOf(row), parts: messages, errors, failures };
}

export const idIn = (row: HeldRow, { position, fragment }: ReadPart): string =>
  fragment.letters[0]?.id ?? messageId(row.transaction, position, commitRecordIn(row)?.count ?? fragment.count);

export const contentOf = (message: StoredMessage): { body: unknown; bytes: Buffer } => ({
  body: bodyOrBytes(message),
  bytes: toBytes(message),
});

export function bodyOrBytes(message: StoredMessage): unknown {
  try {
    return decodeBody(message);
  } catch {
    return toBytes(message);
  }
}
