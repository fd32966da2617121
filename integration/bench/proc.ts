import { existsSync, readdirSync, readFileSync } from 'node:fs';

const HAS_PROC = existsSync('/proc/self/stat');
/** Linux reports CPU time in hundredths of a second. */
const TICK_US = 10_000;

function processes(): { pid: number; parent: number; ticks: number }[] {
  return (HAS_PROC ? readdirSync('/proc') : []).flatMap((entry) => {
    if (!/^\d+$/.test(entry)) return [];
    try {
      const stat = readFileSync(`/proc/${entry}/stat`, 'utf8');
      const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
      // User and system time, its own and that of its children that have ended.
      const ticks = fields.slice(11, 15).reduce((sum, field) => sum + Number(field), 0);
      return [{ pid: Number(entry), parent: Number(fields[1]), ticks }];
    } catch {
      // It ended since the listing.
      return [];
    }
  });
}

export const childPids = (): number[] =>
  processes().flatMap(({ pid, parent }) => (parent === process.pid ? [pid] : []));

/** Reads every process once. The result gives the CPU time of some, with all their descendants. */
export function cpuTimes(): (pids: readonly number[]) => number {
  const all = processes();
  const ticksOf = (pid: number): number =>
    all.reduce((sum, one) => sum + (one.pid === pid ? one.ticks : one.parent === pid ? ticksOf(one.pid) : 0), 0);
  return (pids) => pids.reduce((sum, pid) => sum + ticksOf(pid) * TICK_US, 0);
}

export function peakMiB(): number {
  // On Linux, maxRSS starts at what the parent had when it forked.
  const kiB = HAS_PROC
    ? Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))?.[1])
    : process.resourceUsage().maxRSS;
  return kiB / 1024;
}
