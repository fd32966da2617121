import * as v from 'valibot';
import type { Context } from '../../environment/context.ts';
import { describeError, PermanentError, TxwireError } from '../../model/errors.ts';
import { digest, namespaces } from '../../model/names.ts';
import { type Body, decodeBody, encodeBody, sortedJson } from '../../model/wire/body.ts';
import { idSchema } from '../../model/wire/fragment.ts';
import { keyLabel } from '../../storage/held-row.ts';
import { Records } from '../../storage/records.ts';

type Needs = Pick<Context, 'retention' | 'runtime'>;

const responseSchema = v.object({
  value: v.optional(
    v.object({ body: v.string(), base64: v.optional(v.literal(true)), contentType: v.optional(v.string()) }),
  ),
  error: v.optional(
    v.object({
      code: v.picklist(['PERMANENT', 'ID_REUSED', 'EXPIRED']),
      message: v.string(),
      /** A mark and not a code, since a caller refuses a response whose code it does not know. */
      discarded: v.optional(v.literal(true)),
      /** The request may have been carried out all the same. */
      inDoubt: v.optional(v.literal(true)),
    }),
  ),
});

const progressSchema = v.object({
  state: v.picklist(['running', 'outside', 'held']),
  reason: v.optional(idSchema),
  since: v.number(),
});

/** What has become of a request that has no response yet. */
export type Progress = v.InferOutput<typeof progressSchema>;

/** With neither field, the response is `undefined`. */
export type Response = v.InferOutput<typeof responseSchema>;

/** The body of a message on a reply destination. */
export const replySchema = v.object({
  destination: idSchema,
  id: idSchema,
  fingerprint: idSchema,
  response: responseSchema,
  /** Makes it a notice, whose `fingerprint` and `response` mean nothing. */
  progress: v.optional(progressSchema),
});
export type Reply = v.InferOutput<typeof replySchema>;

/** What either stage keeps of a request that it has dispatched. */
export interface RequestRecord {
  fingerprint: string;
  response?: Response | undefined;
  /** The request's key, by which `erase` finds it. */
  keyLabel?: string | undefined;
  /** When to ask an outside processor what became of it. */
  queryAt?: number | undefined;
  /** The transaction that brought it to be dispatched. */
  transaction?: string | undefined;
  /** When the outside processor said that it would answer later. */
  acceptedAt?: number | undefined;
  /** That late answer, until an attempt commits it as the response. */
  answer?: Response | undefined;
  /** In stage one: the last notice from stage two. */
  progress?: Progress | undefined;
  /** In stage one: from when it counts as unanswered, unless a response has come. */
  lapsesAt?: number | undefined;
}

export const requestsOf = ({ runtime }: Needs, namespace: string): Records<RequestRecord> =>
  new Records(runtime, 'requests', namespace);

export const servedOf = (context: Needs): Records<RequestRecord> => requestsOf(context, namespaces.served);

export const askedOf = (context: Needs & Pick<Context, 'name'>): Records<RequestRecord> =>
  requestsOf(context, namespaces.asked(context.name));

export const labelOfKey = (key: string | undefined): string | undefined => (key === undefined ? key : keyLabel(key));

export const requestKey = (destination: string, id: string): string => `${destination} ${id}`;

/** The id comes first, so that it can be found without its destination. An id has no control characters. */
export const askedKey = (id: string, destination: string): string => `${id}\t${destination}`;
export const idInAskedKey = (key: string): string => key.slice(0, key.indexOf('\t'));

export function keepUntil({ runtime, retention }: Needs, expiresAt = 0): number {
  return Math.max(runtime.now() + retention.idsMs, expiresAt);
}

/** Equal for equal content, whatever the order of its properties. */
export function fingerprintOf(content: Body, type?: string): string {
  const canonical = content.contentType === undefined ? sortedJson(decodeBody(content)) : content.body;
  return digest(JSON.stringify([content.contentType, content.base64, type, canonical]));
}

export const responseOf = (value: unknown): Response => (value === undefined ? {} : { value: encodeBody(value) });

export const refusalOf = (error: PermanentError): Response => ({
  error: { code: 'PERMANENT', message: describeError(error) },
});

export function reused(id: string): Response {
  return {
    error: {
      code: 'ID_REUSED',
      message: `The id "${id}" was used before with different content. Use a new id for a new request.`,
    },
  };
}

/** An answered record's response, which only a caller with the same content may see. */
export function responseFor(record: RequestRecord, id: string, fingerprint: string): Response {
  return record.fingerprint === fingerprint ? (record.response as Response) : reused(id);
}

export function notReady(id: string): TxwireError {
  return new TxwireError(
    'NOT_READY',
    `"${id}" has no response yet. Ask again with the same id: it will not run twice.`,
  );
}

/** How long the response to a request that started at its last moment may take to come, or the notice that it is running. */
export const GRACE_MS = 60_000;

/** How often a server repeats a notice that still holds. */
export const REMIND_MS = 12 * 3_600_000;

export const isOverdue = ({ response, lapsesAt }: Partial<RequestRecord>, now: number): boolean =>
  !response && lapsesAt !== undefined && lapsesAt <= now;

/** Silence does not show that a request never ran: its response may be what was lost. So this is never stored as the response. */
export const UNANSWERED = {
  code: 'UNANSWERED',
  message: 'No server has answered the request in time. Whether it is carried out is unknown.',
  inDoubt: true,
} as const;

export function errorOf({ code, message, discarded, inDoubt }: NonNullable<Response['error']>) {
  return { code: discarded ? ('DISCARDED' as const) : code, message, ...(inDoubt && { inDoubt }) };
}

/** Returns the stored value, or throws the stored error. */
export function replay({ value, error }: Response): unknown {
  if (!error) return value && decodeBody(value);
  throw toThrow(errorOf(error));
}

export function toThrow({ code, message, ...doubt }: ReturnType<typeof errorOf> | typeof UNANSWERED): TxwireError {
  return Object.assign(code === 'PERMANENT' ? new PermanentError(message) : new TxwireError(code, message), doubt);
}
