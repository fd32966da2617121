import * as v from 'valibot';
import type { Context } from '../../environment/context.ts';
import { encodeBody } from '../../model/wire/body.ts';
import type { StoredMessage } from '../../model/wire/fragment.ts';
import type { Writes } from '../../ports/store-writes.ts';
import { Draft } from '../../send/draft.ts';
import { keyLabel } from '../../storage/held-row.ts';
import { type Entry, type Records, untilWon } from '../../storage/records.ts';
import { paged } from '../../support/collections.ts';
import type { OnUnsent } from '../operate/erasure.ts';
import { bodyOrBytes } from '../operate/held-view.ts';
import { discarded, endUnserved } from './ending.ts';
import { hasCaller, incomingOf, wayBack } from './incoming.ts';
import { withoutToken } from './outcome.ts';
import {
  askedOf,
  idInAskedKey,
  type RequestRecord,
  type Response,
  replySchema,
  requestKey,
  servedOf,
} from './record.ts';

const CAUSE = 'The request was erased.';
const UNSENT = discarded(CAUSE, 'Its server may have had a copy.');
const NO_RESPONSE = discarded('The response was erased.', 'The request may have been carried out.');
const PAGE = 100;

/** txwire's own errors quote nothing. */
const hasContent = (response: Response | undefined): boolean =>
  response?.value !== undefined || (response?.error?.code === 'PERMANENT' && !response.error.discarded);

export const endingUnsent =
  (context: Context, destination: string): OnUnsent =>
  async (unsent): Promise<Writes> => {
    const requests = unsent
      .filter(({ message }) => message.meta?.request && hasCaller(message))
      .map(({ transaction, message }) => {
        const meta = { ...message.meta, replyTo: wayBack(context, message) };
        return { ...incomingOf(destination, transaction, message), meta, ending: UNSENT };
      });
    if (requests.length === 0) return {};
    const draft = new Draft(context);
    const records = await endUnserved(context, { reads: context.store, draft }, requests, CAUSE);
    return { records, enqueue: (await draft.finish()).enqueue };
  };

/**
 * Gives the key's answered requests an error for a response. Their records stay, so none of them runs again. Resolves to the
 * fingerprints of all its requests by id, and the number of responses that it removed.
 */
export async function eraseResponses(
  context: Context,
  destination: string,
  key: string,
): Promise<{ fingerprints: Map<string, string>; removed: number }> {
  const { store } = context;
  const [label, start] = [keyLabel(key), requestKey(destination, '')];
  const result = { fingerprints: new Map<string, string>(), removed: 0 };
  const erase = (records: Records<RequestRecord>, recordKey: string): Promise<void> =>
    untilWon(async () => {
      const record = await records.get(store, recordKey);
      const { response, answer } = record?.value ?? {};
      if (!record || !(hasContent(response) || hasContent(answer))) return;
      const value = { ...record.value, response: response && NO_RESPONSE, answer: answer && NO_RESPONSE };
      await store.write({ records: [records.replace(recordKey, record, value, record.dueAt)] });
      result.removed++;
    });
  const pagesOf = (records: Records<RequestRecord>, first?: string) =>
    paged<Entry<RequestRecord>>(PAGE, (last, limit) => records.page(store, last?.key ?? first, limit));
  for await (const page of pagesOf(servedOf(context), start)) {
    const own = page.filter((record) => record.key.startsWith(start));
    for (const record of own.filter(({ value }) => value.keyLabel === label)) {
      result.fingerprints.set(record.key.slice(start.length), record.value.fingerprint);
      await erase(servedOf(context), record.key);
    }
    if (own.length < page.length) break;
  }
  for await (const page of pagesOf(askedOf(context))) {
    for (const record of page.filter(({ value }) => value.keyLabel === label)) {
      const id = idInAskedKey(record.key);
      if (withoutToken(record.key.slice(id.length + 1)) !== destination) continue;
      result.fingerprints.set(id, record.value.fingerprint);
      await erase(askedOf(context), record.key);
    }
  }
  return result;
}

/** A reply to one of these requests, with an error in place of its response. It still ends the request. */
export function withoutResponse(
  message: StoredMessage,
  fingerprints: ReadonlyMap<string, string>,
): StoredMessage | undefined {
  const reply = bodyOrBytes(message);
  if (!v.is(replySchema, reply) || fingerprints.get(reply.id) !== reply.fingerprint || !hasContent(reply.response))
    return undefined;
  return { ...message, ...encodeBody({ ...reply, response: NO_RESPONSE }) };
}
