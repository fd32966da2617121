import { type InstanceStatus, type InstanceView, inspectSagas } from '@txwire/sagas';
import { bodySummary } from '../bodies.ts';
import { EXIT, type ExitCode, Failure } from '../failure.ts';
import { age, answer, noteNextPage, print, printFacts, printTable, time } from '../output.ts';
import { withBus } from '../session.ts';
import type { Invocation } from '../settings.ts';

type Listing = Invocation & { status?: InstanceStatus; waiting?: boolean; limit: number; after?: string };

const waitsOf = ({ timeouts, requests, early }: InstanceView): string[] => [
  ...timeouts.map(({ name, dueAt }) => `timeout "${name}" at ${time(dueAt)}`),
  ...requests.map(({ name, destination, id }) => `request "${name}" to ${destination} (${id})`),
  ...(early.length > 0 ? [`its start, with ${early.map(({ id, type }) => type ?? id).join(', ')}`] : []),
];

export function list(invocation: Listing, saga: string | undefined): Promise<ExitCode> {
  const { status, waiting, limit } = invocation;
  const [, at, id] = /^(\d+),(.+)$/s.exec(invocation.after ?? '') ?? [];
  if (invocation.after && !id) throw new Failure('--after must be as the page before gave it: TIME,ID.');
  return withBus(invocation, { name: true }, async (bus) => {
    const inspector = inspectSagas(bus);
    if (saga === undefined) {
      const sagas = await inspector.sagas();
      answer(invocation, sagas, () => {
        if (sagas.length === 0) return print(`"${bus.name}" has run no saga on this store.`);
        printTable(
          ['SAGA', 'DESTINATION', 'INBOX', 'VERSION'],
          sagas.map((it) => [it.name, it.destination, it.inbox, it.version]),
        );
      });
      return EXIT.ok;
    }
    const after = id === undefined ? undefined : { id, updatedAt: Number(at) };
    const instances = await inspector.list(saga, { status, waitedMs: waiting ? 0 : undefined, limit, after });
    answer(invocation, instances, () => {
      if (instances.length === 0) return print('No more instances match.');
      printTable(
        ['ID', 'STATUS', 'IDLE', 'WAITS FOR', 'STATE'],
        instances.map((it) => [it.id, it.status, age(it.updatedAt), waitsOf(it)[0], bodySummary(it.state)]),
      );
    });
    const last = instances[limit - 1];
    if (last) noteNextPage(`--after ${last.updatedAt},${last.id}`);
    return EXIT.ok;
  });
}

export function show(invocation: Invocation, saga: string, id: string): Promise<ExitCode> {
  return withBus(invocation, { name: true }, async (bus) => {
    const instance = await inspectSagas(bus).get(saga, id);
    if (!instance) throw new Failure(`Saga "${saga}" has no instance "${id}".`, EXIT.notFound);
    answer(invocation, instance, ({ status, version, createdAt, updatedAt, failure, state }) => {
      printFacts({
        id,
        status,
        version: version?.toString(),
        created: time(createdAt),
        'last step': time(updatedAt),
        failure: failure && `${failure.kind} "${failure.name}" at ${time(failure.at)}: ${failure.error}`,
      });
      for (const wait of waitsOf(instance)) print(`It waits for ${wait}.`);
      if (state !== undefined) for (const line of ['', ...JSON.stringify(state, null, 2).split('\n')]) print(line);
    });
    return EXIT.ok;
  });
}
