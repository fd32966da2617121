import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { sharedServer } from '@txwire/testing';
import { cleanups } from './support.ts';

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const MOCHA = createRequire(import.meta.url).resolve('mocha/bin/mocha.js');

describe('PostgreSQL store: conformance under a tracer', function () {
  this.timeout(180_000);
  const later = cleanups();

  async function runUnder(tracer, env = {}) {
    const { url } = await sharedServer('postgres');
    const args = [
      MOCHA,
      `--node-option=require=${path(`tracers/${tracer}.cjs`)}`,
      '-R',
      'dot',
      path('tracers/suite.ts'),
    ];
    const { stdout } = await promisify(execFile)(process.execPath, args, {
      cwd: path('../../..'),
      env: { ...process.env, TRACED_DATABASE_URL: url, ...env },
    }).catch((error) => assert.fail(error.stdout + error.stderr));
    assert.ok(Number(/(\d+) passing/.exec(stdout)?.[1]) > 40, stdout);
    return stdout;
  }

  it("passes under OpenTelemetry's SQL comments, where every span ends and none has a body", async () => {
    const { started, ended, withBody } = JSON.parse(/^spans (.*)$/m.exec(await runUnder('opentelemetry'))[1]);
    assert.ok(started > 1000);
    assert.deepEqual({ ended, withBody }, { ended: started, withBody: 0 });
  });

  it('passes under dd-trace', async () => {
    const seen = new Set();
    const agent = createServer(async (request, response) => {
      const body = Buffer.concat(await request.toArray());
      for (const text of ['pg.query', 'a secret body']) if (body.includes(text)) seen.add(text);
      response.end('{}');
    }).listen(0, '127.0.0.1');
    later(() => agent.close().closeAllConnections());
    await once(agent, 'listening');
    await runUnder('datadog', {
      MOCK_AGENT_URL: `http://127.0.0.1:${agent.address().port}`,
      DD_INSTRUMENTATION_TELEMETRY_ENABLED: 'false',
      DD_REMOTE_CONFIGURATION_ENABLED: 'false',
      DD_CRASHTRACKING_ENABLED: 'false',
    });
    assert.deepEqual([...seen], ['pg.query']);
  });
});
