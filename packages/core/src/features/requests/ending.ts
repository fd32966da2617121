import type { Context } from '../../environment/context.ts';
import type { Reads } from '../../ports/store-reads.ts';
import type { RecordWrite } from '../../ports/store-writes.ts';
import type { Draft } from '../../send/draft.ts';
import type { Notes } from '../../storage/held-row.ts';
import type { Entry } from '../../storage/records.ts';
import { type Incoming, reply } from './incoming.ts';
import { uncommittedAnswer } from './outside.ts';
import { keepUntil, type RequestRecord, type Response, responseFor, servedOf } from './record.ts';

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
    const { key, id, fingerprint, keyLabel = stored.get(key)?.value.keyLabel } = incoming;
    let record = ended.get(key) ?? stored.get(key)?.value;
    if (!record || (!record.response && record.fingerprint === fingerprint)) {
      record = { fingerprint, keyLabel, response: endingOf(incoming, stored.get(key), cause) };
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

export function discarded(cause: string, doubt?: string): Response {
  const said = doubt ? { message: `${cause} ${doubt}`, inDoubt: true as const } : { message: cause };
  return { error: { code: 'PERMANENT', discarded: true, ...said } };
}
