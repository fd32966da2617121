import type { Context } from '../../environment/context.ts';
import { groupOf, namespaces } from '../../model/names.ts';
import type { Reads } from '../../ports/store-reads.ts';
import type { HeldRow } from '../../ports/store-rows.ts';
import type { RecordWrite, Writes } from '../../ports/store-writes.ts';
import { ownerOf } from '../../receive/owners.ts';
import { Draft } from '../../send/draft.ts';
import { readRoutes } from '../../send/routes.ts';
import { type Notes, notesOf } from '../../storage/held-row.ts';
import type { Entry } from '../../storage/records.ts';
import { hasCaller, type Incoming, incomingOf, reply, requestId, soleMessages } from './incoming.ts';
import { uncommittedAnswer } from './outside.ts';
import { keepUntil, type RequestRecord, type Response, requestKey, responseFor, servedOf } from './record.ts';

const HANDLED = 'Its handler has run.';

export interface Unserved extends Incoming {
  /** Those of its held row. */
  readonly notes?: Notes;
  /** In place of `DISCARDED`, unless it has been dispatched. */
  readonly ending?: Response;
  /** A handler that gives no response has had it. */
  readonly handled?: boolean;
}

/**
 * Gives requests that will never be served their final error, or else the response that another copy has had. Resolves to the
 * records that must commit with the replies. A handler that is still running cannot commit after them.
 */
export async function endUnserved(
  context: Context,
  { reads, draft }: { reads: Reads; draft: Draft },
  requests: readonly Unserved[],
  cause: string,
): Promise<RecordWrite[]> {
  const served = servedOf(context);
  const stored = await served.getMany(reads, [...new Set(requests.map(({ key }) => key))]);
  const ended = new Map<string, RequestRecord>();
  for (const incoming of requests) {
    const { key, id, fingerprint } = incoming;
    let record = ended.get(key) ?? stored.get(key)?.value;
    if (!record || (!record.response && record.fingerprint === fingerprint)) {
      record = { fingerprint, response: endingOf(incoming, stored.get(key), cause) };
      ended.set(key, record);
    }
    // An earlier copy's response may say that it never ran, which is no longer so.
    const response = incoming.handled ? discarded(cause, HANDLED) : responseFor(record, id, fingerprint);
    reply(context, draft, incoming, { response });
  }
  return [...ended].map(([key, record]) => served.replace(key, stored.get(key), record, keepUntil(context)));
}

/** An outside processor's refusal stands. Its success does not, since a successful response says that `commit` has run. */
function endingOf(
  { notes = {}, ending, handled }: Unserved,
  dispatch: Entry<RequestRecord> | undefined,
  cause: string,
): Response {
  if (handled) return discarded(cause, HANDLED);
  if (!dispatch) return ending ?? discarded(cause);
  const answer = uncommittedAnswer(dispatch, notes);
  if (answer?.error) return answer;
  return discarded(
    cause,
    answer
      ? 'The outside processor had carried it out, and the server had not committed that.'
      : 'It had been dispatched to the outside processor, which may have carried it out.',
  );
}

function discarded(cause: string, doubt?: string): Response {
  const said = doubt ? { message: `${cause} ${doubt}`, inDoubt: true as const } : { message: cause };
  return { error: { code: 'PERMANENT', discarded: true, ...said } };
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

/** The writes that end the requests among these rows of one namespace, which an operator is discarding. */
export async function endDiscarded(operator: Context, rows: readonly HeldRow[]): Promise<Writes> {
  const { store } = operator;
  const [first] = rows;
  // A group has only a copy, and the destination's own subscription still answers.
  if (!first || groupOf(first.namespace) !== undefined) return {};
  const requests = await requestsIn(operator, rows);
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
