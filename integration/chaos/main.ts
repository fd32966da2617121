import { randomBytes } from 'node:crypto';
import { parseArgs } from 'node:util';
import { describeError } from '@txwire/core/adapter';
import { DATABASE_KINDS } from '../support/fleet/books.ts';
import { BROKER_KINDS, type BrokerKind } from '../support/fleet/service.ts';
import { report } from './report.ts';
import { type ChaosOptions, runChaos } from './run.ts';

const USAGE = `Usage: pnpm chaos [options]

Moves messages between processes on private servers while it breaks them, and then checks the history.

  --messages N    how many to commit (default 1000000)
  --faults N      how many faults to inject (default 210)
  --brokers LIST  which to use, joined by commas (default ${BROKER_KINDS})
  --store NAME    ${DATABASE_KINDS.join(' or ')} (default postgres)
  --seed TEXT     decides the transactions and the faults (default random)
  --minutes N     begin no fault or new work after this long (default 20)

Exit status: 0 if all is well, 1 after any anomaly or a run that was cut short, 2 for a bad option.`;

const startedAt = Date.now();
const log = (line: string) => console.error(`${((Date.now() - startedAt) / 1000).toFixed(1).padStart(6)} s  ${line}`);

function readOptions(): ChaosOptions | undefined {
  const { values } = parseArgs({
    options: {
      messages: { type: 'string', default: '1000000' },
      faults: { type: 'string', default: '210' },
      brokers: { type: 'string', default: BROKER_KINDS.join() },
      store: { type: 'string', default: 'postgres' },
      seed: { type: 'string', default: randomBytes(4).toString('hex') },
      minutes: { type: 'string', default: '20' },
      help: { type: 'boolean', short: 'h' },
    },
  });
  if (values.help) return undefined;

  function whole(name: 'messages' | 'faults' | 'minutes', least: number, most: number): number {
    const value = /^\d+$/.test(values[name]) ? Number(values[name]) : Number.NaN;
    if (value >= least && value <= most) return value;
    throw new Error(`--${name} must be a whole number from ${least} to ${most}`);
  }
  const brokers = [...new Set(values.brokers.split(','))] as BrokerKind[];
  const unknown = brokers.find((kind) => !BROKER_KINDS.includes(kind));
  if (unknown !== undefined) throw new Error(`--brokers: "${unknown}" is not one of ${BROKER_KINDS.join(', ')}`);
  const store = DATABASE_KINDS.find((kind) => kind === values.store);
  if (!store) throw new Error(`--store: "${values.store}" is not one of ${DATABASE_KINDS.join(', ')}`);
  return {
    store,
    // The whole history is checked in memory.
    messages: whole('messages', 1, 3_000_000),
    faults: whole('faults', 0, 10_000),
    timeoutMs: whole('minutes', 1, 24 * 60) * 60_000,
    brokers,
    seed: values.seed,
    log,
  };
}

async function main(): Promise<number> {
  let options: ChaosOptions | undefined;
  try {
    options = readOptions();
  } catch (error) {
    console.error(`${describeError(error)}\n\n${USAGE}`);
    return 2;
  }
  if (!options) {
    console.log(USAGE);
    return 0;
  }
  log(`Seed ${options.seed}. Starting ${options.store}, ${options.brokers.join(', ')} and the services.`);
  const result = await runChaos(options);
  console.log(`\n${report(result)}\n\nSeed ${options.seed}, ${Math.round((Date.now() - startedAt) / 1000)} s`);
  return result.anomalies.length > 0 || result.cutShort ? 1 : 0;
}

process.exitCode = await main();
