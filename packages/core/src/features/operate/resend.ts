import * as v from 'valibot';
import { requirePaths } from '../../environment/destinations.ts';
import { validate } from '../../model/validate.ts';
import { idSchema, wholeNumberSchema } from '../../model/wire/fragment.ts';
import type { Host } from '../host.ts';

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

export async function resend(host: Host, options: ResendOptions): Promise<void> {
  const { destination, via, since, stream, missing } = validate(resendSchema, options, 'resend');
  const { destinations } = host.context;
  const { name, sendVia } = destinations.named(destination);
  const paths = via === undefined ? sendVia : destinations.via([via].flat());
  requirePaths(paths, 'resend');
  await host.relay.resend(name, paths, { stream, missing, since: since?.valueOf() });
}
