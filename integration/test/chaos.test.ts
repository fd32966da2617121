import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { readOptions } from '../chaos/options.ts';
import { report } from '../chaos/report.ts';
import { runChaos } from '../chaos/run.ts';
import { FULL } from '../support/matrix.ts';

const MAIN = fileURLToPath(new URL('../chaos/main.ts', import.meta.url));

describe('chaos', () => {
  (FULL ? it : it.skip)('runs every workload on every server, through one fault of each kind', async function () {
    this.timeout(420_000);
    const options = readOptions(['--messages=40000', '--faults=47', '--seed=short', '--minutes=4']);
    const result = await runChaos(options, () => {});
    assert.equal(result.failures.length, 0, report(result));
    assert.match(report(result), /^Passed: 4\d,\d{3} messages and 47 faults of 40 kinds .* 4 wipes, 4 purges/m);
    assert.equal(result.memory.length, 4);
  });

  for (const [args, complaint] of [
    [['--brokers', 'redis,kafka'], /"kafka" is not one of rabbitmq/],
    [['--messages', '1e6'], /--messages must be a whole number/],
    [['--workloads', 'upgrade', '--stores', 'mysql'], /"upgrade" cannot run on mysql/],
    [['--workloads', 'topics', '--brokers', 'redis'], /"topics" cannot run on .*redis/],
    [['--kinds', '('], /Invalid regular expression/],
  ]) {
    it(`refuses ${args.join(' ')}`, () => assert.throws(() => readOptions(args), complaint));
  }

  it('exits with 2 for a bad option', () => {
    const node = ['--conditions=txwire-source', '--import=tsx'];
    const { status, stderr } = spawnSync(process.execPath, [...node, MAIN, '--falts', '3'], { encoding: 'utf8' });
    assert.match(stderr, /Unknown option '--falts'/);
    assert.equal(status, 2);
  });
});
