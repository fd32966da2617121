// A fleet starts on the last release, and its processes move to today's code one at a time, among the other faults.
import { bundled, bundledOn } from '../support/bundled.ts';
import { type Fleet, WORKER } from '../support/fleet/fleet.ts';
import type { FleetHistory } from '../support/fleet/history.ts';
import { now } from '../support/fleet/workload.ts';
import { installRelease } from '../test/upgrade/release.ts';
import type { Fault } from './faults.ts';

export const releasedWorker = async () => bundledOn(await installRelease(), WORKER);

/** The first new process migrates the schema. A released one cannot start on that, so no other fault may kill one. */
export class RollingUpgrade {
  readonly steps: readonly Fault[];
  /** When each step ended its released process. */
  readonly #stoppedAt: number[] = [];
  readonly #startedAt: number[] = [];

  constructor({ senders, receivers }: Fleet) {
    const members = receivers.flatMap((receiver, n) => [receiver, senders[n]]);
    this.steps = members.map((target, n) => ({
      kind: 'replica upgraded',
      target,
      begin: async () => {
        // One replica of each service closes in good order, and the other crashes.
        await (n < 2 ? target.stop() : target.kill());
        this.#stoppedAt.push(now());
      },
      end: async () => {
        target.program = await bundled(WORKER);
        await target.start();
        this.#startedAt.push(now());
      },
    }));
  }

  get done(): boolean {
    return this.#startedAt.length === this.steps.length;
  }

  counts({ subscriptions }: FleetHistory): Record<string, number> {
    const times = subscriptions.flatMap(({ effects }) => effects.map(({ at }) => at));
    const [from, to] = [this.#stoppedAt[0], this.#startedAt[this.steps.length - 1]];
    return {
      'messages before the upgrade': times.filter((at) => at < from).length,
      'messages during the upgrade': times.filter((at) => at >= from && at < to).length,
      'messages after the upgrade': times.filter((at) => at >= to).length,
    };
  }
}
