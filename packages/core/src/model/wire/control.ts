import * as v from 'valibot';
import type { Outgoing, WireMessage } from '../../ports/broker.ts';
import { nameSchema } from '../names.ts';
import { JSON_TYPE } from './body.ts';
import { idSchema, wholeNumberSchema } from './fragment.ts';
import { HEADER, readAs, readJson } from './headers.ts';
import { streamSchema } from './stream.ts';

/** The most spans of missing numbers that one status or gap names. */
export const MAX_MISSING = 100;

const controlSchema = v.variant('kind', [
  /** Sender to receivers, on the destination itself, behind every message up to `high`. */
  v.object({
    kind: v.literal('announce'),
    stream: streamSchema,
    high: wholeNumberSchema,
    /** Some subscription has confirmed this much, so one that joined late is not owed it. */
    floor: wholeNumberSchema,
    at: wholeNumberSchema,
  }),
  /** Receiver to sender, on the sender's control destination. */
  v.object({
    kind: v.literal('status'),
    stream: streamSchema,
    destination: idSchema,
    lane: v.optional(idSchema),
    group: v.optional(nameSchema),
    /** Every number up to this is done or held whole. */
    upTo: wholeNumberSchema,
    missing: v.pipe(v.array(v.object({ from: wholeNumberSchema, to: wholeNumberSchema })), v.maxLength(MAX_MISSING)),
    /** The `at` of the announcement that this answers. Left out, it asks for one. */
    answers: v.optional(wholeNumberSchema),
  }),
  /** Sender to receivers: the parts that travelled ahead will never commit. */
  v.object({ kind: v.literal('rollback'), transaction: idSchema }),
]);

export type Control = v.InferOutput<typeof controlSchema>;
export type Announcement = Extract<Control, { kind: 'announce' }>;
export type Status = Extract<Control, { kind: 'status' }>;

export function controlMessage(id: string, control: Control, type?: string): Outgoing {
  const body = Buffer.from(JSON.stringify(control));
  return { id, copyId: id, body, contentType: JSON_TYPE, type, headers: { [HEADER.kind]: 'control' } };
}

export function readControl(message: WireMessage): Control {
  return readAs(controlSchema, readJson(message.body.toString(), 'the control message'));
}
