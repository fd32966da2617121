import { parseArgs } from 'node:util';
import { simulateSagas } from './sagas.ts';
import { simulate } from './simulate.ts';

const { values } = parseArgs({
  options: {
    from: { type: 'string', default: '1' },
    seeds: { type: 'string', default: '10000' },
    sagas: { type: 'boolean', default: false },
    log: { type: 'boolean', default: false },
  },
});
const [from, seeds] = [Number(values.from), Number(values.seeds)];
const [run, flag] = values.sagas ? [simulateSagas, '--sagas '] : [simulate, ''];
const totals = { failed: 0, faults: 0, messages: 0 };
const start = performance.now();

for (let seed = from; seed < from + seeds; seed++) {
  const {
    anomalies,
    history,
    faults = 0,
    cluster,
  } = await run(seed).catch((error) => ({ anomalies: [{ kind: 'error', detail: error.stack }] }));
  totals.faults += faults;
  totals.messages += history?.transactions.flatMap(({ messages }) => messages).length ?? 0;
  if (values.log) for (const { at, name, message } of cluster?.logged ?? []) console.log(at, name, message);
  if (anomalies.length === 0) continue;
  totals.failed++;
  console.log(`Seed ${seed} has ${anomalies.length} anomalies. Replay it with ${flag}--from ${seed} --seeds 1 --log.`);
  for (const { kind, subject, observer = '', detail } of anomalies.slice(0, 3))
    console.log(`  ${kind}: ${subject} ${observer} ${detail}`);
}

const seconds = Math.round((performance.now() - start) / 1000);
console.log(
  `${seeds} seeds, ${totals.messages} messages and ${totals.faults} faults of processes, links and servers in ${seconds} s`,
);
console.log(`${seeds - totals.failed} passed, ${totals.failed} failed`);
process.exitCode = totals.failed > 0 ? 1 : 0;
