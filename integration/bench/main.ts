import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { measure } from './measure.ts';
import { writePage } from './page.ts';
import { describe, judge, type Result, targetOf } from './result.ts';
import { ROWS, type Row } from './rows.ts';
import { Servers } from './servers.ts';
import { BROKERS } from './trial.ts';

const USAGE = `Usage: pnpm bench [FILTER...] [options]

A filter picks the rows whose id starts with it, such as drain, drain/exclusive@nats, survey or long.
With none, every row runs but for survey and long.

  --brokers A,B  Only rows on these: ${BROKERS.join(', ')}
  --rounds N     Runs of each side. Default 3, or 1 for the survey and the largest workloads
  --scale X      Multiplies the size of each run
  --list         Print the rows, and run nothing
  --profile      Run txwire's side alone, and print where its CPU time went
  --write        Merge the results into docs/performance.md, and redraw its chart`;

function readArguments() {
  const [text, flag] = [{ type: 'string' }, { type: 'boolean' }] as const;
  const { values, positionals: filters } = parseArgs({
    allowPositionals: true,
    options: { brokers: text, rounds: text, scale: text, list: flag, profile: flag, write: flag, help: flag },
  });
  const brokers: readonly string[] = values.brokers?.split(',') ?? BROKERS;
  const rounds = values.rounds === undefined ? undefined : Number(values.rounds);
  const scale = Number(values.scale ?? 1);
  for (const broker of brokers)
    if (!BROKERS.some((one) => one === broker)) throw new Error(`No broker is named "${broker}".`);
  for (const filter of filters) {
    if (!ROWS.some(({ id }) => id.startsWith(filter)))
      throw new Error(`No row's id starts with "${filter}". Try --list.`);
  }
  if (rounds !== undefined && !(Number.isInteger(rounds) && rounds > 0)) throw new Error('--rounds must be 1 or more.');
  if (!(Number.isFinite(scale) && scale > 0)) throw new Error('--scale must be a number above 0.');
  if (values.write && (values.profile || scale !== 1)) throw new Error('--write cannot go with --profile or --scale.');
  const wanted = ({ id, optIn }: Row) =>
    filters.length > 0 ? filters.some((filter) => id.startsWith(filter)) : values.list || !optIn;
  const rows = ROWS.filter((row) => brokers.includes(row.broker) && wanted(row));
  if (rows.length === 0) throw new Error('None of those rows runs on those brokers.');
  return { ...values, rounds, scale, rows };
}

function report(row: Row, result: Result | Error, compared: boolean): string {
  if (result instanceof Error) return `${row.id.padEnd(42)} FAILED: ${result.message.split('\n')[0]}`;
  if (!compared || !(row.baseline || targetOf(row))) return `${row.id.padEnd(42)} ${describe(result.subject)}`;
  const { value, baseline, ratio, target, verdict } = judge(row, result);
  return `${row.id.padEnd(42)} ${value.padStart(10)} ${ratio.padStart(7)} ${target.padEnd(10)} ${verdict.padEnd(6)} ${baseline}`;
}

async function main(): Promise<void> {
  const { rows, rounds, scale, list, profile, write, help } = readArguments();
  if (help) return console.log(USAGE);
  if (list) {
    for (const row of rows) console.log(row.id.padEnd(42), row.title, targetOf(row), row.baseline?.[0] ?? '');
    return;
  }

  const profiles = profile ? await mkdtemp(join(tmpdir(), 'txwire-profiles-')) : undefined;
  const summary: string[] = [];
  for (const broker of BROKERS) {
    const own = rows.filter((row) => row.broker === broker);
    if (own.length === 0) continue;
    console.log(broker);
    const servers = new Servers();
    const results = await measure(servers, broker, own, { rounds, scale, profiles }).finally(() => servers.stop());
    for (const [row, result] of results) {
      summary.push(report(row, result, !profile));
      if (result instanceof Error) process.exitCode = 1;
    }
    if (write) await writePage(results);
  }
  console.log(`\n${summary.join('\n')}\n\nTook ${Math.round(process.uptime())} s.`);
}

await main().catch((error) => {
  console.error(`${error.message}\n\n${USAGE}`);
  process.exitCode = 2;
});
