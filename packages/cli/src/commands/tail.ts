import { bodyText, forJson } from '../bodies.ts';
import { EXIT, type ExitCode } from '../failure.ts';
import { answer, note, print } from '../output.ts';
import { withBus } from '../session.ts';
import type { Invocation } from '../settings.ts';

export function tail(
  invocation: Invocation & { via?: string[]; count?: number },
  destination: string,
): Promise<ExitCode> {
  const { via, stop, count = Number.POSITIVE_INFINITY } = invocation;
  return withBus(invocation, { brokers: 'reachable', via, lasting: true, scratch: true }, async (bus, paths) => {
    const enough = new AbortController();
    const signal = AbortSignal.any([stop, enough.signal]);
    let shown = 0;
    note(`Showing new messages for "${destination}". Consumers still get every one. Ctrl-C ends this.`);
    await bus.tail(
      destination,
      (message) => {
        if (signal.aborted) return;
        const { path, id, sender, key, type, error } = message;
        const facts = Object.entries({ path: paths.length > 1 ? path : undefined, id, sender, key, type, error });
        const said = facts.flatMap(([name, value]) => (value === undefined ? [] : `${name}=${value}`));
        answer(invocation, forJson(message), () =>
          print([new Date().toISOString(), ...said, bodyText(message)].join(' ')),
        );
        if (++shown >= count) enough.abort();
      },
      { signal, via },
    );
    return EXIT.ok;
  });
}
