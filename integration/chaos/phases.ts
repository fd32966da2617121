// What a fleet does before the first fault, and after the last.
import { until } from '@txwire/testing';
import type { Progress } from '../support/fleet/books.ts';
import type { Fleet } from '../support/fleet/fleet.ts';
import { bookOf, readersOf } from '../support/fleet/workload.ts';
import { withoutNatsCounts } from './nats-leftovers.ts';
import { WORKLOADS } from './workloads/index.ts';
import type { Ending } from './workloads/workload.ts';

/**
 * Sends until every subscription has had the senders' opening transactions. What a broker loses before that is taken for history,
 * or for a type that is not bound.
 */
export async function warmUp(fleet: Fleet, timeoutMs: number): Promise<void> {
  const { routes } = fleet.workload;
  const needs = routes.flatMap((route) => [
    ...readersOf(route).map((reader) => [bookOf(route, reader), reader.gets?.length ?? 1] as const),
    ...(WORKLOADS[route.feature].warmBooks?.(route) ?? []).map((book) => [book, 1] as const),
  ]);
  await sendUntil(fleet, ({ books }) => needs.every(([book, least]) => books.get(book) >= least), timeoutMs);
}

/** Allows a few more messages whenever the fleet has handled all that it sent, until the goal is reached. */
export function sendUntil(fleet: Fleet, goal: (progress: Progress) => boolean, timeoutMs: number): Promise<void> {
  const step = 4 * fleet.workload.routes.length;
  return fleet.reach((progress) => {
    const { committed, owed, handled } = progress;
    if (goal(progress)) return true;
    if (handled >= owed) fleet.allow(Math.max(fleet.allowed, committed + step));
    return false;
  }, timeoutMs);
}

/** Resolves to the work that is stuck. */
export function drain(fleet: Fleet, timeoutMs: number): Promise<string[]> {
  const stoppedAt = Date.now();
  return fleet.drain({
    timeoutMs,
    watch: withoutNatsCounts,
    also(shop, leftMs) {
      const ending: Ending = { fleet, shop, stoppedAt, untilNone: (what, list) => untilNone(what, list, leftMs) };
      return Promise.all(fleet.workload.routes.map((route) => WORKLOADS[route.feature].drain?.(route, ending)));
    },
  });
}

function untilNone(what: string, list: () => Promise<readonly string[]>, timeoutMs: number): Promise<unknown> {
  let left: readonly string[] = [];
  async function isEmpty(): Promise<boolean> {
    left = await list();
    return left.length === 0;
  }
  return until(isEmpty, {
    timeoutMs,
    intervalMs: 500,
    what: () => `${left.length} ${what}, such as ${left.slice(0, 5)}`,
  });
}

/** How many messages the fleet's services have sent again, by their own count. Nobody calls `resend`. */
export async function resentBy(fleet: Fleet): Promise<number> {
  let resent = 0;
  for (const role of ['sender', 'receiver'] as const) {
    const bus = await fleet.observe(role);
    const { destinations } = await bus.stats().finally(() => bus.close());
    for (const stats of Object.values(destinations)) resent += stats.resent;
  }
  return resent;
}
