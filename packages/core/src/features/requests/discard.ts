import * as v from 'valibot';
import type { Context } from '../../environment/context.ts';
import { groupOf, isReplyDestination, namespaces, replyDestination } from '../../model/names.ts';
import { decodeBody } from '../../model/wire/body.ts';
import type { HeldRow } from '../../ports/store-rows.ts';
import type { RecordWrite, Writes } from '../../ports/store-writes.ts';
import { ownerOf } from '../../receive/owners.ts';
import { Draft } from '../../send/draft.ts';
import { readRoutes } from '../../send/routes.ts';
import { notesOf } from '../../storage/held-row.ts';
import { discarded, endUnserved, type Unserved } from './ending.ts';
import { hasCaller, incomingOf, reply, requestId, soleMessages, wayBack } from './incoming.ts';
import { serversOf } from './progress.ts';
import { askedKey, askedOf, GRACE_MS, replySchema, requestKey, servedOf } from './record.ts';

const CAUSE = 'An operator discarded the request.';
const ELSEWHERE = discarded(CAUSE, 'That was not at its server, which may get another copy.');
const NO_RESPONSE = discarded('An operator discarded the response.', 'The request may have been carried out.');

/** The writes that end the requests among these rows of one namespace, which an operator is discarding. */
export async function endDiscarded(operator: Context, rows: readonly HeldRow[]): Promise<Writes> {
  const [first] = rows;
  // A group has only a copy. The destination's own subscription still answers, or else the request lapses.
  if (!first || groupOf(first.namespace) !== undefined) return {};
  // Any bus on the store can discard, so the replies go to the outbox of the one whose rows these are.
  const unsendable = first.namespace === namespaces.unsendable(first.sender);
  const name = unsendable ? first.sender : await ownerOf(operator, first.destination);
  const context = { ...operator, name: name ?? operator.name };
  const draft = new Draft(context);
  const records = await (unsendable ? endUnsent : endReceived)(context, draft, rows);
  return { records, enqueue: (await draft.finish()).enqueue };
}

async function endReceived(context: Context, draft: Draft, rows: readonly HeldRow[]): Promise<RecordWrite[]> {
  const { store } = context;
  const requests = await requestsIn(context, rows);
  // Neither a bridge nor a subscriber can know whether a server has another copy.
  const ending = requests[0] && !(await serversOf(context).get(store, requests[0].destination)) ? ELSEWHERE : undefined;
  const ended = requests.map((request) => ({ ...request, ending }));
  return endUnserved(context, { reads: store, draft }, ended, CAUSE);
}

async function endUnsent(context: Context, draft: Draft, rows: readonly HeldRow[]): Promise<RecordWrite[]> {
  const isReply = ({ destination }: HeldRow): boolean => isReplyDestination(destination);
  await replaceResponses(context, draft, rows.filter(isReply));
  const routes = new Map((await readRoutes(context)).map(([destination, paths]) => [destination, paths]));
  const ended: Unserved[] = [];
  const records: RecordWrite[] = [];
  for (const request of await requestsIn(
    context,
    rows.filter((row) => !isReply(row)),
  )) {
    const asked = request.meta?.request;
    const replyTo = wayBack(context, request);
    // A bridge or a trigger has forwarded it.
    if (!isOwn(context, request)) ended.push({ ...request, meta: { ...request.meta, replyTo }, ending: ELSEWHERE });
    // Only the routes tell which paths it took, since the relay may have had other settings than its writer.
    else if (asked && routes.get(request.destination)?.length !== 1)
      records.push(...(await hastenLapse(context, asked)));
    else ended.push(request);
  }
  return [...records, ...(await endUnserved(context, { reads: context.store, draft }, ended, CAUSE))];
}

const isOwn = ({ name }: Context, { meta }: Unserved): boolean =>
  meta?.replyTo?.length === 1 && meta.replyTo[0] === replyDestination(name);

/**
 * What one path refused, another may have delivered. Its server gets a little longer to say so. A `tx.request` is not among
 * these records, and keeps its time: it must not lapse while it can still start.
 */
async function hastenLapse(
  context: Context,
  { id, destination }: { id: string; destination: string },
): Promise<RecordWrite[]> {
  const records = askedOf(context);
  const record = await records.get(context.store, askedKey(id, destination));
  if (!record || record.value.response || record.value.progress) return [];
  const lapsesAt = Math.min(context.runtime.now() + GRACE_MS, record.value.lapsesAt ?? Number.POSITIVE_INFINITY);
  return [records.replace(record.key, record, { ...record.value, lapsesAt }, record.dueAt)];
}

/** A short error may pass where the response did not. If that is refused and discarded too, the request lapses. */
async function replaceResponses(context: Context, draft: Draft, rows: readonly HeldRow[]): Promise<void> {
  for await (const [row, message] of soleMessages(context.store, rows)) {
    const body = decodeBody(message);
    if (!v.is(replySchema, body) || body.progress || body.response.error?.discarded) continue;
    const replyTo = [...(message.meta?.replyTo ?? []), row.destination];
    reply(context, draft, { ...body, meta: { replyTo } }, { response: NO_RESPONSE });
  }
}

/** The requests among these rows: those with a caller, and those with none that went to an outside processor. */
async function requestsIn(context: Context, rows: readonly HeldRow[]): Promise<Unserved[]> {
  const requests: Unserved[] = [];
  const others: { row: HeldRow; id: string; key: string }[] = [];
  for await (const [row, message] of soleMessages(context.store, rows)) {
    const id = requestId(row.transaction, message);
    if (message.meta?.request && hasCaller(message))
      requests.push({ ...incomingOf(row.destination, row.transaction, message), notes: notesOf(row) });
    else others.push({ row, id, key: requestKey(row.destination, id) });
  }
  const dispatches = await servedOf(context).getMany(context.store, [...new Set(others.map(({ key }) => key))]);
  for (const { row, id, key } of others) {
    const dispatch = dispatches.get(key)?.value;
    if (dispatch?.transaction !== row.transaction) continue;
    const { fingerprint } = dispatch;
    requests.push({ destination: row.destination, id, key, fingerprint, meta: undefined, notes: notesOf(row) });
  }
  return requests;
}
