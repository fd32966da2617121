import { setTimeout as sleep } from 'node:timers/promises';
import type { Bus, DestinationStats } from '@txwire/core';
import { EXIT, Failure } from './failure.ts';
import { counted, withProgress } from './output.ts';
import type { Needs } from './session.ts';

const LOOK_MS = 50;
/** How far ahead another replica's clock may be. */
const SKEW_MS = 2000;
/** How long a broker may confirm nothing before the command leaves the rest to the next relay. */
const PATIENCE_MS = 30_000;

export interface Publication {
  readonly destination: string;
  /** The paths to wait for. Others, which the service's own settings name, are not this process's to publish on. */
  readonly paths: readonly string[];
  readonly stop: AbortSignal;
}

/** Without its own relay, a command only writes to the store, and the brokers may be down. */
export function publishing(relay: boolean): Needs {
  return { name: true, lasting: true, relay, brokers: relay ? 'reachable' : 'required' };
}

/** Runs `commit`, and then waits until the brokers have confirmed what it put in the store. */
export async function published<T>(bus: Bus, publication: Publication, commit: () => Promise<T>): Promise<T> {
  const { destination, paths, stop } = publication;
  let refusal: string | undefined;
  bus.on('held', (event) => {
    if (event.destination === destination) refusal ??= event.error;
  });
  const result = await commit();
  const unconfirmed = remainder(paths);
  let left = Number.POSITIVE_INFINITY;

  async function wait(): Promise<void> {
    for (let movedAt = Date.now(); left > 0; ) {
      await sleep(LOOK_MS);
      const askedAt = Date.now();
      const now = unconfirmed((await bus.stats()).destinations[destination], askedAt);
      if (now < left) movedAt = Date.now();
      left = now;
      if (left === 0 || !(stop.aborted || Date.now() - movedAt > PATIENCE_MS)) continue;
      const next = `The next relay of "${bus.name}" publishes them, so do not send them again.`;
      throw new Failure(
        `All is safe in the store, with ${counted(left, 'message')} unconfirmed. ${next}`,
        EXIT.unreachable,
      );
    }
  }

  await withProgress(
    () => `Publishing${Number.isFinite(left) ? `, with ${counted(left, 'message')} to go` : ''}`,
    wait(),
  );
  if (refusal === undefined) return result;
  const next = 'See "txwire held list --reason unsendable".';
  throw new Failure(`A broker refused messages, which are held (${refusal}). ${next}`, EXIT.attention);
}

/**
 * Counts what is left of the messages that have committed by now. A service under the same name may keep the outbox
 * and the paths busy for ever, so each stage is over once everything in it is newer than the end of the stage before.
 */
function remainder(paths: readonly string[]): (stats: DestinationStats | undefined, askedAt: number) => number {
  const committedAt = Date.now();
  let numberedBy = Number.POSITIVE_INFINITY;
  return (stats, askedAt) => {
    const since = (size: number, ageMs: number, time: number): number => (askedAt - ageMs > time + SKEW_MS ? 0 : size);
    const outbox = stats ? since(stats.outbox, stats.oldestAgeMs, committedAt) : 0;
    if (outbox === 0) numberedBy = Math.min(numberedBy, Date.now());
    const backlogs = paths.flatMap((path) => stats?.paths[path] ?? []);
    return outbox + Math.max(0, ...backlogs.map((it) => since(it.backlog, it.oldestAgeMs, numberedBy)));
  };
}
