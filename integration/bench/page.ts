import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { availableParallelism, cpus, totalmem } from 'node:os';
import { type Bar, chart } from './chart.ts';
import { judge, type Result, round } from './result.ts';
import { isSurvey, ROWS, type Row } from './rows.ts';
import { BROKERS, type Figures } from './trial.ts';

const RESULTS = new URL('results.json', import.meta.url);
const PAGE = new URL('../../docs/performance.md', import.meta.url);
const CHART = new URL('../../docs/performance.svg', import.meta.url);
const NAMES = { rabbitmq: 'RabbitMQ', redis: 'Redis', nats: 'NATS', bullmq: 'BullMQ' };
const FORMS: Record<string, string> = {
  'drain/subscribe': 'txwire subscribe',
  'drain/batches': 'txwire subscribeBatches',
  'drain/transactions': 'txwire subscribeBatches, exclusive',
  'drain/exclusive': 'the same, filled by send',
};

const LEADING = /^(live\/|latency\/(p50|join)|bytes\/|drain\/(subscribe|batches|transactions)).*@rabbitmq$/;
const COSTED = /^(drain\/[^p]|(live\/transaction|bytes\/64k|latency\/p50)@).*rabbitmq$/;

const MACHINE = `Node ${process.versions.node} on ${availableParallelism()} cores (${cpus()[0]?.model}) and ${Math.round(totalmem() / 2 ** 30)} GiB`;

type Saved = Result & { readonly machine: string };
/** A row from another machine than the first row's has a mark. */
type Measured = readonly { row: Row; result: Result; mark: string }[];

/** Adds these results to the saved ones, and draws the page's tables and chart from them all. A failed row is dropped. */
export async function writePage(results: ReadonlyMap<Row, Result | Error>): Promise<void> {
  const saved: Record<string, Saved | undefined> = existsSync(RESULTS)
    ? JSON.parse(await readFile(RESULTS, 'utf8'))
    : {};
  for (const [{ id }, result] of results)
    saved[id] = result instanceof Error ? undefined : { ...result, machine: MACHINE };
  const found = ROWS.flatMap((row) => (saved[row.id] ? [{ row, result: saved[row.id] as Saved }] : []));
  const machines = [...new Set(found.map(({ result }) => result.machine))];
  const markOf = (machine: string): string => '†'.repeat(machines.indexOf(machine));
  const all = found.map((each) => ({ ...each, mark: markOf(each.result.machine) }));
  await writeFile(RESULTS, `${JSON.stringify(saved, null, 2)}\n`);

  const groups = chartGroups(all.filter(({ mark }) => !mark));
  if (groups.length > 0) await writeFile(CHART, chart('Draining a backlog: messages a second', groups));
  const sections = {
    leading: [
      [
        `Measured with ${machines[0]}, shared with the servers.`,
        ...machines.slice(1).map((machine) => `Rows marked ${markOf(machine)} are from ${machine}.`),
      ].join(' '),
      targets(all.filter(({ row }) => LEADING.test(row.id))),
    ].join('\n\n'),
    results: [
      ...(groups.length > 0 ? ['![Messages a second for txwire and each baseline, by broker](performance.svg)'] : []),
      targets(all.filter(({ row }) => !isSurvey(row) && !LEADING.test(row.id))),
    ].join('\n\n'),
    costs: costs(all.filter(({ row }) => COSTED.test(row.id))),
    survey: survey(all.filter(({ row }) => isSurvey(row))),
  };
  let page = await readFile(PAGE, 'utf8');
  for (const [name, text] of Object.entries(sections)) {
    const marked = new RegExp(`(?<=<!-- ${name} -->\n).*(?=<!-- /${name} -->)`, 's');
    if (!marked.test(page)) throw new Error(`docs/performance.md has lost its "${name}" markers.`);
    page = page.replace(marked, () => `${text}\n`);
  }
  await writeFile(PAGE, page);
}

function table(head: string[], lines: string[][]): string {
  if (lines.length === 0) return '';
  return [head, head.map(() => '---'), ...lines].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

function targets(measured: Measured): string {
  return table(
    ['Workload', 'Broker', 'txwire', 'Against', 'Ratio', 'Target', 'Result', 'Runs'],
    measured.map(({ row, result, mark }) => {
      const { value, baseline, ratio, target, verdict } = judge(row, result);
      const outcome = verdict === 'missed' ? '**missed**' : verdict;
      return [row.title + mark, NAMES[row.broker], value, baseline, ratio, target, outcome, String(result.runs)];
    }),
  );
}

/** Each side once for each broker and workload. */
function costs(measured: Measured): string {
  const lines = new Map<string, string[]>();
  function add(row: Row, workload: string, side: string, figures: Figures | undefined): void {
    if (!figures) return;
    const amounts = ['nodeUs', 'postgresUs', 'brokerUs', 'walBytes'].map((name) =>
      round(Math.round(figures[name] ?? 0)),
    );
    lines.set(`${row.broker} ${workload} ${side}`, [workload, NAMES[row.broker], side, ...amounts]);
  }
  for (const { row, result } of measured) {
    const form = FORMS[row.id.replace(/@.*/, '')];
    const workload = form ? 'Drain' : row.title.replace(/, p50$/, '');
    add(row, workload, row.baseline?.[0] ?? '', result.baseline);
    add(row, workload, form ?? 'txwire', result.subject);
  }
  return table(['Workload', 'Broker', 'Side', 'Node', 'PostgreSQL', 'The broker', 'WAL'], [...lines.values()]);
}

function survey(measured: Measured): string {
  const cell = (title: string, broker: string): string => {
    const found = measured.find(({ row }) => row.title === title && row.broker === broker);
    const { rate, nodeUs } = found?.result.subject ?? {};
    return rate && nodeUs ? `${round(rate)}/s, ${round(nodeUs)} µs${found?.mark}` : '';
  };
  const titles = [...new Set(measured.map(({ row }) => row.title))];
  const brokers = BROKERS.filter((broker) => measured.some(({ row }) => row.broker === broker));
  return table(
    ['Workload', ...brokers.map((broker) => NAMES[broker])],
    titles.map((title) => [title, ...brokers.map((broker) => cell(title, broker))]),
  );
}

function chartGroups(measured: Measured) {
  const groups = new Map<string, Map<string, Bar>>();
  function add(group: string, label: string | undefined, rate: number | undefined, ours: boolean): void {
    if (label && rate) groups.set(group, (groups.get(group) ?? new Map()).set(label, { label, rate, ours }));
  }
  for (const { row, result } of measured) {
    if (!/^(drain|peer)\//.test(row.id)) continue;
    const side = row.baseline?.[0];
    const group = side === 'pg-boss' || side === 'graphile-worker' ? 'No broker' : NAMES[row.broker];
    add(group, side === 'bare' ? 'bare client, no database' : side, result.baseline?.rate, false);
    add(group, FORMS[row.id.replace(/@.*/, '')], result.subject.rate, true);
  }
  return [...groups].map(([title, bars]) => ({ title, bars: [...bars.values()].sort((a, b) => a.rate - b.rate) }));
}
