import * as v from 'valibot';
import { requirePaths } from '../destinations.ts';
import type { Engine } from '../engine.ts';
import { validate } from '../support/validate.ts';
import { idSchema, wholeNumberSchema } from '../wire/slice.ts';

/** A `Gap` fits. */
export interface ResendOptions {
  destination: string;
  /** Default: the destination's `sendVia`. */
  via?: string | readonly string[];
  /** Only what was sent at or after this time. */
  since?: Date | number;
  /** Only this stream, and of it only these numbers. */
  stream?: string;
  missing?: readonly { from: number; to: number }[];
}

const resendSchema = v.pipe(
  v.strictObject({
    destination: v.string(),
    via: v.optional(v.union([v.string(), v.array(v.string())])),
    since: v.optional(v.union([v.date(), v.number()])),
    stream: v.optional(idSchema),
    missing: v.optional(v.array(v.object({ from: wholeNumberSchema, to: wholeNumberSchema }))),
    group: v.optional(v.unknown()),
    sender: v.optional(v.unknown()),
  }),
  v.check(({ stream, missing }) => !missing || !!stream, 'needs the stream that the missing numbers are of'),
);

export async function resend(engine: Engine, options: ResendOptions): Promise<void> {
  const { destination, via, since, stream, missing } = validate(resendSchema, options, 'resend');
  const { destinations } = engine.context;
  const { name, sendVia } = destinations.named(destination);
  const paths = via === undefined ? sendVia : destinations.via([via].flat());
  requirePaths(paths, 'resend');
  await engine.relay.resend(name, paths, { stream, missing, since: since?.valueOf() });
}
