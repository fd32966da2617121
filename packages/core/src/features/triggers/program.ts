import { spawn } from 'node:child_process';
import * as v from 'valibot';
import { describeError, TxwireError } from '../../model/errors.ts';
import { timeoutSchema } from '../../model/options.ts';
import type { Runtime } from '../../ports/runtime.ts';

/** An executable that rules may name. It runs with no shell, and succeeds by exiting with 0. */
export interface Program {
  path: string;
  /** These come before a rule's own, which makes them the place for an interpreter's script. */
  args?: readonly string[];
  /** Of the service's own environment it gets only `PATH`, the locale and the like. */
  env?: Record<string, string>;
  cwd?: string;
  /** After this it is killed, with its children. Default, and at most: the service's `timeoutMs`. */
  timeoutMs?: number;
}

export const programSchema = v.pipe(
  v.unknown(),
  v.transform((program) => (typeof program === 'string' ? { path: program } : program)),
  v.strictObject({
    path: v.pipe(v.string(), v.minLength(1, 'must not be empty')),
    args: v.optional(v.array(v.string())),
    env: v.optional(v.record(v.string(), v.string())),
    cwd: v.optional(v.string()),
    timeoutMs: v.optional(timeoutSchema),
  }),
);

export interface Invocation {
  readonly args: readonly string[];
  readonly env: Record<string, string>;
  readonly input: Buffer;
  readonly signal: AbortSignal;
}

const INHERITED = ['PATH', 'LANG', 'LC_ALL', 'TZ', 'TMPDIR', 'SystemRoot'];
/** Of its output, only the end of standard error is kept, to explain a failure. */
const KEPT_BYTES = 1024;
/** How long a failed program's last words are waited for. A child that it left behind may keep the pipe open. */
const LAST_WORDS_MS = 250;

export function runProgram(
  runtime: Runtime,
  program: Program,
  { args, env, input, signal }: Invocation,
): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const inherited = Object.fromEntries(INHERITED.map((name) => [name, process.env[name]]));
    const grouped = process.platform !== 'win32';
    const child = spawn(program.path, [...(program.args ?? []), ...args], {
      cwd: program.cwd,
      env: { ...inherited, ...program.env, ...env },
      stdio: ['pipe', 'ignore', 'pipe'],
      detached: grouped,
      windowsHide: true,
    });
    let said = Buffer.alloc(0);
    let killedFor: string | undefined;

    const kill = (cause: string): void => {
      killedFor ??= cause;
      try {
        if (grouped && child.pid) process.kill(-child.pid, 'SIGKILL');
        else child.kill('SIGKILL');
      } catch {
        // It has just ended by itself.
      }
    };
    const onAbort = (): void => kill('was stopped');
    const { timeoutMs } = program;
    const cancel = timeoutMs ? runtime.after(timeoutMs, () => kill(`took more than ${timeoutMs} ms`)) : undefined;
    const disarm = (): void => {
      cancel?.();
      signal.removeEventListener('abort', onAbort);
    };
    const fail = (cause: string): void =>
      reject(new TxwireError('PROGRAM_FAILED', `It ${cause}. ${describeError(said.toString())}`.trim()));

    signal.addEventListener('abort', onAbort);
    child.on('error', (error: NodeJS.ErrnoException) => {
      disarm();
      fail(`could not be started (${error.code})`);
    });
    // With no file descriptors left there are no pipes, and only the error comes.
    if (!child.stdin) return;
    child.on('exit', (code, killedBy) => {
      disarm();
      child.stdin.destroy();
      const cancelWait = runtime.after(code === 0 ? 0 : LAST_WORDS_MS, () => child.stderr.destroy());
      child.on('close', () => {
        cancelWait();
        if (code === 0) resolve();
        else fail(killedFor ?? (killedBy ? `was ended by ${killedBy}` : `exited with ${code}`));
      });
    });
    child.stderr.on('data', (fragment: Buffer) => {
      said = Buffer.concat([said, fragment]).subarray(-KEPT_BYTES);
    });
    // A program need not read its input.
    child.stdin.on('error', () => undefined).end(input);
  });
}
