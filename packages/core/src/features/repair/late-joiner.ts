import { isExclusive, isTyped } from '../../model/wire/stream.ts';
import type { SubscriptionContext } from '../../receive/context.ts';
import type { Listener } from './listener.ts';
import { type StreamState, signalledHigh, type Watch } from './watch.ts';

/**
 * For a stream that opened before the subscription existed: the highest number that it does not wait for, or nothing
 * while that is still settling. Other replicas may yet report a lower first number.
 */
export async function historyOf(
  context: Pick<SubscriptionContext, 'feeds' | 'runtime' | 'timing'>,
  listener: Listener,
  stream: string,
  watch: Watch,
  state: StreamState,
): Promise<number | undefined> {
  const { runtime, timing, feeds } = context;
  if (watch.lowest !== undefined) state.lowest = Math.min(state.lowest ?? watch.lowest, watch.lowest);
  state.floor ??= watch.floor;
  if (state.floor === 0 || (state.lowest ?? 2) <= 1) {
    state.settled = true;
    return 0;
  }
  if (state.floor === undefined) listener.askForFloor(stream, watch, state.since);
  // A time of first sight that lies far ahead shows that the clock has stepped back.
  if (Math.abs(runtime.now() - state.seenAt) < timing.settleMs) return undefined;
  const heardOnly = state.lowest === undefined && watch.signalled !== undefined;
  if (state.floor === undefined && (isExclusive(stream) || heardOnly)) return undefined;
  // What was sent before the subscription existed may be waiting in its queue all the same, and what came before it noticed
  // a new type may be with another replica.
  if (heardOnly || isTyped(stream)) {
    watch.draining ??= feeds.inquire();
    if (!(await watch.draining.isOver())) return undefined;
  }
  const floor = state.floor ?? Number.MAX_SAFE_INTEGER;
  const known = Math.max(watch.high, state.high, watch.announcement?.high ?? 0, signalledHigh(watch));
  state.settled = state.lowest !== undefined || floor <= known;
  return Math.min(floor, state.lowest === undefined ? known : state.lowest - 1);
}
