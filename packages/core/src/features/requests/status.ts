import type { Context } from '../../environment/context.ts';
import type { HeldReason } from '../../model/reasons.ts';
import { registrationsOf } from '../../storage/registrations.ts';
import { expectedOf, withToken } from './outcome.ts';
import { progressKey, progressOf } from './progress.ts';
import { askedKey, askedOf, errorOf, type RequestRecord, replay, requestKey, servedOf, UNANSWERED } from './record.ts';

export interface RequestProgress {
  /** Its handler is running; it waits at the outside processor; or the server holds it. */
  readonly state: 'running' | 'outside' | 'held';
  /** Why it is held. */
  readonly reason?: HeldReason | undefined;
  /** When the server last noted this. */
  readonly since: number;
}

export type RequestStatus =
  | { readonly state: 'unknown' }
  | {
      readonly state: 'dispatched';
      /** The last that the server has said. It says nothing of a request that it answers within about a second. */
      readonly progress?: RequestProgress;
    }
  | {
      readonly state: 'responded';
      readonly response?: unknown;
      readonly error?: { readonly code: string; readonly message: string; readonly inDoubt?: true };
    };

type Known = Pick<RequestRecord, 'response' | 'progress' | 'lapsesAt'>;

export function statusOf(known: Known | undefined, lapsed: boolean): RequestStatus {
  if (!known) return { state: 'unknown' };
  if (lapsed) return { state: 'responded', error: { ...UNANSWERED } };
  const { response, progress } = known;
  if (!response) return { state: 'dispatched', ...(progress && { progress: progress as RequestProgress }) };
  return response.error
    ? { state: 'responded', error: errorOf(response.error) }
    : { state: 'responded', response: replay(response) };
}

/** What stage one knows. Without a `destination`, it tells of the first that has the id. */
export async function findAsked(context: Context, id: string, destination?: string): Promise<Known | undefined> {
  const { store } = context;
  const asked = askedOf(context);
  const direct = destination === undefined ? undefined : await asked.get(store, askedKey(id, destination));
  if (direct) return direct.value;
  const prefix = askedKey(id, destination === undefined ? '' : withToken(destination, ''));
  // In this order, since the record of a `tx.request` moves from one to the other with its response.
  for (const records of [expectedOf(context), asked]) {
    const [first] = await records.page(store, prefix, 1);
    if (first?.key.startsWith(prefix)) return first.value;
  }
  return undefined;
}

/** What stage two knows. */
export async function findServed(context: Context, id: string, destination?: string): Promise<Known | undefined> {
  const { store } = context;
  const destinations =
    destination === undefined
      ? new Set((await registrationsOf(context).all(store)).map(({ value }) => value.destination))
      : [destination];
  const keys = [...destinations].map((name) => requestKey(name, id));
  const progresses = await progressOf(context).getMany(store, keys.map(progressKey));
  const served = await servedOf(context).getMany(store, keys);
  const key = keys.find((each) => served.has(each) || progresses.has(progressKey(each)));
  if (key === undefined) return undefined;
  const progress = progresses.get(progressKey(key))?.value;
  delete progress?.told;
  return { response: served.get(key)?.value.response, progress };
}
