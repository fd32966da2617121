// Every kind of fault. txwire promises to survive each with no operator.
import type { RabbitServer } from '@txwire/testing';
import type { Member } from '../support/fleet/member.ts';
import type { Route } from '../support/fleet/workload.ts';
import { purge, wipe } from './brokers.ts';
import { streamLeader } from './nats-cluster.ts';
import { DOORS, type Door, type Site } from './site.ts';
import { failOver, replaceStandby } from './standby.ts';

export interface Fault {
  readonly kind: string;
  /** One fault at a time has each target. */
  readonly target: Site | Member;
  /** It destroys messages that a broker has confirmed. */
  readonly destroys?: boolean;
  /** It waits in the queue while this is false. */
  ready?(): boolean;
  begin(): unknown;
  end(): unknown;
}

export type Pick = <T>(choices: readonly T[]) => T;
/** A kind of fault, whose particulars are drawn each time that it is dealt. */
export type Card = (pick: Pick) => Fault;

const SERVICES = DOORS.filter((door) => door !== 'harness');
const RECEIVERS = DOORS.filter((door) => door.startsWith('receiver'));
/** Whose network breaks. */
const PARTITIONS = [
  SERVICES,
  ['sender 0', 'receiver 0'],
  ['sender 1', 'receiver 1'],
  ['sender 0', 'receiver 1'],
] as const;

const cut = (site: Site, doors: readonly Door[]) => site.proxies(doors).map((proxy) => proxy.cut());
const restore = (site: Site) => site.proxies().map((proxy) => proxy.restore());

export function killCard(role: string, members: readonly Member[]): Card {
  return (pick) => {
    const target = pick(members);
    return { kind: `${role} SIGKILL`, target, begin: () => target.kill(), end: () => target.start() };
  };
}

export function freezeCard(role: string, members: readonly Member[]): Card {
  return (pick) => {
    const target = pick(members);
    return { kind: `${role} SIGSTOP`, target, begin: () => target.freeze(), end: () => target.thaw() };
  };
}

export function siteCards(site: Site, routes: readonly Route[]): Card[] {
  const cards = [...serverCards(site), ...networkCards(site)];
  if (site.name === 'postgres')
    return [
      ...cards,
      () =>
        on(
          site,
          'failover',
          () => failOver(site),
          () => replaceStandby(site),
        ),
    ];
  if (site.name === 'mysql') return cards;
  if (site.name === 'rabbitmq') cards.push(() => memoryAlarm(site));
  const subjects = routes.filter(({ via }) => via?.includes('nats') ?? true).map(subjectOf);
  if (site.name === 'nats' && subjects.length > 0) cards.push((pick) => leaderLoss(site, pick(subjects)));
  return [...cards, ...lossCards(site, routes)];
}

function on(site: Site, what: string, begin: Fault['begin'], end: Fault['end']): Fault {
  return { kind: `${site.name} ${what}`, target: site, begin, end };
}

function serverCards(site: Site): Card[] {
  const card =
    (what: string, begin: 'kill' | 'freeze', end: 'restart' | 'thaw'): Card =>
    (pick) => {
      // By index, since a failover changes the server.
      const index = pick([...site.servers.keys()]);
      return on(
        site,
        what,
        () => site.servers[index][begin](),
        () => site.servers[index][end](),
      );
    };
  return [card('killed', 'kill', 'restart'), card('SIGSTOP', 'freeze', 'thaw')];
}

function networkCards(site: Site): Card[] {
  return [
    (pick) => {
      const doors = pick(PARTITIONS);
      return on(
        site,
        'connections cut',
        () => cut(site, doors),
        () => restore(site),
      );
    },
    (pick) => {
      const [doors, direction] = [pick(PARTITIONS), pick(['requests', 'replies', undefined] as const)];
      // What was kept back either arrives late or never.
      const end = pick([() => restore(site), () => [cut(site, doors), restore(site)]]);
      return on(site, 'connections half-open', () => site.proxies(doors).map((proxy) => proxy.stall(direction)), end);
    },
  ];
}

/** The receivers are cut off first, so that the broker has messages to lose. One purge in three happens as they read. */
function lossCards(site: Site, routes: readonly Route[]): Card[] {
  const loss = (what: string, doors: readonly Door[], destroy: () => Promise<unknown>) => ({
    ...on(
      site,
      what,
      () => cut(site, doors),
      () => destroy().then(() => restore(site)),
    ),
    destroys: true,
  });
  return [
    () => loss('wiped', RECEIVERS, () => wipe(site, routes)),
    (pick) => loss('purged', pick([RECEIVERS, RECEIVERS, []]), () => purge(site)),
  ];
}

function memoryAlarm(site: Site): Fault {
  const limit = (share: string) => () => (site.servers[0] as RabbitServer).ctl(['set_vm_memory_high_watermark', share]);
  return on(site, 'memory alarm', limit('0.000001'), limit('0.4'));
}

const subjectOf = ({ destination, mapping }: Route) => (mapping ? `${destination}.>` : destination);

function leaderLoss(site: Site, subject: string): Fault {
  let leader: Site['servers'][number];
  async function begin(): Promise<void> {
    leader = await streamLeader(site.servers, subject);
    await leader.kill();
  }
  return on(site, 'stream leader killed', begin, () => leader.restart());
}
