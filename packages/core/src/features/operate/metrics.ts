import * as v from 'valibot';
import type { Context } from '../../environment/context.ts';
import {
  Counters,
  type Counts,
  type DestinationCounts,
  LATENCY_BOUNDS_MS,
  type PathCounts,
} from '../../environment/counters.ts';
import { namespaces } from '../../model/names.ts';
import { validate } from '../../model/validate.ts';
import { Records } from '../../storage/records.ts';
import { sum } from '../../support/collections.ts';
import type { DestinationStats, PathStats, Stats } from './stats.ts';

type Needs = Pick<Context, 'name' | 'replica' | 'runtime' | 'store'>;

export interface MetricsOptions {
  /**
   * Whose counters to report. `process`, the default, suits a replica that is scraped itself. `replicas` suits a process
   * that only watches: it reports each replica's own under a `replica` label, since a sum would fall when one is forgotten.
   */
  counters?: 'process' | 'replicas';
}

type Labels = Record<string, string>;
type Family<T> = [name: string, help: string, value: (source: T) => number | undefined];
type Source<T> = readonly [labels: Labels, source: T];

const optionsSchema = v.strictObject({ counters: v.optional(v.picklist(['process', 'replicas']), 'process') });

const DESTINATION_GAUGES: Family<DestinationStats>[] = [
  ['outbox_messages', 'Committed messages that the relay has not yet taken.', (it) => it.outbox],
  ['outbox_oldest_age_seconds', 'The age of the oldest of them.', (it) => it.oldestAgeMs / 1000],
  ['delayed_messages', 'Messages in the outbox that are not due yet.', (it) => it.delayed],
  ['held_oldest_age_seconds', 'The age of the oldest held transaction.', (it) => it.oldestHeldAgeMs / 1000],
  ['staged_bytes', 'Parts that came ahead of their commit.', (it) => it.staged.bytes],
];
const PATH_GAUGES: Family<PathStats>[] = [
  ['path_backlog_messages', 'Messages that the path has not yet confirmed.', (it) => it.backlog],
  ['path_oldest_age_seconds', 'The age of the oldest of them.', (it) => it.oldestAgeMs / 1000],
  ['path_queued_messages', "Messages that the broker keeps for this store's subscriptions.", (it) => it.queued],
];
const DESTINATION_COUNTERS: Family<DestinationCounts>[] = [
  ['handled_messages_total', 'Messages whose handling committed.', (it) => it.handled],
  ['ignored_messages_total', 'Messages of types that no replica wants.', (it) => it.ignored],
  ['discarded_transactions_total', 'Transactions that were discarded.', (it) => it.discarded],
  ['duplicate_messages_total', 'Messages refused as duplicates.', (it) => it.duplicates],
  ['failed_attempts_total', 'Attempts that failed.', (it) => it.failures],
  ['resent_messages_total', 'Messages sent again, by repair or on request.', (it) => it.resent],
  ['trigger_missing_fields_total', 'Conditions that were false for want of a field.', (it) => it.missingFields],
];
const PATH_COUNTERS: Family<PathCounts>[] = [
  ['path_confirmed_messages_total', 'Messages that the broker took.', (it) => it.confirmed],
  ['path_unwanted_messages_total', 'Messages that had no subscriber, where that is normal.', (it) => it.unwanted],
  ['path_received_messages_total', 'Messages that came by the path, duplicates included.', (it) => it.received],
  ['path_first_messages_total', 'Handled messages whose first copy came by the path.', (it) => it.first],
];

/** `stats` in the text format of Prometheus, version 0.0.4. */
export async function metrics(context: Needs, gather: () => Promise<Stats>, options: MetricsOptions): Promise<string> {
  const { counters } = validate(optionsSchema, options, 'metrics');
  const stats = await gather();
  const bus = { bus: stats.name };
  const destinations = split([[bus, stats.destinations]], 'destination');
  const counts = split(
    counters === 'process' ? [[bus, withZeroes(stats)]] : await countsOfReplicas(context, stats),
    'destination',
  );
  const gapsOf = (labels: Labels) => stats.gaps.filter(({ destination }) => destination === labels.destination);
  const missing = destinations.map(([labels]) => [labels, gapsOf(labels).flatMap((gap) => gap.missing)] as const);
  const lines = [
    ...families('gauge', DESTINATION_GAUGES, destinations),
    ...families(
      'gauge',
      [['held_transactions', 'Transactions that cannot be handled or sent now.', (rows) => rows]],
      split(part(destinations, 'held'), 'reason'),
    ),
    ...families(
      'gauge',
      [
        ['gaps', 'Runs of numbers that should have come by now.', (spans) => spans.length],
        ['missing_transactions', 'The transactions in those gaps.', (spans) => sum(spans, (it) => it.to - it.from + 1)],
      ],
      missing,
    ),
    ...families('gauge', PATH_GAUGES, split(part(destinations, 'paths'), 'path')),
    ...families('counter', DESTINATION_COUNTERS, counts),
    ...families('counter', PATH_COUNTERS, split(part(counts, 'paths'), 'path')),
    ...heading('latency_seconds', 'histogram', "Transactions, by the time from send to the handler's commit."),
    ...counts.flatMap(([labels, source]) => histogram(labels, source)),
  ];
  return `${lines.join('\n')}\n`;
}

/** A counter that first appears above 0 hides that first rise from `rate()`. */
function withZeroes({ destinations, process }: Stats): Counts {
  const zeroes = new Counters();
  for (const [destination, { paths }] of Object.entries(destinations)) {
    zeroes.of(destination);
    for (const path of Object.keys(paths)) zeroes.path(destination, path);
  }
  zeroes.add(process);
  return zeroes.snapshot();
}

async function countsOfReplicas({ store, runtime, name, replica }: Needs, stats: Stats): Promise<Source<Counts>[]> {
  const shared = await new Records<Counts>(runtime, 'state', namespaces.counters(name)).all(store);
  const all = new Map(shared.map(({ key, value }) => [key, value])).set(replica, stats.process);
  return [...all].map(([id, counts]) => [{ bus: name, replica: id }, counts]);
}

/** Turns the names in each source's table into one more label. */
function split<T>(sources: readonly Source<Record<string, T>>[], label: string): Source<T>[] {
  return sources.flatMap(([labels, table]) =>
    Object.entries(table).map(([name, source]): Source<T> => [{ ...labels, [label]: name }, source]),
  );
}

function part<T, K extends keyof T>(sources: readonly Source<T>[], key: K): Source<T[K]>[] {
  return sources.map(([labels, source]) => [labels, source[key]]);
}

function families<T>(type: string, list: readonly Family<T>[], sources: readonly Source<T>[]): string[] {
  return list.flatMap(([name, help, value]) => [
    ...heading(name, type, help),
    ...sources.flatMap(([labels, source]) => sample(name, labels, value(source))),
  ]);
}

function histogram(labels: Labels, { latency, latencySumMs }: DestinationCounts): string[] {
  let total = 0;
  const buckets = latency.flatMap((count, index) => {
    const boundMs = LATENCY_BOUNDS_MS[index];
    total += count;
    return sample('latency_seconds_bucket', { ...labels, le: boundMs ? String(boundMs / 1000) : '+Inf' }, total);
  });
  return [
    ...buckets,
    ...sample('latency_seconds_sum', labels, latencySumMs / 1000),
    ...sample('latency_seconds_count', labels, total),
  ];
}

function heading(name: string, type: string, help: string): string[] {
  return [`# HELP txwire_${name} ${help}`, `# TYPE txwire_${name} ${type}`];
}

/** Names have no control characters, and for the rest the format escapes as JSON does. */
function sample(name: string, labels: Labels, value: number | undefined): string[] {
  const pairs = Object.entries(labels).map(([label, text]) => `${label}=${JSON.stringify(text)}`);
  return value === undefined ? [] : [`txwire_${name}{${pairs.join()}} ${value}`];
}
