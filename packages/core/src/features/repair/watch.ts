import type { Context } from '../../environment/context.ts';
import type { Path } from '../../environment/destinations.ts';
import { namespaces } from '../../model/names.ts';
import type { Announcement } from '../../model/wire/control.ts';
import type { Inquiry } from '../../receive/inquiry.ts';
import type { Sent } from '../../receive/types/lines.ts';
import { type Entry, Records } from '../../storage/records.ts';
import type { Interval } from '../../storage/spans.ts';

/** What the replicas of a subscription tell each other about a stream. */
export interface StreamState {
  /** The subscription's `since` when this was written. */
  since: number;
  seenAt: number;
  /** The type that it carries, if it has just one. */
  type?: string | undefined;
  high: number;
  /** For a late joiner: the lowest number that it was sent, and the most that the sender says it can do without. */
  lowest?: number | undefined;
  floor?: number | undefined;
  settled?: boolean | undefined;
  missing?: Interval[] | undefined;
  /** Since when the first of those has been a gap. */
  missingSince?: number | undefined;
  /** When a replica last asked for those by signal, and how often in a row the first has been the same. */
  asked?: { at: number; from: number; times: number } | undefined;
  /** Consumers that are not replicas may have handled the numbers up to this, so those are not asked for. */
  shared?: number | undefined;
  /** The numbers after those were sent after this time. */
  sharedAt?: number | undefined;
  /** Numbers that replicas have had in hand for a while, and until when to believe them. */
  hands?: { replica: string; spans: Interval[]; until: number }[] | undefined;
}

export interface Hole {
  readonly from: number;
  readonly since: number;
  readonly high: number;
  /** The `at` of the announcement. */
  readonly at: number | undefined;
  inquiry?: Inquiry;
  /** The paths that had confirmed it when the inquiry began, and how far. */
  confirmed?: [Path, Sent][];
}

/** What this process has lately seen of a stream. */
export interface Watch {
  high: number;
  lowest?: number;
  type?: string | undefined;
  floor?: number;
  announcement?: Announcement;
  unanswered?: boolean;
  askedAt?: number;
  draining?: Inquiry;
  /** The lowest missing number, and how things stood when it was first found missing. */
  hole?: Hole | undefined;
  /** For each path, how far its sender has signalled that it is confirmed there. */
  signalled?: Map<Path, Sent>;
  /** On an exclusive destination: how far its sender has signalled that it goes, which proves no loss. */
  claimed?: number;
  /** Something has come since the last look. */
  fresh: boolean;
}

export const signalledHigh = ({ signalled }: Watch): number =>
  Math.max(0, ...Array.from(signalled?.values() ?? [], ({ high }) => high));

export const streamsOf = ({ runtime }: Pick<Context, 'runtime'>, namespace: string): Records<StreamState> =>
  new Records(runtime, 'state', namespaces.streams(namespace));

/** A stream that has a hole is due for another look, so the others are not read. */
export async function streamsWithGaps(
  context: Pick<Context, 'runtime' | 'store'>,
  namespace: string,
): Promise<Entry<StreamState>[]> {
  const open = await streamsOf(context, namespace).due(context.store, Number.MAX_SAFE_INTEGER, 10_000);
  return open.filter(({ value }) => value.missing);
}
