// A fleet starts on the last release, and its processes move to today's code one at a time, among the other faults.
import { until } from '@txwire/testing';
import { bundled, bundledOn } from '../support/bundled.ts';
import { type Fleet, WORKER } from '../support/fleet/fleet.ts';
import type { FleetHistory } from '../support/fleet/history.ts';
import { UNDER_FAULTS_MS } from '../support/fleet/member.ts';
import { now } from '../support/fleet/workload.ts';
import { installRelease } from '../test/upgrade/release.ts';
import type { Fault } from './faults.ts';
import { sendUntil } from './phases.ts';

export const releasedWorker = async () => bundledOn(await installRelease(), WORKER);

/** The first new process migrates the schema. A released one cannot start on that, so no other fault may kill one. */
export class RollingUpgrade {
  readonly steps: readonly Fault[];
  #taken = 0;
  /** From when the first released process was ended until the last one was. */
  readonly #mixed = { from: Number.POSITIVE_INFINITY, to: Number.POSITIVE_INFINITY };

  constructor(fleet: Fleet) {
    const members = fleet.receivers.flatMap((receiver, n) => [receiver, fleet.senders[n]]);
    this.steps = members.map((target, n) => ({
      kind: 'replica upgraded',
      target,
      ready: () => this.#taken === n,
      begin: async () => {
        // One replica of each service closes in good order, and the other crashes.
        await (n < 2 ? target.stop() : target.kill());
        if (n === 0) this.#mixed.from = now();
        if (n === members.length - 1) this.#mixed.to = now();
      },
      end: async () => {
        target.program = await bundled(WORKER);
        await target.start();
        const before = await until(() => fleet.progress(), { timeoutMs: UNDER_FAULTS_MS });
        await sendUntil(fleet, ({ handled }) => handled > before.owed, UNDER_FAULTS_MS);
        this.#taken++;
      },
    }));
  }

  get done(): boolean {
    return this.#taken === this.steps.length;
  }

  counts({ subscriptions }: FleetHistory): Record<string, number> {
    const times = subscriptions.flatMap(({ effects }) => effects.map(({ at }) => at));
    const { from, to } = this.#mixed;
    return {
      'messages before the upgrade': times.filter((at) => at < from).length,
      'messages during the upgrade': times.filter((at) => at >= from && at < to).length,
      'messages after the upgrade': times.filter((at) => at >= to).length,
    };
  }
}
