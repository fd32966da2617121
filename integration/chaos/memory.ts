import type { Member } from '../support/fleet/member.ts';

export interface MemoryUse {
  readonly name: string;
  readonly starts: number;
  /** The median resident size over the second quarter of the run, when the process is warm. */
  readonly earlyBytes: number | undefined;
  /** The same over the last quarter. */
  readonly lateBytes: number | undefined;
}

export class MemoryLog {
  readonly #samples: Map<Member, (number | undefined)[]>;

  constructor(members: readonly Member[]) {
    this.#samples = new Map(members.map((member) => [member, []]));
  }

  async sample(): Promise<void> {
    await Promise.all([...this.#samples].map(async ([member, sizes]) => sizes.push(await member.residentBytes())));
  }

  summary(): MemoryUse[] {
    return [...this.#samples].map(([{ name, starts }, sizes]) => {
      const quarter = (n: number) => sizes.slice((sizes.length * (n - 1)) / 4, (sizes.length * n) / 4);
      return { name, starts, earlyBytes: median(quarter(2)), lateBytes: median(quarter(4)) };
    });
  }
}

function median(samples: (number | undefined)[]): number | undefined {
  const sorted = samples.filter((size) => size !== undefined).sort((a, b) => a - b);
  return sorted[sorted.length >> 1];
}
