import { ensure } from '../support/collections.ts';

/** Upper bounds of the latency histogram. One more bucket takes the rest. */
export const LATENCY_BOUNDS_MS = [5, 10, 25, 50, 100, 250, 500, 1000, 2500, 10_000, 60_000, 600_000] as const;

/** All count messages. */
export interface PathCounts {
  /** The broker took them. */
  confirmed: number;
  /** Nothing subscribed to their types, which their route says is normal. */
  unwanted: number;
  /** Duplicates included. */
  received: number;
  /** The copy that was handled came by this path. */
  first: number;
}

export interface DestinationCounts {
  /** Messages whose handling committed. */
  handled: number;
  /** Messages that were done without a call, since no replica wants their type. */
  ignored: number;
  /** Transactions that an operator, or `onFailure`, discarded. */
  discarded: number;
  /** Messages refused as duplicates. */
  duplicates: number;
  /** Attempts that failed. */
  failures: number;
  /** Messages sent again, by repair or `resend`. */
  resent: number;
  /** Trigger conditions that were false for want of a field. */
  missingFields: number;
  /** Transactions by the time from `send` to the handler's commit, in the buckets of `LATENCY_BOUNDS_MS`. */
  latency: number[];
  latencySumMs: number;
  paths: Record<string, PathCounts>;
}

export type Counts = Record<string, DestinationCounts>;

/** What this process has done since it started. */
export class Counters {
  readonly #destinations = new Map<string, DestinationCounts>();

  of(destination: string): DestinationCounts {
    return ensure(this.#destinations, destination, () => ({
      handled: 0,
      ignored: 0,
      discarded: 0,
      duplicates: 0,
      failures: 0,
      resent: 0,
      missingFields: 0,
      latency: new Array(LATENCY_BOUNDS_MS.length + 1).fill(0),
      latencySumMs: 0,
      paths: Object.create(null),
    }));
  }

  path(destination: string, path: string): PathCounts {
    const { paths } = this.of(destination);
    paths[path] ??= { confirmed: 0, unwanted: 0, received: 0, first: 0 };
    return paths[path];
  }

  snapshot(): Counts {
    return structuredClone(Object.fromEntries(this.#destinations));
  }

  /** Adds another process's counts to these. */
  add(counts: Counts): void {
    for (const [destination, { latency, paths, ...totals }] of Object.entries(counts)) {
      const own = this.of(destination);
      addUp(own, totals);
      addUp(own.latency, latency);
      for (const [path, pathCounts] of Object.entries(paths)) addUp(this.path(destination, path), pathCounts);
    }
  }
}

function addUp(target: object, amounts: object): void {
  const totals = target as Record<string, number>;
  for (const [name, amount] of Object.entries(amounts)) totals[name] = (totals[name] ?? 0) + amount;
}

export function observeLatency(counts: DestinationCounts, elapsedMs: number): void {
  let bucket = 0;
  while (elapsedMs > (LATENCY_BOUNDS_MS[bucket] ?? Number.POSITIVE_INFINITY)) bucket++;
  counts.latency[bucket] = (counts.latency[bucket] ?? 0) + 1;
  counts.latencySumMs += Math.max(0, elapsedMs);
}
