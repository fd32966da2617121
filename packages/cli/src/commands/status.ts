import { type Gap, type Health, type HeldReason, PASSING_REASONS, type Roster, type Stats } from '@txwire/core';
import { EXIT, type ExitCode } from '../failure.ts';
import { answer, type Cell, count, duration, print, printTable } from '../output.ts';
import { withBus } from '../session.ts';
import type { Invocation } from '../settings.ts';
import { printBlocked, subscriptionOf } from './held.ts';
import { unattendedIn } from './replicas.ts';

const SHOWN_KEYS = 10;
/** A message that has waited this long to be published has no relay, or a broker that refuses it. */
const LATE_MS = 60_000;

export function status(invocation: Invocation): Promise<ExitCode> {
  return withBus(invocation, { name: true, brokers: 'optional' }, async (bus) => {
    const [{ process: _, ...stats }, health, roster] = await Promise.all([bus.stats(), bus.health(), bus.replicas()]);
    const unattended = unattendedIn(roster);
    const all = Object.values(stats.destinations);
    const blocked = all.some(({ held }) => held.waiting > 0)
      ? await bus.blocked({ limit: SHOWN_KEYS })
      : { keys: [], complete: true };
    const stuck = all.some(({ held }) => heldIn(held).some(([reason]) => !PASSING_REASONS.includes(reason)));
    const reachable = [health.store, ...Object.values(health.paths)].every(({ ok }) => ok);
    const late = all.some((it) => [it, ...Object.values(it.paths)].some(({ oldestAgeMs }) => oldestAgeMs > LATE_MS));
    const problems = [...health.problems, ...unattended];
    const ok = reachable && roster.nameKnown && problems.length === 0 && !stuck && !late && stats.gaps.length === 0;
    answer(invocation, { ok, ...stats, health, blocked, roster }, () => {
      printHealth(stats.name, health, roster);
      printDestinations(stats.destinations);
      if (blocked.keys.length > 0) {
        print();
        printBlocked(blocked.keys);
      }
      if (!blocked.complete) print('More keys are blocked. See "txwire held blocked".', 'dim');
      printGaps(stats.gaps);
      print();
      if (ok) print('Nothing needs an operator.', 'green');
      for (const problem of problems) print(problem, 'red');
      if (stuck)
        print(
          'Held transactions need an operator. See "txwire held groups", then list, show, retry or discard.',
          'red',
        );
      if (late)
        print("Messages have waited over a minute to be published. The service's log or health() says why.", 'red');
      if (stats.gaps.length > 0)
        print('Transactions are missing. Run "txwire resend" on their sender\'s store.', 'red');
      if (!reachable) print('A server is out of reach. Check its URL, and that it is running.', 'red');
    });
    return !reachable ? EXIT.unreachable : ok ? EXIT.ok : EXIT.attention;
  });
}

function heldIn(held: Record<HeldReason, number>): [HeldReason, number][] {
  return (Object.entries(held) as [HeldReason, number][]).filter(([, rows]) => rows > 0);
}

function printHealth(name: string, { store, paths }: Health, { replicas }: Roster): void {
  print(name, 'bold');
  const alive = replicas.filter((it) => it.name === name && it.alive).length;
  const checks = [
    ['store', store] as const,
    ...Object.entries(paths).map(([path, it]) => [`broker ${path}`, it] as const),
  ];
  printTable(
    ['', ''],
    [
      ...checks.map(([what, { ok, error }]): Cell[] => [
        what,
        { text: ok ? 'up' : `down: ${error}`, style: ok ? 'green' : 'red' },
      ]),
      ['replicas', `${count(alive)} subscribing`],
    ],
  );
}

function printDestinations(destinations: Stats['destinations']): void {
  const entries = Object.entries(destinations).filter(([name]) => !name.startsWith('txwire.control.'));
  print();
  if (entries.length === 0) {
    print('This store has no traffic under that name. If that is a surprise, check --name and --store.', 'yellow');
    return;
  }
  const age = (size: number, ageMs: number): Cell => (size > 0 ? duration(ageMs) : undefined);
  printTable(
    ['DESTINATION', 'OUTBOX', 'OLDEST', 'DELAYED', 'HANDLED', 'DUPLICATES', 'HELD'],
    entries.map(([name, it]) => {
      const held = heldIn(it.held).map(([reason, rows]) => `${count(rows)} ${reason}`);
      const text = `${held.join(', ')} (oldest ${duration(it.oldestHeldAgeMs)})`;
      const heldCell: Cell = held.length > 0 ? { text, style: 'yellow' } : undefined;
      return [name, it.outbox, age(it.outbox, it.oldestAgeMs), it.delayed, it.handled, it.duplicates, heldCell];
    }),
  );
  const paths = entries.flatMap(([name, it]) =>
    Object.entries(it.paths).map(([path, { backlog, oldestAgeMs, confirmed, queued, received, first }]) => {
      return [name, path, backlog, age(backlog, oldestAgeMs), confirmed, queued, received, first];
    }),
  );
  if (paths.length === 0) return;
  print();
  printTable(['DESTINATION', 'PATH', 'UNCONFIRMED', 'OLDEST', 'CONFIRMED', 'QUEUED', 'RECEIVED', 'FIRST'], paths);
}

function printGaps(gaps: readonly Gap[]): void {
  if (gaps.length === 0) return;
  print();
  const spans = ({ missing }: Gap): string =>
    missing.map(({ from, to }) => (from < to ? `${from}-${to}` : from)).join();
  printTable(
    ['GAP AT', 'STREAM', 'MISSING'],
    gaps.map((gap) => [subscriptionOf(gap), gap.stream, spans(gap)]),
  );
}
