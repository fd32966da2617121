import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { delimiter } from 'node:path';
import { refuseUnknown } from '@txwire/core/adapter';
import { until } from '../until.ts';
import { atExit } from './janitor.ts';
import { accountOf, findProgram, run, searchPath } from './programs.ts';

export interface ProcessOptions {
  /** Added to this process's environment. */
  readonly env?: Readonly<Record<string, string>>;
  readonly cwd?: string;
  /** The account to use when run as root, for programs that refuse root. */
  readonly user?: string;
  /** What the program prints once it serves. Without it, `startProcess` resolves as soon as the program runs. */
  readonly ready?: RegExp;
  /** The signal that ends it at once. Default SIGKILL. */
  readonly killSignal?: NodeJS.Signals;
}

export interface PrivateProcess extends AsyncDisposable {
  readonly pid: number;
  /** The end of what it has printed. */
  logs(): string;
  /** Suspends it and its children. Their connections stay open. */
  freeze(): Promise<void>;
  thaw(): Promise<void>;
  /** Ends it and its children, with no chance to save anything. */
  kill(): Promise<void>;
}

const KEPT_OUTPUT_CHARS = 256 * 1024;
const KILL_GROUP = 'kill -s "$2" -- "-$1"; kill -s CONT -- "-$1"';

/** Runs a program that neither outlives this process nor keeps it from exiting. */
export async function startProcess(
  command: string,
  args: readonly string[],
  options: ProcessOptions = {},
): Promise<PrivateProcess> {
  refuseUnknown(options, ['env', 'cwd', 'user', 'ready', 'killSignal'], 'startProcess()');
  const { ready, killSignal = 'SIGKILL' } = options;
  const ps = await findProgram('ps', 'procps');
  const child = spawn(command, args, { ...spawnOptions(options), detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  if (child.pid === undefined) throw (await once(child, 'error'))[0];
  const { pid } = child;
  const cancelCleanup = atExit(KILL_GROUP, [String(pid), killSignal.slice('SIG'.length)]);

  let output = '';
  let ended = false;
  let frozen: number[] = [];
  child.unref();
  child.once('close', () => {
    ended = true;
    cancelCleanup();
  });
  for (const stream of [child.stdout, child.stderr] as Socket[]) {
    stream.unref();
    stream.setEncoding('utf8').on('data', (text) => {
      output = (output + text).slice(-KEPT_OUTPUT_CHARS);
    });
  }

  async function freeze(): Promise<void> {
    if (ended) return;
    // The group first, so that it starts no child that the list would miss. PostgreSQL's children leave the group.
    signal([-pid], 'SIGSTOP');
    frozen = await descendants(ps, pid);
    signal(frozen, 'SIGSTOP');
  }

  async function thaw(): Promise<void> {
    if (!ended) signal([...frozen.splice(0), -pid], 'SIGCONT');
  }

  async function kill(): Promise<void> {
    await freeze();
    if (ended) return;
    signal(frozen.splice(0), 'SIGKILL');
    signal([-pid], killSignal);
    await thaw();
    await until(() => ended, { what: `${command} to end` });
  }

  if (ready) {
    await untilReady(command, ready, async () => ({ output, ended })).catch(async (error) => {
      await kill();
      throw error;
    });
  }
  return { pid, logs: () => output, freeze, thaw, kill, [Symbol.asyncDispose]: kill };
}

export function spawnOptions({ env, cwd, user }: ProcessOptions) {
  return { cwd, env: { ...process.env, PATH: searchPath().join(delimiter), ...env }, ...accountOf(user) };
}

/** Waits for a program to print `ready`. If it ends first, or takes two minutes, the error shows what it printed. */
export async function untilReady(
  name: string,
  ready: RegExp,
  look: () => Promise<{ output: string; ended: boolean }>,
): Promise<void> {
  let seen = { output: '', ended: false };
  const printed = () => `It printed:\n${seen.output.slice(-4000)}`;
  await until(
    async () => {
      seen = await look();
      return seen.ended || ready.test(seen.output);
    },
    { timeoutMs: 120_000, intervalMs: 50, what: () => `${name} to start. ${printed()}` },
  );
  if (!ready.test(seen.output)) throw new Error(`${name} ended while starting. ${printed()}`);
}

async function descendants(ps: string, root: number): Promise<number[]> {
  const { stdout } = await run(ps, ['-A', '-o', 'pid=', '-o', 'ppid=']);
  const rows = [...stdout.matchAll(/(\d+)\s+(\d+)/g)].map(([, pid, parent]) => [Number(pid), Number(parent)] as const);
  const family = new Set([root]);
  for (const member of family) for (const [pid, parent] of rows) if (parent === member) family.add(pid);
  return [...family].slice(1);
}

function signal(pids: readonly number[], name: NodeJS.Signals): void {
  for (const pid of pids) {
    try {
      process.kill(pid, name);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
    }
  }
}
