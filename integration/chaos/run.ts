import { describeError } from '@txwire/core/adapter';
import { describeAnomalies } from '@txwire/testing';
import type { Fleet } from '../support/fleet/fleet.ts';
import { declare } from './brokers.ts';
import { type DealtFault, dealFaults } from './deck.ts';
import { diagnose } from './diagnosis.ts';
import { freezeCard, killCard, siteCards } from './faults.ts';
import { type FleetPlan, planFleets, programOf, startFleet } from './fleets.ts';
import { addUp, type Judgement, judge } from './judge.ts';
import { leaks, MemoryLog, type MemoryUse } from './memory.ts';
import { natsLeftovers } from './nats-leftovers.ts';
import type { ChaosOptions } from './options.ts';
import { drain, resentBy, warmUp } from './phases.ts';
import { Site } from './site.ts';
import { Storm } from './storm.ts';
import { RollingUpgrade } from './upgrade.ts';

export interface ChaosResult extends Omit<Judgement, 'anomalies'> {
  readonly seed: string;
  readonly seconds: number;
  /** The kind of each fault that was injected. */
  readonly faults: readonly string[];
  readonly memory: readonly MemoryUse[];
  /** NATS durables that count messages which they deliver to nobody. */
  readonly phantoms: readonly string[];
  /** Each reason why the run has failed. */
  readonly failures: readonly string[];
}

export async function runChaos(options: ChaosOptions, print: (line: string) => void): Promise<ChaosResult> {
  const run = new Run(options, print);
  try {
    await run.start();
    return await run.play();
  } finally {
    await run.close();
  }
}

class Run {
  readonly #options: ChaosOptions;
  readonly #print: (line: string) => void;
  readonly #startedAt = Date.now();
  readonly #events: string[] = [];
  readonly #stalls: string[] = [];
  readonly #sites: Site[] = [];
  readonly #fleets = new Map<Fleet, FleetPlan>();
  #upgrade: RollingUpgrade | undefined;

  constructor(options: ChaosOptions, print: (line: string) => void) {
    this.#options = options;
    this.#print = print;
  }

  async start(): Promise<void> {
    const { seed, brokers, workloads } = this.#options;
    const plans = planFleets(this.#options);
    const names = [...new Set(plans.map(({ store }) => store)), ...brokers];
    this.#log(`Seed ${seed}. Starting ${names.join(', ')}, for ${workloads.join(', ')}.`);
    const [sites, programs] = await Promise.all([
      Promise.all(names.map(Site.start)),
      Promise.all(plans.map(programOf)),
    ]);
    this.#sites.push(...sites);
    const routes = plans.flatMap((plan) => plan.routes);
    await Promise.all(sites.map((site) => declare(site, routes)));
    this.#log('Starting the services.');
    const fleets = await Promise.all(plans.map((plan, n) => startFleet(plan, programs[n], sites, this.#options)));
    for (const [n, fleet] of fleets.entries()) {
      this.#fleets.set(fleet, plans[n]);
      if (plans[n].name === 'upgrade') this.#upgrade = new RollingUpgrade(fleet);
    }
  }

  async play(): Promise<ChaosResult> {
    const { seed, timeoutMs, patienceMs } = this.#options;
    const fleets = [...this.#fleets.keys()];
    // The first replica of each service is never killed, so that a leak has the whole run in which to show.
    const memoryLog = new MemoryLog(this.#steadyFleets.flatMap(({ senders, receivers }) => [senders[0], receivers[0]]));
    const deadline = this.#startedAt + timeoutMs;
    const storm = new Storm({ fleets: this.#fleets, memory: memoryLog, deadline, patienceMs, log: this.#log });
    const faults = this.#deal();
    try {
      await Promise.all(fleets.map((fleet) => warmUp(fleet, patienceMs)));
      this.#log('Every subscription has had messages. The faults begin.');
      await storm.blow(faults);
    } catch (error) {
      await this.#stalled([`The run was cut short. ${describeError(error)}`], fleets);
    }

    this.#log('The faults have stopped. Waiting for all work to finish.');
    const phantoms = await this.#drain();
    memoryLog.sample();
    const memory = await memoryLog.summary();

    this.#log('Checking the history.');
    const { anomalies, ...figures } = await this.#judge(faults.some(({ destroys }) => destroys));
    const failures = [
      ...this.#stalls,
      ...(anomalies.length > 0 ? [describeAnomalies(anomalies, 10)] : []),
      ...Object.entries(figures.counts).flatMap(([what, count]) => (count > 0 ? [] : [`There were no ${what}.`])),
      ...memory.filter(leaks).map(({ name }) => `${name} leaks memory.`),
    ];
    const seconds = Math.round((Date.now() - this.#startedAt) / 1000);
    return { ...figures, seed, seconds, faults: storm.suffered, memory, phantoms, failures };
  }

  async close(): Promise<void> {
    await Promise.all([...this.#fleets.keys()].map((fleet) => fleet.close()));
    await Promise.all(this.#sites.map((site) => site.stop()));
  }

  /** Those that run today's code from the start. */
  get #steadyFleets(): Fleet[] {
    return [...this.#fleets].filter(([, { name }]) => name !== 'upgrade').map(([fleet]) => fleet);
  }

  #deal(): DealtFault[] {
    const { seed, faults: count, kinds } = this.#options;
    const routes = [...this.#fleets.values()].flatMap((plan) => plan.routes);
    const cards = this.#sites.flatMap((site) => siteCards(site, routes));
    for (const role of ['sender', 'receiver']) {
      const killers = this.#steadyFleets.map((fleet) => killCard(role, fleet[`${role}s`].slice(1)));
      const freezer = freezeCard(
        role,
        [...this.#fleets.keys()].flatMap((fleet) => fleet[`${role}s`]),
      );
      cards.push(...killers, freezer, freezer);
    }
    return dealFaults({ seed, count, cards, kinds, upgrade: this.#upgrade });
  }

  /** Resolves to the NATS durables that count what they cannot deliver. */
  async #drain(): Promise<string[]> {
    const fleets = [...this.#fleets.keys()];
    const timeoutMs = this.#options.patienceMs / (this.#stalls.length > 0 ? 3 : 1);
    const stuck = await Promise.all(fleets.map((fleet) => drain(fleet, timeoutMs)));
    const stalled = fleets.filter((_, n) => stuck[n].length > 0);
    if (stalled.length > 0) await this.#stalled(stuck.flat(), stalled);

    const nats = this.#sites.find(({ name }) => name === 'nats');
    if (!nats) return [];
    const members = fleets.flatMap((fleet) => fleet.members);
    const { stuck: left, phantoms } = await natsLeftovers(nats.servers, members);
    if (left.length > 0)
      await this.#stalled(
        left.map((durable) => `Messages are left for ${durable}`),
        fleets,
      );
    return phantoms;
  }

  /** Prints the state of things at once, since it may not last. */
  async #stalled(reasons: readonly string[], fleets: readonly Fleet[]): Promise<void> {
    this.#stalls.push(...reasons);
    for (const reason of reasons) this.#log(reason);
    this.#print(await diagnose(fleets, this.#sites, this.#events));
  }

  async #judge(hasLosses: boolean): Promise<Judgement> {
    // Judging blocks the event loop for longer than a store waits for a connection, so it comes after all buses have closed.
    const stopped = await Promise.all(
      [...this.#fleets].map(async ([fleet, { name }]) => {
        const history = await fleet.stop();
        return { fleet, name, history };
      }),
    );
    const resent = await Promise.all(stopped.map(({ fleet }) => resentBy(fleet)));
    const judged = stopped.map(async ({ fleet, name, history }, n) => {
      const judgement = await judge(fleet, history);
      const counts = {
        ...(name === 'upgrade' ? this.#upgrade.counts(history) : judgement.counts),
        ...(hasLosses && { 'messages sent again by repair': resent[n] }),
      };
      return { ...judgement, counts };
    });
    const parts = await Promise.all(judged);
    return {
      totals: addUp(parts.map(({ totals }) => totals)),
      counts: addUp(parts.map(({ counts }) => counts)),
      subscriptions: parts.flatMap(({ subscriptions }) => subscriptions),
      anomalies: parts.flatMap(({ anomalies }) => anomalies),
    };
  }

  readonly #log = (event: string): void => {
    const line = `${((Date.now() - this.#startedAt) / 1000).toFixed(1).padStart(6)} s  ${event}`;
    this.#events.push(line);
    this.#print(line);
  };
}
