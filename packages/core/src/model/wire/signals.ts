import { createHash } from 'node:crypto';
import * as v from 'valibot';
import { digest } from '../names.ts';
import { MAX_MISSING } from './control.ts';
import { idSchema, wholeNumberSchema } from './fragment.ts';
import { streamSchema } from './stream.ts';

const spanSchema = v.object({ from: wholeNumberSchema, to: wholeNumberSchema });

const signalSchema = v.variant('kind', [
  /** Sender to receivers: how far each stream has been confirmed on this path, as of `now` on the sender's clock. */
  v.object({
    kind: v.literal('sent'),
    now: wholeNumberSchema,
    streams: v.array(
      v.object({
        stream: streamSchema,
        type: v.optional(idSchema),
        high: wholeNumberSchema,
        at: wholeNumberSchema,
        /** It was sent before the sender had this path, and can be sent again on it. */
        elsewhere: v.optional(v.boolean()),
      }),
    ),
  }),
  /** Receiver to senders: announce your streams again, or only this one. */
  v.object({ kind: v.literal('ask'), stream: v.optional(streamSchema) }),
  /** Receiver to sender: which of this stream's numbers are from before that time? */
  v.object({ kind: v.literal('joined'), stream: streamSchema, since: wholeNumberSchema }),
  /** The answer: those up to `floor`. */
  v.object({ kind: v.literal('floor'), stream: streamSchema, since: wholeNumberSchema, floor: wholeNumberSchema }),
  /** Receiver to sender: send these again, to my inbox. */
  v.object({
    kind: v.literal('lack'),
    id: v.pipe(v.string(), v.regex(/^[\w-]{1,40}$/)),
    stream: streamSchema,
    missing: v.pipe(v.array(spanSchema), v.maxLength(MAX_MISSING)),
    inbox: v.pipe(v.string(), v.regex(/^txwire\.inbox\.\w{1,40}$/)),
  }),
]);

export type Signal = v.InferOutput<typeof signalSchema>;
export type SentSignal = Extract<Signal, { kind: 'sent' }>;

/** Nothing for a signal that this release does not know. */
export function readSignal(text: string): Signal | undefined {
  try {
    return v.parse(signalSchema, JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** Where senders speak to receivers, and where receivers speak to senders. Each has a topic by sender, and one by destination. */
export const topics = {
  fromSender: (sender: string): string => `s-${digest(sender)}`,
  toSender: (sender: string): string => `a-${digest(sender)}`,
  fromSendersTo: (destination: string): string => `d-${digest(destination)}`,
  toSendersTo: (destination: string): string => `q-${digest(destination)}`,
} as const;

/** Where one subscription gets what is resent to it alone. */
export const inboxOf = (bus: string, subscription: string): string =>
  `txwire.inbox.${createHash('sha256').update(`${bus} ${subscription}`).digest('hex').slice(0, 24)}`;
