import type { RabbitServer } from '@txwire/testing';
import type { Fleet } from '../support/fleet/fleet.ts';
import type { Member } from '../support/fleet/member.ts';
import { TIMEOUT_MS } from '../support/fleet/service.ts';
import { draw } from '../support/fleet/workload.ts';
import { type Site, streamLeader } from './ground.ts';

type Heal = () => unknown;

export interface Fault {
  readonly kind: string;
  /** One fault at a time has each target. */
  readonly target: Site | Member;
  inject(): Promise<Heal>;
}

export interface ScheduledFault extends Fault {
  /** The wait between new work and the fault. */
  readonly delayMs: number;
  readonly durationMs: number;
}

type Pick = <T>(choices: readonly T[]) => T;
type Card = (pick: Pick) => Fault;

/** The seed's faults, dealt from a deck that is shuffled each time it runs out, so that every kind gets its turn. */
export function scheduleFaults(seed: string, count: number, sites: readonly Site[], fleet: Fleet): ScheduledFault[] {
  const processCards = [...memberCards('sender', fleet.senders), ...memberCards('receiver', fleet.receivers)];
  const deck = [...sites.flatMap(siteCards), ...processCards, ...processCards];
  let draws = 0;
  const below = (bound: number) => draw(bound, seed, 'faults', draws++);
  const pick: Pick = (choices) => choices[below(choices.length)] as (typeof choices)[number];

  const left: Card[] = [];
  return Array.from({ length: count }, () => {
    if (left.length === 0) left.push(...deck);
    const [card] = left.splice(below(left.length), 1) as [Card];
    // One in four outlasts every timeout and lease.
    const durationMs = 200 + below(1000) + (below(4) === 0 ? TIMEOUT_MS : 0);
    return { ...card(pick), delayMs: below(250), durationMs };
  });
}

function fault(kind: string, target: Fault['target'], begin: () => unknown, heal: Heal): Fault {
  async function inject(): Promise<Heal> {
    await begin();
    return heal;
  }
  return { kind, target, inject };
}

function memberCards(role: string, members: readonly Member[]): Card[] {
  return [
    (pick) => {
      // The first replica is never killed, so that a leak has the whole run in which to show.
      const member = pick(members.slice(1));
      return fault(
        `${role} SIGKILL`,
        member,
        () => member.kill(),
        () => member.start(),
      );
    },
    (pick) => {
      const member = pick(members);
      return fault(
        `${role} SIGSTOP`,
        member,
        () => member.freeze(),
        () => member.thaw(),
      );
    },
  ];
}

function siteCards(site: Site): Card[] {
  const { name, servers, proxies } = site;
  const restore = () => proxies.map((proxy) => proxy.restore());
  const cut = () => proxies.map((proxy) => proxy.cut());
  const cards: Card[] = [
    (pick) => {
      const server = pick(servers);
      return fault(`${name} killed`, site, server.kill, () => server.restart());
    },
    (pick) => {
      const server = pick(servers);
      return fault(`${name} SIGSTOP`, site, server.freeze, server.thaw);
    },
    () => fault(`${name} connections cut`, site, cut, restore),
    (pick) => {
      const direction = pick(['requests', 'replies', undefined] as const);
      // What was kept back either arrives late or never.
      const heal = pick([restore, () => [cut(), restore()]]);
      return fault(`${name} connections half-open`, site, () => proxies.map((proxy) => proxy.stall(direction)), heal);
    },
  ];
  if (name === 'rabbitmq') cards.push(() => memoryAlarm(site));
  if (name === 'nats') cards.push((pick) => leaderLoss(site, pick(['nats-plain', 'nats-exclusive'])));
  return cards;
}

function memoryAlarm(site: Site): Fault {
  const limit = (share: string) => () => (site.servers[0] as RabbitServer).ctl(['set_vm_memory_high_watermark', share]);
  return fault('rabbitmq memory alarm', site, limit('0.000001'), limit('0.4'));
}

function leaderLoss(site: Site, destination: string): Fault {
  async function inject(): Promise<Heal> {
    const leader = await streamLeader(site, destination);
    await leader.kill();
    return () => leader.restart();
  }
  return { kind: 'nats stream leader killed', target: site, inject };
}
