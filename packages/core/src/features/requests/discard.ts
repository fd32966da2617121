import type { Context } from '../../environment/context.ts';
import { groupOf, namespaces } from '../../model/names.ts';
import type { Reads } from '../../ports/store-reads.ts';
import type { HeldRow } from '../../ports/store-rows.ts';
import type { RecordWrite, Writes } from '../../ports/store-writes.ts';
import { ownerOf } from '../../receive/owners.ts';
import { Draft } from '../../send/draft.ts';
import { readRoutes } from '../../send/routes.ts';
import { hasCaller, type Incoming, incomingOf, reply, soleMessages } from './incoming.ts';
import { keepUntil, type RequestRecord, type Response, responseFor, servedOf } from './record.ts';

/**
 * Gives requests that will never be served their final error, or else the response that another copy has had. Resolves to the
 * records that must commit with the replies. A handler that is still running cannot commit after them.
 */
export async function endUnserved(
  context: Context,
  { reads, draft }: { reads: Reads; draft: Draft },
  requests: readonly Incoming[],
  cause: string,
): Promise<RecordWrite[]> {
  const served = servedOf(context);
  const stored = await served.getMany(reads, [...new Set(requests.map(({ key }) => key))]);
  const ended = new Map<string, RequestRecord>();
  for (const incoming of requests) {
    const { key, id, fingerprint } = incoming;
    let record = ended.get(key) ?? stored.get(key)?.value;
    if (!record || (!record.response && record.fingerprint === fingerprint)) {
      record = { fingerprint, response: record?.answer ?? discarded(cause, record !== undefined) };
      ended.set(key, record);
    }
    reply(context, draft, incoming, { response: responseFor(record, id, fingerprint) });
  }
  return [...ended].map(([key, record]) => served.replace(key, stored.get(key), record, keepUntil(context)));
}

function discarded(cause: string, dispatched: boolean): Response {
  const doubt = dispatched ? ' It had been dispatched to the outside processor, which may have carried it out.' : '';
  return { error: { code: 'PERMANENT', discarded: true, message: cause + doubt } };
}

/** The writes that end the requests among these rows of one namespace, which an operator is discarding. */
export async function endDiscarded(operator: Context, rows: readonly HeldRow[]): Promise<Writes> {
  const { store } = operator;
  const [first] = rows;
  // A group has only a copy, and the destination's own subscription still answers.
  if (!first || groupOf(first.namespace) !== undefined) return {};
  const requests: Incoming[] = [];
  for await (const [row, message] of soleMessages(store, rows))
    if (message.meta?.request && hasCaller(message))
      requests.push(incomingOf(row.destination, row.transaction, message));
  if (requests.length === 0) return {};
  // Any bus on the store can discard, so the replies go to the outbox of the one whose rows these are.
  const unsendable = first.namespace === namespaces.unsendable(first.sender);
  const name = unsendable ? first.sender : await ownerOf(operator, first.destination);
  const context = { ...operator, name: name ?? operator.name };
  // What one path refused, another may have delivered.
  const routes = new Map(unsendable ? await readRoutes(context) : []);
  const lost = requests.filter(({ destination }) => (routes.get(destination)?.length ?? 0) <= 1);
  const draft = new Draft(context);
  const records = await endUnserved(context, { reads: store, draft }, lost, 'An operator discarded the request.');
  return { records, enqueue: (await draft.finish()).enqueue };
}
