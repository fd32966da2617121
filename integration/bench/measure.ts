import { join } from 'node:path';
import { Child } from './child.ts';
import { summarize } from './profile.ts';
import { describe, medians, type Result } from './result.ts';
import { isSurvey, type Row } from './rows.ts';
import type { Servers } from './servers.ts';
import type { BrokerName, Figures, Trial } from './trial.ts';

export interface Settings {
  readonly rounds: number | undefined;
  readonly scale: number;
  /** A folder for CPU profiles. With one, baselines are left out. */
  readonly profiles: string | undefined;
}

interface Series {
  readonly label: string;
  readonly trial: Trial;
  readonly rounds: number;
  readonly runs: Figures[];
  error?: Error;
}

const WARM_UP_SCALE = 0.2;

function scaled(trial: Trial, scale: number): Trial {
  const times = (size: number) => Math.ceil(size * scale);
  return { ...trial, count: times(trial.count), held: trial.held && times(trial.held) };
}

function limitMs({ workload, count, heavy }: Trial): number {
  return (heavy ? 300_000 : 90_000) + (workload === 'long' || workload === 'idle' ? count * 1000 : 0);
}

/** Measures one broker's rows: a warm-up, and then rounds in which each distinct trial runs once. */
export async function measure(
  servers: Servers,
  broker: BrokerName,
  rows: readonly Row[],
  { rounds, scale, profiles }: Settings,
): Promise<Map<Row, Result | Error>> {
  const all = new Map<string, Series>();
  // Sides never share a process: txwire's AsyncLocalStorage would slow a baseline's promises.
  const workers = new Map<string, Child>();

  function seriesOf(row: Row, trial: Trial, label: string): Series {
    const key = JSON.stringify(trial, Object.keys(trial).sort());
    const once = trial.heavy || profiles || isSurvey(row);
    if (!all.has(key)) all.set(key, { label, trial, rounds: rounds ?? (once ? 1 : 3), runs: [] });
    return all.get(key) as Series;
  }

  function run(trial: Trial, profile?: string): Promise<Figures> {
    return servers.withJob(trial, broker, async (job) => {
      // ORMs, NestJS and other stores would leave the code that they share with later runs less optimized.
      const key = [trial.side, trial.heavy, trial.orm, trial.store, trial.form === 'nestjs'].join();
      const worker = workers.get(key) ?? new Child('worker.ts');
      workers.delete(key);
      try {
        const figures = await worker.ask<Figures>({ ...job, profile }, limitMs(trial));
        if (!trial.heavy) workers.set(key, worker);
        return figures;
      } finally {
        if (!workers.has(key)) await worker.kill();
      }
    });
  }

  async function step(series: Series, round: number): Promise<void> {
    const { label, trial, runs } = series;
    if (round === 1 && !trial.heavy) await run(scaled(trial, scale * WARM_UP_SCALE));
    const profile = profiles && join(profiles, `${label.replace(/\W+/g, '-')}-${round}.cpuprofile`);
    const figures = await run(scaled(trial, scale), profile);
    runs.push(figures);
    console.log(`  ${round} ${label.padEnd(52)} ${describe(figures)}`);
    if (profile && figures.rate) console.log(await summarize(profile));
  }

  const pairs = rows.map((row) => ({
    row,
    subject: seriesOf(row, row.subject, row.id),
    baseline: row.baseline && !profiles ? seriesOf(row, row.baseline[1], `${row.id}: ${row.baseline[0]}`) : undefined,
  }));
  // The heavy ones go last, so that they do not come between the others' rounds.
  for (const heavy of [false, true]) {
    const group = [...all.values()].filter(({ trial }) => Boolean(trial.heavy) === heavy);
    for (let round = 1; group.some((series) => round <= series.rounds); round++) {
      for (const series of round % 2 ? group : group.toReversed()) {
        if (series.error || round > series.rounds) continue;
        await step(series, round).catch((error) => {
          series.error = error;
          console.log(`  ${round} ${series.label} FAILED: ${error.message}`);
        });
      }
    }
    await Promise.all([...workers.values()].map((worker) => worker.kill()));
    workers.clear();
  }

  return new Map(
    pairs.map(({ row, subject, baseline }) => [
      row,
      subject.error ??
        baseline?.error ?? {
          runs: subject.runs.length,
          subject: medians(subject.runs),
          baseline: baseline && medians(baseline.runs),
        },
    ]),
  );
}
