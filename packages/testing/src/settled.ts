import type { Bus, DestinationStats, HeldItem } from '@txwire/core';
import { describeError, hasCode, refuseUnknown, TxwireError } from '@txwire/core/adapter';
import { until } from './until.ts';

export interface SettledOptions {
  /** Default 20,000. */
  readonly timeoutMs?: number;
}

type Watched = Pick<Bus, 'name' | 'stats' | 'health' | 'held'>;

interface Look {
  readonly left: string[];
  /** Changes whenever a message moves. */
  readonly progress: unknown;
}

const CONTROL = 'txwire.control.';
const PAGE_ROWS = 1000;

/**
 * Resolves once these buses have nothing left to do by themselves: nothing is in an outbox, a broker or a handler, and
 * nothing awaits a retry, a missing part or its turn. On timeout, the error names what is left.
 *
 * It does not wait for delayed messages that are not due, for what is held for an operator or is blocked by that, for
 * destinations that none of the buses has subscribed to, or for closed buses.
 */
export async function settled(...args: Watched[] | [...Watched[], SettledOptions]): Promise<void> {
  const last = args.at(-1);
  const options = last && !isBus(last) ? (args.pop() as SettledOptions) : {};
  refuseUnknown(options, ['timeoutMs'], 'settled()');
  const buses = (args as unknown[]).filter(isBus);
  if (buses.length < args.length)
    throw new TxwireError('INVALID_OPTION', 'settled(): give buses, and then any options');

  let left = ['the buses gave no stats'];
  let quietAt: string | undefined;

  // One look can miss a message that moves from one bus to the next. Two quiet ones with no progress between cannot.
  async function quietTwice(): Promise<boolean> {
    const looks = await Promise.all(buses.map(lookAt));
    const found = [...new Set(looks.flatMap((look) => look.left))];
    const before = quietAt;
    quietAt = found.length === 0 ? JSON.stringify(looks.map((look) => look.progress)) : undefined;
    left = found.length > 0 ? found : ['messages keep moving'];
    return quietAt !== undefined && quietAt === before;
  }

  await until(quietTwice, { ...options, what: () => `the buses to settle. Left: ${left.join('; ')}` });
}

function isBus(value: unknown): value is Watched {
  return typeof (value as Watched | undefined)?.stats === 'function';
}

async function lookAt(bus: Watched): Promise<Look> {
  try {
    const { destinations, process } = await bus.stats();
    const left: string[] = [];
    for (const [destination, stats] of applicationEntries(destinations)) {
      const waiting = stats.held.waiting > 0 ? await movableWaiters(bus, destination) : 0;
      const error = stats.held.retrying > 0 ? await lastError(bus, destination) : undefined;
      left.push(...unfinished(stats, waiting, error).map((what) => `"${destination}" has ${what}`));
    }
    // A broker that does not answer adds nothing to the counts, and may keep anything.
    const paths = left.length === 0 ? (await bus.health()).paths : {};
    for (const [path, { ok, error }] of Object.entries(paths))
      if (!ok) left.push(`broker "${path}" is down (${error})`);
    return { left: left.map((what) => `${bus.name}: ${what}`), progress: applicationEntries(process) };
  } catch (error) {
    return { left: hasCode(error, 'CLOSED') ? [] : [`${bus.name}: ${describeError(error)}`], progress: null };
  }
}

/** Control messages go back and forth for as long as the buses run. */
function applicationEntries<T>(byDestination: Record<string, T>): [string, T][] {
  return Object.entries(byDestination).filter(([destination]) => !destination.startsWith(CONTROL));
}

function unfinished(
  { outbox, paths, inHand, held, discarding }: DestinationStats,
  waiting: number,
  error: string | undefined,
): string[] {
  const counts: [number, string][] = [
    [outbox, 'in the outbox'],
    ...Object.entries(paths).flatMap(([path, { backlog, queued = 0 }]): [number, string][] => [
      [backlog, `not yet confirmed by broker "${path}"`],
      [queued, `in broker "${path}"`],
    ]),
    [inHand, 'being handled'],
    [held.retrying, error ? `awaiting a retry (last error: ${error})` : 'awaiting a retry'],
    [held.incomplete, 'incomplete'],
    [waiting, 'waiting for an earlier message'],
    [discarding, 'being discarded'],
  ];
  return counts.filter(([count]) => count > 0).map(([count, what]) => `${count} ${what}`);
}

/** That of the transaction which has been retried for longest. */
async function lastError(bus: Watched, destination: string): Promise<string | undefined> {
  return (await bus.held.list({ destination, reason: 'retrying', limit: 1 }))[0]?.error;
}

/** How many transactions wait for something other than an operator. */
async function movableWaiters(bus: Watched, destination: string): Promise<number> {
  const rows: HeldItem[] = [];
  for (let more = true; more; ) {
    const page = await bus.held.list({ destination, limit: PAGE_ROWS, after: rows.at(-1)?.id });
    rows.push(...page);
    more = page.length === PAGE_ROWS;
  }
  const waiters = rows.filter((row) => row.reason === 'waiting');
  const label = (row: HeldItem, transaction: string | undefined) => `${row.group} ${transaction}`;
  const behind = new Map<string, HeldItem[]>();
  for (const row of waiters)
    behind.set(label(row, row.blockedBy), [row, ...(behind.get(label(row, row.blockedBy)) ?? [])]);

  const blocking = new Set(
    rows.filter((row) => !['waiting', 'retrying', 'incomplete', 'expired'].includes(row.reason)),
  );
  for (const row of blocking) for (const waiter of behind.get(label(row, row.transaction)) ?? []) blocking.add(waiter);
  return waiters.filter((row) => !blocking.has(row)).length;
}
