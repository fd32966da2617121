import * as v from 'valibot';
import type { Context } from '../../environment/context.ts';
import { TxwireError } from '../../model/errors.ts';
import { namespaces } from '../../model/names.ts';
import { validate } from '../../model/validate.ts';
import { decodeBody, encodeBody } from '../../model/wire/body.ts';
import type { StoredMessage } from '../../model/wire/fragment.ts';
import type { HeldKey } from '../../ports/store-rows.ts';
import { amend, hasTornCommit, notesOf } from '../../storage/held-row.ts';
import { Records, untilWon } from '../../storage/records.ts';
import { keyOf } from './erasure.ts';
import { type Operator, retrial, revised } from './held-changes.ts';
import { rowWithId } from './held-filter.ts';
import type { Editable, Original } from './held-view.ts';

/** A new body for the message at `position` (default 1): a value, as for `send`, or its exact text. */
export type HeldEdit = { position?: number | undefined } & ({ body: unknown } | { text: string });

/** Outlives the row, so that `trace` can say what a handled message had been. */
export interface Edited {
  readonly edits: { position: number; at: number; key?: string | undefined; original: Original }[];
}

/** They are among the extensions' records, which are pruned as they fall due. No bus has such a name. */
export const EDITS = '(edits) ';
export const editsOf = ({ runtime }: Pick<Context, 'runtime'>): Records<Edited> =>
  new Records(runtime, 'requests', namespaces.extensions);
export const editsKey = ({ namespace, transaction }: HeldKey): string => `${EDITS}${namespace} ${transaction}`;

const editSchema = v.pipe(
  v.strictObject({
    position: v.optional(v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(2 ** 31 - 1)), 1),
    body: v.optional(v.unknown()),
    text: v.optional(v.string()),
  }),
  v.check(({ body, text }) => (body === undefined) !== (text === undefined), 'must have either "body" or "text"'),
);
const optionsSchema = v.strictObject({ retry: v.optional(v.boolean(), true) });

export function edit(operator: Operator, id: string, given: HeldEdit, options: unknown): Promise<boolean> {
  const { context } = operator;
  const { store, runtime, retention } = context;
  validate(v.string(), id, 'held.edit: the id');
  const { position, body, text } = validate(editSchema, given, 'held.edit');
  const { retry } = validate(optionsSchema, options, 'held.edit');
  return untilWon(async () => {
    const row = await rowWithId(store, id);
    if (!row) return false;
    if (row.namespace === namespaces.unsendable(row.sender))
      throw new TxwireError(
        'UNSUPPORTED',
        'An unsendable message cannot be edited, since another path may have delivered it. Discard it, and send a new one.',
      );
    // Even once its lease has lapsed, a replica may go on with the body that it has in memory.
    if (row.leased)
      throw new TxwireError(
        'NOT_READY',
        'A replica has taken this transaction to run it. Edit it once that attempt has ended.',
      );
    const [part] = await store.scan('parts', { heldIds: [row.id], after: position - 1, limit: 1 });
    if (part?.position !== position)
      throw new TxwireError('INVALID_OPTION', `held.edit: the transaction has no message at position ${position}.`);
    const fragment: Editable = JSON.parse(part.payload);
    const message = fragment.letters[0] as StoredMessage;
    if (message.portion) throw new TxwireError('UNSUPPORTED', 'A message that is too large to read cannot be edited.');
    const { base64, contentType, encoding } = message;
    const original = fragment.original ?? { body: message.body, base64, contentType, encoding };
    const content = text === undefined ? encodeBody(body) : exactly(text, message);
    const edited = { ...message, base64: undefined, contentType: undefined, encoding: undefined, ...content };
    const payload = JSON.stringify({ ...fragment, letters: [edited], original });
    const at = runtime.now();
    const notes = revised({ ...notesOf(row), editedAt: at });
    const put = retry && !hasTornCommit(row, notes) ? retrial(context, row, notes, {}) : amend(context, row, {}, notes);
    const bytes = row.bytes + Buffer.byteLength(payload) - Buffer.byteLength(part.payload);
    const known = await editsOf(context).get(store, editsKey(row));
    const edits = [
      ...(known?.value.edits.filter((each) => each.position !== position) ?? []),
      { position, at, key: keyOf(message), original },
    ];
    await store.write({
      records: [editsOf(context).replace(editsKey(row), known, { edits }, at + retention.idsMs)],
      held: [{ ...put, row: { ...put.row, bytes }, dropParts: [position] }],
      parts: [{ ...part, payload }],
    });
    operator.wake(row.namespace);
    return true;
  });
}

/** The text under the message's own content type, now in UTF-8. Unless a plain producer stated no type, JSON must be sound. */
function exactly(text: string, { contentType }: StoredMessage): Original {
  const content = { body: encodeBody(text).body, contentType: contentType?.replace(/charset=[^;]*/i, 'charset=utf-8') };
  try {
    if (contentType !== '') decodeBody({ ...content, foreign: true });
    return content;
  } catch (cause) {
    throw new TxwireError(
      'INVALID_MESSAGE',
      'held.edit: the new body is not valid JSON, or has a number that would be rounded. Nothing was changed.',
      { cause },
    );
  }
}
