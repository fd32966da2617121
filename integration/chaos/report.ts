import { describeAnomalies } from '@txwire/testing';
import type { ChaosResult } from './run.ts';

function table(title: string, rows: readonly (readonly [label: string, value: string | number])[]): string {
  const show = (value: string | number) => value.toLocaleString('en-US').padStart(9);
  return [title, ...rows.map(([label, value]) => `  ${label.padEnd(34)}${show(value)}`)].join('\n');
}

const mebibytes = (bytes: number | undefined) =>
  (bytes ? `${Math.round(bytes / 2 ** 20)} MiB` : 'no sample').padStart(9);

export function report({ history, anomalies, faults, resends, memory, cutShort }: ChaosResult): string {
  const { transactions = [], subscriptions = [] } = history;
  const committed = transactions.filter(({ stateCommitted }) => stateCommitted);
  const count = <T>(items: readonly T[], test: (item: T) => boolean) => items.filter(test).length;
  return [
    table('Transactions', [
      ['committed', committed.length],
      ['rolled back', transactions.length - committed.length],
      ['outcome unknown to the sender', count(transactions, ({ outcome }) => outcome === 'unknown')],
    ]),
    table('Messages', [
      ['committed', committed.reduce((sum, { messages }) => sum + messages.length, 0)],
      ['handled', subscriptions.reduce((sum, { effects }) => sum + effects.length, 0)],
      ...subscriptions.map(({ destination, effects }) => [`  on ${destination}`, effects.length] as const),
    ]),
    table(
      `Faults: ${faults.length}`,
      [...new Set(faults)].sort().map((kind) => [kind, count(faults, (each) => each === kind)]),
    ),
    table(
      'Resident memory, early and late',
      memory.map(({ name, starts, earlyBytes, lateBytes }) => [
        `${name} (${starts === 1 ? 'never killed' : `started ${starts} times`})`,
        `${mebibytes(earlyBytes)} ${mebibytes(lateBytes)}`,
      ]),
    ),
    `Resends of nats-plain: ${resends}`,
    cutShort && `Cut short: ${cutShort}`,
    `Anomalies: ${anomalies.length}\n${describeAnomalies(anomalies, 20)}`.trim(),
  ]
    .filter(Boolean)
    .join('\n\n');
}
