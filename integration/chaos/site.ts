import { type Server, startServer, type TcpProxy, tcpProxy } from '@txwire/testing';
import type { DatabaseKind } from '../support/fleet/books.ts';
import { type BrokerKind, type Role, serverKindOf } from '../support/fleet/service.ts';
import { startCluster } from './nats-cluster.ts';
import { startPair } from './standby.ts';

export type SiteName = BrokerKind | DatabaseKind;

/** Replicas with an even and an odd index have a door each, so that a broken network can part some from the rest. */
export const DOORS = ['sender 0', 'sender 1', 'receiver 0', 'receiver 1', 'harness'] as const;
export type Door = (typeof DOORS)[number];

export const doorOf = (role: Role, index: number) => `${role} ${index % 2}` as Door;

/** A broker or a database: private servers on loopback, which clients reach only through proxies. */
export class Site {
  readonly name: SiteName;
  /** Those that serve clients. NATS has three. */
  servers: readonly Server[];
  /** PostgreSQL has one, which is synchronous. */
  standby: Server | undefined;
  readonly #doors = new Map<Door, readonly TcpProxy[]>();

  static async start(name: SiteName): Promise<Site> {
    const site = new Site(name, await startServers(name));
    for (const door of DOORS) site.#doors.set(door, await Promise.all(site.servers.map(({ url }) => tcpProxy(url))));
    return site;
  }

  private constructor(name: SiteName, { servers, standby }: { servers: readonly Server[]; standby?: Server }) {
    this.name = name;
    this.servers = servers;
    this.standby = standby;
  }

  /** Each server's URL through that door, joined by commas. */
  url(door: Door): string {
    return this.proxies([door])
      .map(({ url }) => url)
      .join();
  }

  proxies(doors: readonly Door[] = DOORS): TcpProxy[] {
    return doors.flatMap((door) => this.#doors.get(door));
  }

  async stop(): Promise<void> {
    const closing = this.proxies().map((proxy) => proxy.close());
    await Promise.all([...closing, ...this.servers.map((server) => server.stop()), this.standby?.stop()]);
  }
}

async function startServers(name: SiteName): Promise<{ servers: readonly Server[]; standby?: Server }> {
  if (name === 'postgres') return startPair();
  if (name === 'nats') return { servers: await startCluster() };
  return { servers: [await startServer(name === 'mysql' ? name : serverKindOf(name))] };
}

/** Changes a URL that leads through the harness's door of any of the sites, so that it leads through another. */
export function throughDoor(url: string, door: Door, sites: readonly Site[]): string {
  const portsOf = (through: Door) => sites.flatMap((site) => site.proxies([through]).map(({ port }) => port));
  const [from, to] = [portsOf('harness'), portsOf(door)];
  return url.replace(/:(\d+)/g, (_, port) => `:${to[from.indexOf(Number(port))]}`);
}
