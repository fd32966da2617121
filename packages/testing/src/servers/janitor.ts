import { spawn, spawnSync } from 'node:child_process';
import type { Socket } from 'node:net';

const chores = new Set<() => void>();

function doChores(): void {
  // Newest first, so that a server ends before its folder goes.
  for (const chore of [...chores].reverse()) chore();
}

/**
 * Runs a shell script when this process ends, however it ends, and returns a way to call that off.
 *
 * Signal handlers would change how the test runner exits, and would miss SIGKILL. Instead, a shell outside our process
 * group waits on a pipe, which the system closes when we die.
 */
export function atExit(script: string, args: readonly string[]): () => void {
  const watcher = spawn('sh', ['-c', `read -r _; ${script}`, 'txwire-janitor', ...args], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  watcher.unref();
  (watcher.stdin as Socket).unref();

  function cancel(): void {
    chores.delete(chore);
    if (chores.size === 0) process.off('exit', doChores);
    watcher.kill('SIGKILL');
  }
  function chore(): void {
    spawnSync('sh', ['-c', script, 'txwire-janitor', ...args], { stdio: 'ignore' });
    cancel();
  }
  if (chores.size === 0) process.on('exit', doChores);
  chores.add(chore);
  return cancel;
}
