import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import type { Run } from '../run.ts';
import { blockKeys } from '../sides/held.ts';
import { openSide } from '../sides/side.ts';
import type { TxwireSide } from '../sides/txwire.ts';
import { quantile, range } from '../trial.ts';

const BLOCKED_KEYS = 10_000;

/** Node's arguments for the `txwire` command: from its build, as users run it, unless this process runs sources. */
function command(run: Run, name: string, ...args: string[]): string[] {
  const main = fileURLToPath(import.meta.resolve('@txwire/cli'))
    .replace(/index\.ts$/, 'main.ts')
    .replace(/index\.js$/, 'main.mjs');
  const settings = ['--name', name, '--store', run.job.urls.postgres, '--broker', run.url()];
  return [...(main.endsWith('.ts') ? process.execArgv : []), main, ...args, ...settings];
}

async function execute(args: string[]): Promise<string> {
  const { stdout } = await promisify(execFile)(process.execPath, args, { timeout: 60_000 }).catch((error) => {
    // The exit code for "something needs attention", which held rows do.
    if (error.code === 1 && error.stdout) return error;
    throw error;
  });
  return stdout;
}

async function medianMs(work: () => Promise<void>): Promise<number> {
  const times: number[] = [];
  while (times.length < 3) {
    const start = performance.now();
    await work();
    times.push(performance.now() - start);
  }
  return quantile(times, 0.5);
}

/** What someone on call waits for. A command's time includes starting its process. */
export async function operate(run: Run): Promise<void> {
  await openSide(run);
  await blockKeys(run, BLOCKED_KEYS);
  run.expected = 0;
  const failed = new RegExp(`"failed": ?${run.trial.held}\\b`);
  run.figures.statusMs = await medianMs(async () => {
    assert.match(await execute(command(run, 'billing', 'status', '--json')), failed);
  });
  run.figures.listMs = await medianMs(async () => {
    assert.match(await execute(command(run, 'billing', 'held', 'list', '--json')), /declined/);
  });
  const look = async (...args: string[]) =>
    JSON.parse(await execute(command(run, 'billing', 'held', ...args, '--json')));
  let last = { cause: '', sample: '' };
  run.figures.groupsMs = await medianMs(async () => {
    const groups = await look('groups');
    assert.ok(groups.length >= 20);
    last = groups[19];
  });
  const pages = [
    ['list', '--cause', last.cause],
    ['list', '--cause', last.cause, '--reason', 'failed', '--after', last.sample],
    ['list', '--reason', 'waiting'],
    ['blocked', '--offset', '50'],
  ];
  run.figures.pageMs = 0;
  for (const page of pages) {
    const ms = await medianMs(async () => assert.equal((await look(...page)).length, 50));
    run.figures.pageMs = Math.max(run.figures.pageMs, ms);
  }

  const { freePort, startProcess } = await import('@txwire/testing');
  const [port, token] = [await freePort(), randomUUID()];
  const args = command(run, 'billing', 'dashboard', '--port', String(port));
  const dashboard = await startProcess(process.execPath, args, { env: { TXWIRE_TOKEN: token }, ready: /http:/ });
  run.defer(dashboard.kill);
  async function get(part: string): Promise<string> {
    const response = await fetch(`http://127.0.0.1:${port}/api/${part}`, {
      headers: { authorization: `Bearer ${token}` },
    });
    assert.equal(response.status, 200, `The dashboard's ${part}`);
    return response.text();
  }
  run.figures.dashboardMs = await medianMs(async () => {
    const data = await Promise.all(['stats', 'health', 'replicas', 'groups', 'blocked', 'triggers', 'held'].map(get));
    assert.match(data.join(), failed);
  });
}

/** From the start of `txwire send`, with a file of JSON Lines, to the last effect. */
export async function cliSend(run: Run): Promise<void> {
  const { buses } = await openSide<TxwireSide>(run);
  const { path } = await (await import('@txwire/testing')).tempFolder();
  const [lines, config] = [join(path, 'bodies.jsonl'), join(path, 'txwire.json')];
  const destination = buses.outgoing[0] as string;
  await writeFile(
    lines,
    range(run.trial.count)
      .map((n) => `${JSON.stringify(run.body(n))}\n`)
      .join(''),
  );
  await writeFile(config, JSON.stringify({ destinations: { [destination]: { exclusive: run.trial.exclusive } } }));
  await run.timed(async () => {
    await execute(command(run, 'shop', 'send', destination, lines, '--config', config));
    await run.finished();
  });
}
