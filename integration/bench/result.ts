import type { Row } from './rows.ts';
import { type Figures, quantile } from './trial.ts';

/** What a row measured. */
export interface Result {
  readonly runs: number;
  readonly subject: Figures;
  readonly baseline?: Figures | undefined;
}

export function medians(runs: readonly Figures[]): Figures {
  const median = (name: string) =>
    quantile(
      runs.map((run) => run[name] as number),
      0.5,
    );
  return Object.fromEntries(Object.keys(runs[0] ?? {}).map((name) => [name, median(name)]));
}

export const round = (value: number): string =>
  value.toLocaleString('en', value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });

const UNITS = { rate: '/s', Ms: ' ms', MiB: ' MiB', Percent: '%', lastToFirst: '×' };

function withUnit(figure: string, value: number): string {
  return round(value) + (Object.entries(UNITS).find(([ending]) => figure.endsWith(ending))?.[1] ?? '');
}

export function targetOf({ figure = 'rate', baseline, atLeast, atMost }: Row): string {
  if (atLeast !== undefined) return `≥ ${baseline ? `${atLeast}×` : withUnit(figure, atLeast)}`;
  return atMost === undefined ? '' : `≤ ${withUnit(figure, atMost)}`;
}

/** A row's result in words. The ratio says how many times better txwire did. */
export function judge(row: Row, result: Result) {
  const { figure = 'rate', atLeast = Number.NEGATIVE_INFINITY, atMost = Number.POSITIVE_INFINITY } = row;
  const [ours, theirs] = [result.subject[figure] as number, result.baseline?.[figure]];
  const ratio = theirs === undefined ? undefined : figure === 'rate' ? ours / theirs : theirs / ours;
  const score = ratio ?? ours;
  return {
    value: withUnit(figure, ours),
    baseline: theirs === undefined ? '' : `${row.baseline?.[0]}: ${withUnit(figure, theirs)}`,
    // Rounded down, so that a miss never reads as its target.
    ratio: ratio === undefined ? '' : `${(Math.floor(ratio * 100) / 100).toFixed(2)}×`,
    target: targetOf(row),
    verdict: targetOf(row) && (score >= atLeast && score <= atMost ? 'met' : 'missed'),
  };
}

export function describe({ rate, seconds, nodeUs, postgresUs, brokerUs, walBytes, ...rest }: Figures): string {
  const some = (value: number | undefined) => (value === undefined ? '-' : round(value));
  const costs = `µs: node ${some(nodeUs)}, pg ${some(postgresUs)}, broker ${some(brokerUs)}; WAL ${some(walBytes)} B`;
  return [
    ...(rate === undefined ? [] : [`${round(rate).padStart(7)}/s in ${seconds?.toFixed(1)} s`, costs]),
    ...Object.entries(rest).map(([name, value]) => `${name} ${round(value)}`),
  ].join('; ');
}
