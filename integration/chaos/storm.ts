import { setTimeout as sleep } from 'node:timers/promises';
import { describeError } from '@txwire/core/adapter';
import type { Progress } from '../support/fleet/books.ts';
import type { Fleet } from '../support/fleet/fleet.ts';
import type { DealtFault } from './deck.ts';
import type { FleetPlan } from './fleets.ts';
import type { MemoryLog } from './memory.ts';

export interface StormOptions {
  readonly fleets: ReadonlyMap<Fleet, FleetPlan>;
  readonly memory: MemoryLog;

  readonly deadline: number;
  readonly patienceMs: number;
  readonly log: (line: string) => void;
}

const FAULTS_AT_ONCE = 4;
/** How many faults in the queue may go ahead of one whose target is taken. */
const LOOKAHEAD = 16;
/** How many faults' shares of the messages may be unhandled before the next fault waits. */
const BACKLOG_SHARES = 24;
const MEMORY_SAMPLES = 24;

/** Releases the messages in equal shares, one before each fault, so that every fault meets moving traffic. */
export class Storm {
  /** The kind of each fault that has been injected and has ended. */
  readonly suffered: string[] = [];
  readonly #options: StormOptions;
  readonly #active = new Map<DealtFault['target'], Promise<void>>();
  readonly #failures: Error[] = [];
  /** How many of each fleet's messages are known to be done. */
  readonly #done = new Map<Fleet, number>();

  constructor(options: StormOptions) {
    this.#options = options;
  }

  /** Every fault has ended by the time this settles. */
  async blow(faults: readonly DealtFault[]): Promise<void> {
    const { fleets, memory, deadline, patienceMs } = this.#options;
    const queue = [...faults];
    try {
      for (let index = 0; queue.length > 0; index++) {
        if (Date.now() > deadline) throw new Error('The time bound has passed');
        await this.#doneUpTo(Math.max(0, index - BACKLOG_SHARES) / faults.length);
        const fault = await this.#next(queue);
        this.#allow((index + 1) / faults.length);
        if (index % Math.ceil(faults.length / MEMORY_SAMPLES) === 0) memory.sample();
        await sleep(fault.delayMs);
        this.#start(fault, `Fault ${index + 1} of ${faults.length}`);
      }
    } finally {
      await Promise.all(this.#active.values());
    }
    if (this.#failures.length > 0) throw this.#failures[0];
    this.#allow(1);
    for (const [fleet, { allowance }] of fleets)
      await fleet.reachUnlessStalled(({ committed }) => committed >= allowance(1), patienceMs);
  }

  #allow(part: number): void {
    for (const [fleet, { allowance }] of this.#options.fleets) fleet.allow(Math.max(fleet.allowed, allowance(part)));
  }

  async #doneUpTo(part: number): Promise<void> {
    for (const [fleet, { allowance }] of this.#options.fleets) {
      const isEnough = () => (this.#done.get(fleet) ?? 0) >= allowance(part);
      const look = ({ committed, owed, handled }: Progress) => {
        this.#done.set(fleet, committed - (owed - handled));
        return isEnough();
      };
      if (!isEnough()) await fleet.reachUnlessStalled(look, this.#options.patienceMs);
    }
  }

  async #next(queue: DealtFault[]): Promise<DealtFault> {
    const mayStart = ({ target, ready }: DealtFault) =>
      this.#active.size < FAULTS_AT_ONCE && !this.#active.has(target) && (ready?.() ?? true);
    for (;;) {
      if (this.#failures.length > 0) throw this.#failures[0];
      const index = queue.slice(0, this.#active.size > 0 ? LOOKAHEAD : undefined).findIndex(mayStart);
      if (index >= 0) return queue.splice(index, 1)[0];
      if (this.#active.size === 0) throw new Error('There are too few faults to finish the upgrade');
      await Promise.race(this.#active.values());
    }
  }

  #start({ kind, target, begin, end, durationMs }: DealtFault, label: string): void {
    const { log } = this.#options;
    const title = `${label}: ${kind}${kind.startsWith(target.name) ? '' : ` (${target.name})`}`;
    const suffer = async () => {
      const startedAt = Date.now();
      await begin();
      await sleep(durationMs);
      await end();
      this.suffered.push(kind);
      log(`${title}, over the last ${((Date.now() - startedAt) / 1000).toFixed(1)} s`);
    };
    const ended = suffer().catch((error) => void this.#failures.push(new Error(`${title}: ${describeError(error)}`)));
    this.#active.set(
      target,
      ended.finally(() => this.#active.delete(target)),
    );
  }
}
