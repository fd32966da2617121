import type { Roster } from '@txwire/core';
import { confirm } from '../confirm.ts';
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
        `Nobody is running the subscription to ${subscriptionOf(it)}. Start "${it.name}", or if it is gone for good, use "txwire forget".`,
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

export function forget(
  invocation: Invocation & { group?: string; yes?: boolean },
  destination: string,
): Promise<ExitCode> {
  const { group } = invocation;
  const subscription = subscriptionOf({ destination, group });
  return withBus(invocation, { name: true }, async (bus) => {
    await confirm(invocation, `forget the subscription to ${subscription}, and stop keeping messages for it,`);
    await bus.forget({ destination, group });
    answer(invocation, { forgotten: { destination, group } }, () =>
      print(`Forgot the subscription to ${subscription}.`),
    );
    return EXIT.ok;
  });
}
