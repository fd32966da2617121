import { setTimeout as sleep } from 'node:timers/promises';
import type { Bus, DestinationStats } from '@txwire/core';
import { EXIT, Failure } from './failure.ts';
import { counted, withProgress } from './output.ts';

const LOOK_MS = 50;
/** How long a broker may confirm nothing before the command leaves the rest to the next relay. */
const PATIENCE_MS = 30_000;

export interface Publication {
  readonly destination: string;
  /** The paths to wait for. Others, which the service's own settings name, are not this process's to publish on. */
  readonly paths: readonly string[];
  readonly stop: AbortSignal;
}

/** Runs `commit`, and then waits until the brokers have confirmed what it put in the store. */
export async function published<T>(bus: Bus, publication: Publication, commit: () => Promise<T>): Promise<T> {
  const { destination, paths, stop } = publication;
  let refusal: string | undefined;
  bus.on('held', (event) => {
    if (event.destination === destination) refusal ??= event.error;
  });
  const result = await commit();
  let left = Number.POSITIVE_INFINITY;

  async function wait(): Promise<void> {
    for (let movedAt = Date.now(); left > 0; ) {
      await sleep(LOOK_MS);
      const now = unconfirmed((await bus.stats()).destinations[destination], paths);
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

  await withProgress(() => `Publishing, with ${counted(left, 'message')} to go`, wait());
  if (refusal === undefined) return result;
  const next = 'See "txwire held list --reason unsendable".';
  throw new Failure(`A broker refused messages, which are held (${refusal}). ${next}`, EXIT.attention);
}

function unconfirmed(stats: DestinationStats | undefined, paths: readonly string[]): number {
  return (stats?.outbox ?? 0) + Math.max(0, ...paths.map((path) => stats?.paths[path]?.backlog ?? 0));
}
