import { randomBytes } from 'node:crypto';
import { parseArgs } from 'node:util';
import { DATABASE_KINDS, type DatabaseKind } from '../support/fleet/books.ts';
import { BROKER_KINDS, type BrokerKind } from '../support/fleet/service.ts';
import { WORKLOADS } from './workloads/index.ts';

export interface ChaosOptions {
  readonly messages: number;
  readonly faults: number;
  readonly workloads: readonly string[];
  readonly brokers: readonly BrokerKind[];
  readonly stores: readonly DatabaseKind[];
  /** The kinds of fault to inject. */
  readonly kinds: RegExp;
  /** Decides the transactions and the faults. Their timing is the machine's, so a run does not replay exactly. */
  readonly seed: string;
  /** No fault or new work begins after this. */
  readonly timeoutMs: number;
  /** Work that stands still for this long is stuck. */
  readonly patienceMs: number;
}

const WORKLOAD_NAMES = [...Object.keys(WORKLOADS), 'upgrade'];

export const USAGE = `Usage: pnpm chaos [options]

Moves messages between processes on private servers while it breaks them, and then checks the history.

  --messages N      how many to commit (default 1000000)
  --faults N        how many faults to inject (default 300)
  --workloads LIST  some of ${WORKLOAD_NAMES} (default all that can run)
  --brokers LIST    some of ${BROKER_KINDS} (default all)
  --stores LIST     some of ${DATABASE_KINDS} (default both)
  --kinds PATTERN   inject only the kinds of fault that match, such as "wiped|failover"
  --seed TEXT       decides the transactions and the faults (default random)
  --minutes N       begin no fault or new work after this long (default 60)
  --patience N      work that stands still for this many seconds is stuck (default 90)

Exit status: 0 if all is well, 1 if the run failed, 2 for a bad option.`;

/** `undefined` if they ask for help. */
export function readOptions(args: readonly string[]): ChaosOptions | undefined {
  const { values } = parseArgs({
    args: [...args],
    options: {
      messages: { type: 'string', default: '1000000' },
      faults: { type: 'string', default: '300' },
      workloads: { type: 'string' },
      brokers: { type: 'string' },
      stores: { type: 'string' },
      kinds: { type: 'string', default: '' },
      seed: { type: 'string', default: randomBytes(4).toString('hex') },
      minutes: { type: 'string', default: '60' },
      patience: { type: 'string', default: '90' },
      help: { type: 'boolean', short: 'h' },
    },
  });
  if (values.help) return undefined;

  function whole(name: 'messages' | 'faults' | 'minutes' | 'patience', least: number, most: number): number {
    const value = /^\d+$/.test(values[name]) ? Number(values[name]) : Number.NaN;
    if (value >= least && value <= most) return value;
    throw new Error(`--${name} must be a whole number from ${least} to ${most}`);
  }
  function someOf<T extends string>(name: 'workloads' | 'brokers' | 'stores', all: readonly T[]): readonly T[] {
    const chosen = [...new Set(values[name]?.split(',') ?? all)] as T[];
    const unknown = chosen.find((each) => !all.includes(each));
    if (unknown !== undefined) throw new Error(`--${name}: "${unknown}" is not one of ${all.join(', ')}`);
    return chosen;
  }

  const [brokers, stores] = [someOf('brokers', BROKER_KINDS), someOf('stores', DATABASE_KINDS)];
  // The last release has no store for MySQL.
  const canRun = (name: string) =>
    name === 'upgrade' ? stores.includes('postgres') : WORKLOADS[name].routes('', brokers).length > 0;
  const workloads = someOf('workloads', WORKLOAD_NAMES);
  const unfit = values.workloads && workloads.find((name) => !canRun(name));
  if (unfit) throw new Error(`--workloads: "${unfit}" cannot run on ${[...stores, ...brokers].join(', ')}`);
  return {
    // The whole history is checked in memory.
    messages: whole('messages', 1, 3_000_000),
    faults: whole('faults', 0, 10_000),
    workloads: workloads.filter(canRun),
    brokers,
    stores,
    kinds: new RegExp(values.kinds),
    seed: values.seed,
    timeoutMs: whole('minutes', 1, 24 * 60) * 60_000,
    patienceMs: whole('patience', 1, 3600) * 1000,
  };
}
