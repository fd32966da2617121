import { setTimeout as sleep } from 'node:timers/promises';
import type { Fleet } from '../support/fleet/fleet.ts';

/** Longer than any fault, and than the recovery from it. */
const STALL_MS = 15_000;

/**
 * Resends one destination whenever the work stands still, until `signal` aborts. Resolves to how often it did. It is for
 * a broker that loses confirmed messages under these faults, where only an exclusive destination repairs itself.
 */
export async function resendWhenStalled(fleet: Fleet, destination: string, signal: AbortSignal): Promise<number> {
  let resends = 0;
  let last = { handled: 0, at: Date.now() };

  async function look(): Promise<void> {
    const { committed, handled } = await fleet.progress();
    if (handled >= committed || handled !== last.handled) last = { handled, at: Date.now() };
    if (Date.now() - last.at < STALL_MS) return;
    const bus = await fleet.observe('sender');
    await bus.resend({ destination }).finally(() => bus.close());
    last = { handled, at: Date.now() };
    resends++;
  }

  // The database may be away, and then the next look tries again.
  while (!signal.aborted) await Promise.allSettled([look(), sleep(1000)]);
  return resends;
}
