import { groupOf } from '../../model/names.ts';
import type { HeldReason } from '../../model/reasons.ts';
import { decodeBody, toBytes } from '../../model/wire/body.ts';
import { messageId, type StoredMessage } from '../../model/wire/fragment.ts';
import type { HeldRow, Part } from '../../ports/store-rows.ts';
import { commitRecordIn, notesOf } from '../../storage/held-row.ts';
import { readPart } from '../../storage/parts.ts';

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
  /** The `transaction` that it waits for. That is held too, or else has not come. */
  readonly blockedBy: string | undefined;
  readonly attempts: number;
  /** How many of its messages are here. */
  readonly messages: number;
  readonly heldAt: number;
  /** When it is next looked at without anyone's help. */
  readonly dueAt: number | undefined;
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
}

export interface HeldDetail extends HeldItem {
  readonly parts: readonly HeldMessage[];
}

export function itemOf(row: HeldRow): HeldItem {
  const { id, destination, transaction, keys } = row;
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
    blockedBy: row.blockedBy ?? undefined,
    attempts: notesOf(row).attempts ?? 0,
    messages: row.parts,
    heldAt: row.createdAt,
    dueAt: row.dueAt ?? undefined,
  };
}

export function detailOf(row: HeldRow, parts: readonly Part[]): HeldDetail {
  const count = commitRecordIn(row)?.count;
  const messages = parts.map(readPart).flatMap(({ position, fragment }) =>
    fragment.letters.map((message) => {
      const { key, type, headers = {}, native } = message;
      const id = message.id ?? messageId(row.transaction, position, count ?? fragment.count);
      return { id, position, body: bodyOrBytes(message), bytes: toBytes(message), key, type, headers, native };
    }),
  );
  return { ...itemOf(row), parts: messages };
}

export function bodyOrBytes(message: StoredMessage): unknown {
  try {
    return decodeBody(message);
  } catch {
    return toBytes(message);
  }
}
