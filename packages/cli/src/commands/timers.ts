import { bodyJson, bodySummary } from '../bodies.ts';
import { EXIT, type ExitCode, Failure } from '../failure.ts';
import { answer, noteNextPage, print, printTable, time } from '../output.ts';
import { withBus } from '../session.ts';
import type { Invocation } from '../settings.ts';

type Paged = Invocation & { limit: number; after?: string };

export function delayed(invocation: Paged & { destination?: string }): Promise<ExitCode> {
  const { destination, limit } = invocation;
  // A destination's name has no comma, though an id may.
  const [, of, id] = /^([^,]+),(.+)$/s.exec(invocation.after ?? '') ?? [];
  const after = of && id ? { destination: of, id } : undefined;
  if (invocation.after && !after) throw new Failure('--after must be DESTINATION,ID.');
  return withBus(invocation, { name: true }, async (bus) => {
    const messages = await bus.delayed.list({ destination, limit, after });
    answer(invocation, messages.map(bodyJson), () => {
      if (messages.length === 0) return print('No more messages are delayed.');
      printTable(
        ['ID', 'DESTINATION', 'DUE', 'KEY', 'TYPE', 'BODY'],
        messages.map((it) => [it.id, it.destination, time(it.dueAt), it.key, it.type, bodySummary(it.body)]),
      );
    });
    const last = messages.at(-1);
    if (last && (await bus.delayed.list({ destination, limit: 1, after: last })).length > 0)
      noteNextPage(`--after ${last.destination},${last.id}`);
    return EXIT.ok;
  });
}

export function schedules(invocation: Paged): Promise<ExitCode> {
  const { limit, after } = invocation;
  return withBus(invocation, { name: true }, async (bus) => {
    const all = await bus.schedules.list({ limit, after });
    answer(invocation, all.map(bodyJson), () => {
      if (all.length === 0) return print('There are no more schedules.');
      printTable(
        ['NAME', 'CRON', 'ZONE', 'NEXT', 'DESTINATION', 'TYPE', 'BODY'],
        all.map((it) => [
          it.name,
          it.cron,
          it.timeZone,
          time(it.nextAt),
          it.destination,
          it.type,
          bodySummary(it.body),
        ]),
      );
    });
    const last = all.at(-1)?.name;
    if (last && (await bus.schedules.list({ limit: 1, after: last })).length > 0) noteNextPage(`--after ${last}`);
    return EXIT.ok;
  });
}
