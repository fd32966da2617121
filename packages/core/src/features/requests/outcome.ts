import * as v from 'valibot';
import type { Context } from '../../environment/context.ts';
import { requirePaths } from '../../environment/destinations.ts';
import type { TxRequestOptions } from '../../model/message.ts';
import { namespaces, replyDestination } from '../../model/names.ts';
import { sendSchema } from '../../model/options.ts';
import { validate } from '../../model/validate.ts';
import { encodeBody } from '../../model/wire/body.ts';
import type { Meta, StoredMessage } from '../../model/wire/fragment.ts';
import { newId } from '../../ports/runtime.ts';
import type { Draft } from '../../send/draft.ts';
import { encodeMessage } from '../../send/encode.ts';
import { Records } from '../../storage/records.ts';
import {
  askedKey,
  errorOf,
  fingerprintOf,
  GRACE_MS,
  type RequestRecord,
  type Response,
  replay,
  UNANSWERED,
} from './record.ts';

type Needs = Pick<Context, 'destinations' | 'name' | 'retention' | 'runtime'>;

/** The type of the message that tells how a `tx.request` ended. */
export const OUTCOME_TYPE = 'txwire.outcome';

/** That message's body. */
export type RequestOutcome<Value = unknown> = { readonly destination: string; readonly id: string } & (
  | {
      readonly ok: true;
      readonly value: Value;
      /** Set if the response was bytes, which JSON cannot carry as they are. */
      readonly encoding?: 'base64';
    }
  | { readonly ok: false; readonly error: { readonly code: string; readonly message: string; readonly inDoubt?: true } }
);

/** What stage one keeps of a `tx.request` until its outcome is sent. */
export interface Expected extends RequestRecord {
  destination: string;
  replyTo: string;
  key?: string | undefined;
  headers?: Record<string, string> | undefined;
}

export const expectedOf = ({ runtime, name }: Needs): Records<Expected> =>
  new Records(runtime, 'requests', namespaces.expected(name));

/**
 * A server gives back the destination that a request names, whatever it says. A `tx.request` adds a token of its own to it, so
 * each call has its own record: writing that conflicts with no other call, and a response finds it by key.
 */
export const withToken = (destination: string, token: string): string => `${destination} ${token}`;
export const hasToken = (destination: string): boolean => destination.includes(' ');
export const withoutToken = (destination: string): string => destination.split(' ', 1)[0] as string;

/** What makes a message a request. Its `destination` may have a token. */
export function requestMeta({ destinations, name }: Needs, id: string, fingerprint: string, destination: string): Meta {
  const onePath = destinations.named(withoutToken(destination)).sendVia.length === 1 || undefined;
  return { request: { id, fingerprint, destination, progress: true, onePath }, replyTo: [replyDestination(name)] };
}

const optionsSchema = v.strictObject({
  ...v.omit(sendSchema, ['delayMs', 'at']).entries,
  replyTo: v.string(),
  replyHeaders: sendSchema.entries.headers,
});

/** Adds a request to a transaction, with the record of where its outcome goes. */
export function ask(
  context: Needs,
  draft: Draft,
  destination: string,
  body: unknown,
  given: TxRequestOptions,
): Promise<void> {
  const { runtime, destinations } = context;
  const { id = newId(runtime), replyTo, replyHeaders, ...options } = validate(optionsSchema, given, 'tx.request');
  const named = withToken(destinations.named(destination).name, runtime.uuid());
  const fingerprint = fingerprintOf(encodeBody(body), options.type);
  const { idsMs } = context.retention;
  // An outcome cannot be taken back. Any sooner, it would take the place of the true one from a server that was only away.
  const lapsesAt = runtime.now() + idsMs + (options.ttlMs ?? GRACE_MS);
  // Nothing may start after that outcome, so the request always expires first.
  options.ttlMs ??= idsMs;
  const expected = { fingerprint, destination, replyTo, lapsesAt, key: options.key, headers: replyHeaders };
  // An outcome that could not be sent is refused now, while there is a caller to hear of it.
  requirePaths(destinations.named(replyTo).sendVia, 'tx.request');
  outcomeMessage(context, id, expected, {});
  const meta = requestMeta(context, id, fingerprint, named);
  draft.send(destination, body, options, meta, (headers) => {
    // What a middleware adds, such as a tenant, is the caller's context. The outcome's handler needs that too.
    const added = Object.entries(headers).filter(([header, value]) => options.headers?.[header] !== value);
    expected.headers = { ...Object.fromEntries(added), ...replyHeaders };
    outcomeMessage(context, id, expected, {});
  });
  // Always due, which tells every replica that polls to listen for responses.
  return draft.keep(expectedOf(context).put(askedKey(id, named), expected, { dueAt: 0 }));
}

/** Each outcome is a transaction of its own, so one that fails in its handler holds up no other. With no `response`, it has lapsed. */
export function sendOutcome(context: Needs, draft: Draft, id: string, expected: Expected, response?: Response): void {
  draft.add(context.destinations.get(expected.replyTo), outcomeMessage(context, id, expected, response), {
    transaction: newId(context.runtime),
  });
}

function outcomeMessage(context: Needs, id: string, expected: Expected, response?: Response): StoredMessage {
  const { destination, replyTo, key, headers } = expected;
  const outcome: RequestOutcome = { destination, id, ...resultOf(response) };
  return encodeMessage(context.destinations.get(replyTo), outcome, { type: OUTCOME_TYPE, key, headers });
}

function resultOf(response: Response | undefined) {
  if (!response) return { ok: false, error: UNANSWERED } as const;
  if (response.error) return { ok: false, error: errorOf(response.error) } as const;
  const value = replay(response);
  return Buffer.isBuffer(value)
    ? ({ ok: true, value: value.toString('base64'), encoding: 'base64' } as const)
    : ({ ok: true, value } as const);
}
