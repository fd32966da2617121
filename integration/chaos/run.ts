import { setTimeout as sleep } from 'node:timers/promises';
import { describeError } from '@txwire/core/adapter';
import { type Anomaly, checkHistory, type History } from '@txwire/testing';
import type { DatabaseKind } from '../support/fleet/books.ts';
import { Fleet } from '../support/fleet/fleet.ts';
import type { BrokerKind } from '../support/fleet/service.ts';
import type { Route } from '../support/fleet/workload.ts';
import { type ScheduledFault, scheduleFaults } from './faults.ts';
import { type Site, startSite, stopSite, throughProxies } from './ground.ts';
import { MemoryLog, type MemoryUse } from './memory.ts';
import { resendWhenStalled } from './operator.ts';

export interface ChaosOptions {
  readonly messages: number;
  readonly faults: number;
  readonly brokers: readonly BrokerKind[];
  /** Default `postgres`. */
  readonly store?: DatabaseKind;
  /** Decides the transactions and the faults. Their timing is the machine's, so a run does not replay exactly. */
  readonly seed: string;
  /** No fault or new work begins after this. */
  readonly timeoutMs: number;
  readonly log: (line: string) => void;
}

export interface ChaosResult {
  readonly history: History;
  readonly anomalies: readonly Anomaly[];
  /** The kind of each fault that was injected. */
  readonly faults: readonly string[];
  /** How often nats-plain had to be resent. */
  readonly resends: number;
  readonly memory: readonly MemoryUse[];
  /** Why the run ended before it had done what was asked. */
  readonly cutShort: string | undefined;
}

const FAULTS_AT_ONCE = 3;
/** How many faults' shares of the messages may be unhandled before the next fault waits. */
const BACKLOG_SHARES = 6;
/** Work that stands still for this long is stuck. */
const PATIENCE_MS = 90_000;

export async function runChaos(options: ChaosOptions): Promise<ChaosResult> {
  const deadline = Date.now() + options.timeoutMs;
  const sites = await Promise.all(([options.store ?? 'postgres', ...options.brokers] as const).map(startSite));
  let fleet: Fleet | undefined;
  const finished = new AbortController();
  try {
    fleet = await startFleet(options, sites);
    // The replicas of a NATS 2.9 stream can diverge. No other broker gets this help.
    const resends = options.brokers.includes('nats') ? resendWhenStalled(fleet, 'nats-plain', finished.signal) : 0;
    const storm = new Storm(options, fleet, deadline);
    const faults = scheduleFaults(options.seed, options.faults, sites, fleet);
    const cutShort = await storm.blow(faults).then(() => undefined, describeError);
    options.log('The faults have stopped. Waiting for all work to finish.');
    const memory = storm.memory.summary();
    const history = await fleet.finish({ timeoutMs: PATIENCE_MS });
    finished.abort();
    const anomalies = checkHistory(history);
    return { history, anomalies, faults: storm.injected, resends: await resends, memory, cutShort };
  } finally {
    finished.abort();
    await fleet?.close();
    await Promise.all(sites.map(stopSite));
  }
}

function startFleet({ brokers, seed, store = 'postgres' }: ChaosOptions, sites: readonly Site[]): Promise<Fleet> {
  const urlOf = (name: Site['name']) => (sites.find((site) => site.name === name) as Site).url;
  const routes = brokers.flatMap((kind): Route[] => [
    { destination: `${kind}-plain`, via: [kind], form: 'subscribe', maxMessages: 50 },
    { destination: `${kind}-exclusive`, via: [kind], form: 'subscribeBatches', maxMessages: 400, exclusive: true },
  ]);
  routes.push({ destination: 'every-path', form: 'subscribeTransactions', maxMessages: 50, exclusive: true });
  return Fleet.start({
    serverUrl: urlOf(store),
    brokers: Object.fromEntries(brokers.map((kind) => [kind, { kind, url: urlOf(kind) }])),
    workload: { seed, routes },
    senders: 2,
    receivers: 3,
    // Every other replica goes through the proxies, so a broken network parts some replicas from the rest.
    detour: (url, index) => (index % 2 ? url : throughProxies(url, sites)),
  });
}

/** Releases the messages in equal shares, one before each fault, so that every fault meets moving traffic. */
class Storm {
  readonly injected: string[] = [];
  readonly memory: MemoryLog;
  readonly #options: ChaosOptions;
  readonly #fleet: Fleet;
  readonly #deadline: number;
  readonly #active = new Map<ScheduledFault['target'], Promise<void>>();
  readonly #failures: unknown[] = [];

  constructor(options: ChaosOptions, fleet: Fleet, deadline: number) {
    this.#options = options;
    this.#fleet = fleet;
    this.#deadline = deadline;
    this.memory = new MemoryLog(fleet.members);
  }

  /** Every fault has healed by the time this settles. */
  async blow(faults: readonly ScheduledFault[]): Promise<void> {
    const { messages, log } = this.#options;
    const share = messages / faults.length;
    try {
      for (const [index, fault] of faults.entries()) {
        await this.#room(fault);
        await this.#handled((index - BACKLOG_SHARES) * share);
        this.#fleet.allow((index + 1) * share);
        await Promise.all([sleep(fault.delayMs), this.memory.sample()]);
        log(`Fault ${index + 1} of ${faults.length}: ${fault.kind}, for ${fault.durationMs} ms`);
        this.#start(fault);
      }
    } finally {
      await Promise.all(this.#active.values());
    }
    if (this.#failures.length > 0) throw this.#failures[0];
    this.#fleet.allow(messages);
    await this.#fleet.reach(({ committed }) => committed >= messages, PATIENCE_MS);
  }

  async #room({ target }: ScheduledFault): Promise<void> {
    while (this.#active.has(target) || this.#active.size >= FAULTS_AT_ONCE) await Promise.race(this.#active.values());
    if (this.#failures.length > 0) throw this.#failures[0];
  }

  async #handled(goal: number): Promise<void> {
    const leftMs = this.#deadline - Date.now();
    if (leftMs <= 0) throw new Error('The time bound has passed');
    await this.#fleet.reach(({ handled }) => handled >= goal, Math.min(leftMs, PATIENCE_MS));
  }

  #start({ kind, target, inject, durationMs }: ScheduledFault): void {
    const suffer = async () => {
      const heal = await inject();
      this.injected.push(kind);
      await sleep(durationMs);
      await heal();
    };
    const healed = suffer().catch((error) => void this.#failures.push(error));
    this.#active.set(
      target,
      healed.finally(() => this.#active.delete(target)),
    );
  }
}
