import type { ChaosResult } from './run.ts';

type Row = readonly [label: string, ...values: (string | number)[]];

const show = (value: string | number) => value.toLocaleString('en-US');
const mebibytes = (bytes: number) => `${(bytes / 2 ** 20).toFixed(1)} MiB`;

function table(title: string, rows: readonly Row[]): string {
  const line = ([label, ...values]: Row) =>
    `  ${label.padEnd(38)}${values.map((value) => show(value).padStart(11)).join('')}`;
  return rows.length > 0 ? [title, ...rows.map(line)].join('\n') : '';
}

const list = (title: string, lines: readonly string[]) => (lines.length > 0 ? [title, ...lines].join('\n') : '');

export function report(result: ChaosResult): string {
  const { seed, seconds, totals, counts, subscriptions, faults, memory, phantoms, failures } = result;
  const countOf = (ending: string) => faults.filter((kind) => kind.endsWith(ending)).length;
  const kinds = [...new Set(faults)].sort();
  const summary =
    `${failures.length > 0 ? 'FAILED' : 'Passed'}: ${show(totals['messages committed'])} messages and ${faults.length} faults ` +
    `of ${kinds.length} kinds in ${seconds} s, with ${countOf('wiped')} wipes, ${countOf('purged')} purges and ` +
    `${countOf('failover')} failovers. Seed ${seed}.`;
  return [
    table('Sent', Object.entries(totals)),
    table('Done', Object.entries(counts)),
    table(
      'Subscriptions: messages handled, and the longest wait for one',
      subscriptions.map(({ name, handled, slowestMs }) => [name, handled, `${(slowestMs / 1000).toFixed(1)} s`]),
    ),
    table(
      'Faults',
      kinds.map((kind) => [kind, countOf(kind)]),
    ),
    table(
      'Processes that were never killed: memory after a collection in each quarter, and the most resident',
      memory.map(({ name, liveBytes, mostResidentBytes }) => [
        name,
        ...[...liveBytes, mostResidentBytes].map(mebibytes),
      ]),
    ),
    list('NATS counts messages for these durables, and delivers them to no client', phantoms),
    list('Failures', failures),
    summary,
  ]
    .filter(Boolean)
    .join('\n\n');
}
