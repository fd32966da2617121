import type { Path } from '../../environment/destinations.ts';
import { isSignalled, openedAt, senderOf } from '../../model/wire/stream.ts';
import type { SubscriptionContext } from '../../receive/context.ts';
import { PATIENCE } from '../../receive/types/verdicts.ts';
import type { Interval } from '../../storage/spans.ts';
import { SKEW_MS } from '../../support/wall-clock.ts';
import type { Listener } from './listener.ts';
import type { Hole, StreamState, Watch } from './watch.ts';

type Needs = Pick<SubscriptionContext, 'events' | 'feeds' | 'runtime' | 'subscription' | 'timing'>;

/** Once a hole is known to be a loss: the highest number of which that is known. */
export async function lostUpTo(
  context: Needs,
  listener: Listener,
  stream: string,
  watch: Watch,
  hole: Hole,
): Promise<number | undefined> {
  const { runtime, timing, feeds } = context;
  const lastedMs = runtime.elapsed() - hole.since;
  if (!hole.inquiry) {
    hole.confirmed = [...(watch.signalled ?? [])].filter(([, { high }]) => high >= hole.from);
    if (isSignalled(stream) && hole.confirmed.length === 0) {
      listener.follow(senderOf(stream));
      listener.tell({ kind: 'ask', stream });
      // Its sender may still be trying to publish it.
      if (listener.works && lastedMs < PATIENCE * timing.settleMs) return undefined;
    }
    hole.inquiry = feeds.inquire();
  }
  if (!(await hole.inquiry.isOver()) || lastedMs < timing.settleMs) return undefined;
  return hole.confirmed?.length ? Math.max(...hole.confirmed.map(([, { high }]) => high)) : hole.high;
}

/** The paths on which to ask for a resend now, noted in `state` for the other replicas. Repeats come ever more slowly. */
export async function mayAsk(
  context: Needs,
  stream: string,
  state: StreamState,
  { from, since, confirmed = [], inquiry }: Hole,
  lostUpTo: number,
): Promise<Path[]> {
  const { runtime, timing } = context;
  const now = runtime.now();
  // A consumer that had stopped by then cannot have taken any of the numbers that are still to be judged.
  const owedSince = Math.max(state.since, openedAt(stream) - SKEW_MS, state.sharedAt ?? 0);
  if (confirmed.length === 0) return [];
  const strangers = await inquiry?.hasStrangers(owedSince);
  if (strangers === undefined) return [];
  if (strangers) {
    state.shared = lostUpTo;
    state.sharedAt = now - (runtime.elapsed() - since) - PATIENCE * timing.settleMs;
  }
  const { at = 0, times = 0 } = state.asked?.from === from ? state.asked : {};
  if (Math.abs(now - at) < timing.settleMs * Math.min(times, PATIENCE)) return [];
  state.asked = { at: now, from, times: times + 1 };
  return confirmed.map(([path]) => path);
}

export function reportGap(context: Needs, stream: string, missing: Interval[], asked: boolean): void {
  const { events, subscription } = context;
  const gap = {
    destination: subscription.destination.name,
    group: subscription.group,
    sender: senderOf(stream),
    stream,
    missing,
  };
  const numbers = missing
    .slice(0, 5)
    .map(({ from, to }) => (from === to ? from : `${from} to ${to}`))
    .join(', ');
  const next = asked ? 'Its sender has been asked for them.' : 'Have the sender resend them, or skip them.';
  events.alert(
    'gap',
    gap,
    `"${gap.destination}" is missing transactions ${numbers} of stream ${stream}. ${next}`,
    `gap ${stream}`,
  );
}
