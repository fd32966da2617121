import { EXIT, type ExitCode, Failure } from '../failure.ts';
import { answer, counted, print } from '../output.ts';
import { published, publishing } from '../publishing.ts';
import { withBus } from '../session.ts';
import type { Invocation } from '../settings.ts';

interface ResendFlags extends Invocation {
  readonly via?: string[];
  readonly since?: string;
  readonly stream?: string;
  readonly missing?: string;
  readonly relay: boolean;
}

const UNIT_MS = { s: 1000, m: 60_000, min: 60_000, h: 3_600_000, d: 86_400_000 };

export function resend(flags: ResendFlags, destination: string): Promise<ExitCode> {
  const { via, stream, relay, stop } = flags;
  const since = flags.since === undefined ? undefined : timeIn(flags.since);
  const missing = flags.missing?.split(',').map(spanIn);
  return withBus(flags, { ...publishing(relay), via }, async (bus, paths) => {
    const order = (): Promise<void> => bus.resend({ destination, via, since, stream, missing });
    if (!relay) {
      await order();
      answer(flags, { destination }, () => print(`Asked the relay of "${bus.name}" to resend to "${destination}".`));
      return EXIT.ok;
    }
    const before = await resentSoFar();
    await published(bus, { destination, paths, stop }, order);
    const resent = (await resentSoFar()) - before;
    // A running replica may have taken the work, and its counts come a few seconds later.
    const who = resent > 0 ? '' : ' Either nothing that is retained matches, or a running replica published it.';
    answer(flags, { destination, resent }, () =>
      print(`Resent ${counted(resent, 'message')} to "${destination}".${who}`),
    );
    return EXIT.ok;

    async function resentSoFar(): Promise<number> {
      return (await bus.stats()).process[destination]?.resent ?? 0;
    }
  });
}

/** A time with no zone would mean one thing on a laptop and another on a server. */
function timeIn(text: string): number {
  const [, amount, unit] = /^(\d+) ?(s|m|min|h|d)$/.exec(text) ?? [];
  if (amount) return Date.now() - Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS];
  const time = /^\d{4}-\d\d-\d\d[T ].+(Z|[+-]\d\d:?\d\d)$/.test(text) ? Date.parse(text) : Number.NaN;
  if (!Number.isNaN(time)) return time;
  throw new Failure('--since takes an age, such as 30m or 2h, or a time with its zone, such as 2026-03-01T09:30Z.');
}

function spanIn(text: string): { from: number; to: number } {
  const [, from, to = from] = /^\s*(\d+)(?:-(\d+))?\s*$/.exec(text) ?? [];
  if (Number(from) <= Number(to)) return { from: Number(from), to: Number(to) };
  throw new Failure('--missing takes numbers as "txwire status" prints them, such as 4,7-9.');
}
