import { type Outgoing, TxwireError } from '@txwire/core/adapter';
import { AckPolicy, type ConsumerInfo, type MsgHdrs, type StreamConfig } from 'nats';
import { refused } from './failures.ts';
import { overlaps } from './names.ts';

/** What a stream counts for each message besides its subject, headers and body. */
const RECORD_BYTES = 34;

export function reads({ config }: ConsumerInfo, filter: string): boolean {
  return (config.filter_subjects ?? [config.filter_subject || '>']).some((own) => overlaps(own, filter));
}

/** Whether the stream stores some of these subjects under other names, which a filter for them would miss. */
export function renames({ subject_transform: transform }: StreamConfig, filter: string): boolean {
  return transform !== undefined && transform.src !== transform.dest && overlaps(transform.src || '>', filter);
}

export function renamedRefusal(stream: string, filter: string): TxwireError {
  return refused(
    `stream "${stream}" has a subject_transform that stores "${filter}" under another subject. ` +
      'Create a durable for that subject, and name it in a route',
  );
}

export function checkDurable({ name, config }: ConsumerInfo): void {
  const { priority_groups = [] } = config as { priority_groups?: string[] };
  const rules: [broken: unknown, problem: string][] = [
    [config.deliver_subject, 'has a deliver_subject. txwire needs a pull consumer'],
    [
      config.ack_policy !== AckPolicy.Explicit,
      `has ack_policy ${config.ack_policy}. txwire needs explicit acknowledgements`,
    ],
    [config.headers_only, 'has headers_only. txwire needs whole messages'],
    [priority_groups.length > 0, 'has priority_groups, which txwire does not join. Use a durable without them'],
    [
      (config.max_deliver ?? -1) > 0,
      `has max_deliver ${config.max_deliver}, so restarts could drop messages that no handler has seen. ` +
        'Set it to -1: txwire counts attempts itself, and holds what fails',
    ],
  ];
  const [, problem] = rules.find(([broken]) => broken) ?? [];
  if (problem) throw refused(`durable "${name}" ${problem}`);
}

export function checkConfirms({ name, no_ack }: StreamConfig): void {
  if (no_ack) throw refused(`stream "${name}" has no_ack, so it confirms nothing and every publish would be repeated`);
}

/** A message larger than its whole stream would wait for room for ever, or be confirmed and dropped at once. */
export function checkFits(stream: StreamConfig, subject: string, { body }: Outgoing, headers: MsgHdrs): void {
  if (stream.max_bytes <= 0) return;
  const bytes = RECORD_BYTES + Buffer.byteLength(subject + headers) + body.length;
  if (bytes <= stream.max_bytes) return;
  const problem = `NATS stream "${stream.name}" has max_bytes ${stream.max_bytes}, and this message needs ${bytes}`;
  throw new TxwireError('MESSAGE_TOO_LARGE', problem);
}
