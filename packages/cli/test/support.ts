import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { PermanentError } from '@txwire/core';
import { until } from '@txwire/testing';
import { bundled } from '../../../integration/support/bundled.ts';

const MAIN = new URL('../src/main.ts', import.meta.url);
const FROM_SOURCE = ['--conditions=txwire-source', '--import', import.meta.resolve('tsx')];
const BUNDLE = await bundled(MAIN);
const running = new Set();

/** A test starts several processes, which takes long on a busy machine. */
export const SLOW_MS = 240_000;
export const QUICK = { timing: { pollMs: 50, leaseMs: 1000, settleMs: 200 }, logger: { warn() {}, error() {} } };

/** Starts the command, with none of this machine's own TXWIRE_ settings. */
export function start(args, { env = {}, input, cwd, node } = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('TXWIRE_'));
  // With `node`, it runs from source: the bundle can neither lose a package nor look one up.
  const program = node ? [...FROM_SOURCE, ...node, fileURLToPath(MAIN)] : [BUNDLE];
  const child = spawn(process.execPath, [...program, ...args], {
    cwd,
    env: { ...Object.fromEntries(inherited), ...env },
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  // The command may end before it has read its input.
  child.stdin.on('error', () => {});
  if (input !== null) child.stdin.end(input);
  running.add(child);
  const ended = once(child, 'close').then(([code]) => {
    running.delete(child);
    return { code, ...output };
  });
  return {
    ended,
    stdin: child.stdin,
    says: (pattern) =>
      until(() => pattern.exec(output.stdout + output.stderr), {
        timeoutMs: SLOW_MS / 2,
        what: () => JSON.stringify(output),
      }),
    stop() {
      child.kill('SIGTERM');
      return ended;
    },
  };
}

export const run = (args, options) => start(args, options).ended;

export function killAll() {
  for (const child of running) child.kill('SIGKILL');
}

/** A handler fails on the first message of one key, with two more behind it, while another key flows. */
export async function stuckKey(shop, billing, { key = 'customer-7', error = 'card declined', body = {} } = {}) {
  const story = { broken: true, handled: [], ids: [] };
  await billing.subscribe('billing', (message) => {
    if (story.broken && message.key === key) throw new PermanentError(error);
    story.handled.push(message.body.invoice);
  });
  for (const invoice of [1, 2, 3]) story.ids.push(await shop.send('billing', { invoice, ...body }, { key }));
  await shop.send('billing', { invoice: 100 }, { key: 'customer-8' });
  await until(async () => {
    const { held, handled } = (await billing.stats()).destinations.billing;
    return held.failed === 1 && held.waiting === 2 && handled === 1;
  });
  return story;
}
