import { freePort, type Server, type ServerKind, startServer, type TcpProxy, tcpProxy, until } from '@txwire/testing';
import { connect } from 'nats';
import type { DatabaseKind } from '../support/fleet/books.ts';
import { type BrokerKind, serverKindOf } from '../support/fleet/service.ts';

/** A broker or the database: its nodes, and a proxy in front of each. */
export interface Site {
  readonly name: BrokerKind | DatabaseKind;
  readonly servers: readonly Server[];
  readonly proxies: readonly TcpProxy[];
  readonly url: string;
}

const CLUSTER_NODES = 3;

/** Private servers on loopback. NATS is a cluster of three. They all end with this process at the latest. */
export async function startSite(name: Site['name']): Promise<Site> {
  const kind: ServerKind = name === 'postgres' || name === 'mysql' ? name : serverKindOf(name);
  const servers = kind === 'nats' ? await startCluster() : [await startServer(kind)];
  const proxies = await Promise.all(servers.map(({ url }) => tcpProxy(url)));
  return { name, servers, proxies, url: servers.map(({ url }) => url).join(',') };
}

/** The same URL, or list of them, with each server's port changed to its proxy's. */
export function throughProxies(url: string, sites: readonly Site[]): string {
  const ports = new Map(
    sites.flatMap(({ servers, proxies }) => servers.map(({ port }, n) => [port, proxies[n]?.port])),
  );
  return url.replace(/:(\d+)/g, (_, port) => `:${ports.get(Number(port))}`);
}

export async function stopSite({ servers, proxies }: Site): Promise<void> {
  await Promise.all([...proxies.map((proxy) => proxy.close()), ...servers.map((server) => server.stop())]);
}

async function startCluster(): Promise<Server[]> {
  const ports = await Promise.all(Array.from({ length: CLUSTER_NODES }, () => freePort()));
  const routes = ports.map((port) => `"nats://127.0.0.1:${port}"`);
  return Promise.all(
    ports.map((port, index) => {
      // Clients that were told the nodes' own addresses would go round the proxies.
      const cluster = `{ name: chaos, listen: "127.0.0.1:${port}", routes: [${routes}], no_advertise: true }`;
      return startServer('nats', { backend: 'process', config: `server_name: n${index}\ncluster ${cluster}` });
    }),
  );
}

/** The node that leads the stream behind a destination. Waits for an election to end. */
export async function streamLeader({ servers }: Site, destination: string): Promise<Server> {
  async function ask(): Promise<Server | undefined> {
    const connection = await connect({ servers: servers.map(({ url }) => url) });
    try {
      const { streams } = await connection.jetstreamManager({ timeout: 1000 });
      const { cluster } = await streams.info(await streams.find(destination));
      return cluster?.leader ? servers[Number(cluster.leader.slice(1))] : undefined;
    } finally {
      await connection.close();
    }
  }
  return until(ask, { timeoutMs: 60_000, intervalMs: 250, what: `a leader for the stream of ${destination}` });
}
