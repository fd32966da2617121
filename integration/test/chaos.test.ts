import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { report } from '../chaos/report.ts';
import { runChaos } from '../chaos/run.ts';
import { assertSound } from '../support/fleet/checks.ts';
import { BROKER_KINDS } from '../support/fleet/service.ts';
import { FULL } from '../support/matrix.ts';

const MAIN = fileURLToPath(new URL('../chaos/main.ts', import.meta.url));

describe('chaos', () => {
  (FULL ? it : it.skip)('moves 20,000 messages over every broker through one fault of each kind', async function () {
    this.timeout(420_000);
    const options = {
      messages: 20_000,
      faults: 30,
      brokers: BROKER_KINDS,
      seed: 'short',
      timeoutMs: 240_000,
    };
    const result = await runChaos({ ...options, log() {} });
    assertSound(result.history, options.messages);
    assert.equal(result.cutShort, undefined);
    assert.equal(new Set(result.faults).size, 26);
    assert.match(report(result), /Faults: 30\n.*receiver-0 \(never killed\) +\d+ MiB +\d+ MiB\n.*Anomalies: 0$/s);
  });

  for (const [args, complaint] of [
    [['--brokers', 'redis,kafka'], /"kafka" is not one of rabbitmq/],
    [['--messages', '1e6'], /--messages must be a whole number/],
    [['--falts', '3'], /Unknown option '--falts'/],
  ]) {
    it(`refuses ${args.join(' ')}`, () => {
      const node = ['--conditions=txwire-source', '--import=tsx'];
      const { status, stderr } = spawnSync(process.execPath, [...node, MAIN, ...args], { encoding: 'utf8' });
      assert.match(stderr, complaint);
      assert.equal(status, 2);
    });
  }
});
