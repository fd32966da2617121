import type { Member } from '../support/fleet/member.ts';
import type { Answers } from '../support/fleet/questions.ts';

export interface MemoryUse {
  readonly name: string;
  /** The least that was left after a collection in each quarter of the run. Work in hand comes and goes, and a leak stays. */
  readonly liveBytes: readonly number[];
  readonly mostResidentBytes: number;
}

/** In a default run, this is about 50 bytes for each message that a process meets between the two quarters. */
const MOST_GROWTH_BYTES = 12 * 2 ** 20;

/** The first quarter is left out, since the process is still warming up. */
export const leaks = ({ liveBytes: [, early, , late] }: MemoryUse) => late - early > MOST_GROWTH_BYTES;

/** Watches processes that are never killed. */
export class MemoryLog {
  readonly #samples: Map<Member, Promise<Answers['memory'] | undefined>[]>;

  constructor(members: readonly Member[]) {
    this.#samples = new Map(members.map((member) => [member, []]));
  }

  /** It does not wait, since a process may be frozen. */
  sample(): void {
    for (const [member, samples] of this.#samples) samples.push(member.ask('memory'));
  }

  /** Leaves out a process with too few samples to compare. */
  async summary(): Promise<MemoryUse[]> {
    const uses: MemoryUse[] = [];
    for (const [{ name }, answers] of this.#samples) {
      const samples = (await Promise.all(answers)).filter(Boolean);
      const leastIn = (quarter: number) =>
        Math.min(
          ...samples
            .slice((samples.length * (quarter - 1)) / 4, (samples.length * quarter) / 4)
            .map(({ liveBytes }) => liveBytes),
        );
      const mostResidentBytes = Math.max(...samples.map(({ residentBytes }) => residentBytes));
      if (samples.length >= 4) uses.push({ name, liveBytes: [1, 2, 3, 4].map(leastIn), mostResidentBytes });
    }
    return uses;
  }
}
