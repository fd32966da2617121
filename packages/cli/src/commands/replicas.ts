import type { Roster } from '@txwire/core';
import { EXIT, type ExitCode } from '../failure.ts';
import { age, answer, print, printTable } from '../output.ts';
import { withBus } from '../session.ts';
import type { Invocation } from '../settings.ts';
import { subscriptionOf } from './held.ts';

/** A sentence for each subscription and trigger that no replica is running. */
export function unattendedIn({ subscriptions, triggers }: Roster): string[] {
  const idle = <T extends { replicas: number }>(all: readonly T[]): T[] => all.filter(({ replicas }) => replicas === 0);
  return [
    ...idle(subscriptions).map(
      (it) =>
        `Nobody is running the subscription to ${subscriptionOf(it)}. Start "${it.name}", or if it is gone for good, call bus.forget.`,
    ),
    ...idle(triggers).map(
      (it) =>
        `Nobody is running the trigger "${it.name}", so messages to ${it.destination} wait. Use "txwire triggers run", or disable it.`,
    ),
  ];
}

export function replicas(invocation: Invocation): Promise<ExitCode> {
  return withBus(invocation, {}, async (bus) => {
    const roster = await bus.replicas();
    const { replicas, subscriptions, triggers } = roster;
    const unattended = unattendedIn(roster);
    answer(invocation, { replicas, subscriptions, triggers }, () => {
      if (replicas.length === 0) print('No replica that subscribes or runs triggers has checked in.');
      else
        printTable(
          ['NAME', 'HOST', 'PID', 'STATE', 'SEEN', 'RUNS'],
          replicas.map((it) => [
            it.name,
            it.host,
            String(it.pid),
            it.alive ? { text: 'alive', style: 'green' } : { text: 'silent', style: 'red' },
            `${age(it.seenAt)} ago`,
            [...it.subscriptions.map(subscriptionOf), ...it.triggers.map((each) => `triggers of ${each}`)].join(', ') ||
              undefined,
          ]),
        );
      for (const sentence of unattended) print(sentence, 'red');
    });
    return unattended.length > 0 ? EXIT.attention : EXIT.ok;
  });
}
