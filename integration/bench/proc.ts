import { existsSync, readdirSync, readFileSync } from 'node:fs';

const HAS_PROC = existsSync('/proc/self/stat');
const HAS_SCHEDSTAT = existsSync('/proc/self/schedstat');
/** Fields of /proc/PID/stat, counted from the one after the name. */
const [PARENT, OWN_TIME, ENDED_CHILDREN_TIME, THREADS] = [1, 11, 13, 17];
/** Linux reports CPU time in hundredths of a second. */
const TICK_US = 10_000;

function processes(): { pid: number; parent: number; us: number }[] {
  return (HAS_PROC ? readdirSync('/proc') : []).flatMap((entry) => {
    if (!/^\d+$/.test(entry)) return [];
    try {
      const stat = readFileSync(`/proc/${entry}/stat`, 'utf8');
      const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
      const ticks = (from: number) => (Number(fields[from]) + Number(fields[from + 1])) * TICK_US;
      // Ticks are too coarse for PostgreSQL's many short-lived processes. schedstat is exact, but only for one thread.
      const exact = HAS_SCHEDSTAT && fields[THREADS] === '1';
      const own = exact ? Number.parseFloat(readFileSync(`/proc/${entry}/schedstat`, 'utf8')) / 1000 : ticks(OWN_TIME);
      const pid = Number(entry);
      return [
        { pid, parent: Number(fields[PARENT]), us: (pid === process.pid ? 0 : own) + ticks(ENDED_CHILDREN_TIME) },
      ];
    } catch {
      // It ended since the listing.
      return [];
    }
  });
}

export const childPids = (): number[] =>
  processes().flatMap(({ pid, parent }) => (parent === process.pid ? [pid] : []));

/**
 * Reads every process once. The result gives the CPU time of some, with all their descendants.
 * This process's own time is left out, since it would include the reading.
 */
export function cpuTimes(): (pids: readonly number[]) => number {
  const all = processes();
  const usOf = (pid: number): number =>
    all.reduce((sum, one) => sum + (one.pid === pid ? one.us : one.parent === pid ? usOf(one.pid) : 0), 0);
  return (pids) => pids.reduce((sum, pid) => sum + usOf(pid), 0);
}

export function peakMiB(): number {
  // On Linux, maxRSS starts at what the parent had when it forked.
  const kiB = HAS_PROC
    ? Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))?.[1])
    : process.resourceUsage().maxRSS;
  return kiB / 1024;
}
