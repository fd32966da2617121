// A NATS cluster of three, and what a bare client sees of it.
import { freePort, type Server, startServer, until } from '@txwire/testing';
import { type ConsumerInfo, connect, type JetStreamManager, type NatsConnection, type StreamInfo } from 'nats';

const NODES = 3;

export interface Durable {
  readonly stream: StreamInfo;
  readonly consumer: ConsumerInfo;
}

export async function startCluster(): Promise<Server[]> {
  const ports = await Promise.all(Array.from({ length: NODES }, () => freePort()));
  const routes = ports.map((port) => `"nats://127.0.0.1:${port}"`);
  return Promise.all(
    ports.map((port, index) => {
      // Clients that were told the nodes' own addresses would go round the proxies.
      const cluster = `{ name: chaos, listen: "127.0.0.1:${port}", routes: [${routes}], no_advertise: true }`;
      return startServer('nats', { backend: 'process', config: `server_name: n${index}\ncluster ${cluster}` });
    }),
  );
}

/** Tries again until the work resolves, since the cluster may be electing its leaders. */
export async function withJetStream<T>(
  servers: readonly Server[],
  work: (manager: JetStreamManager, connection: NatsConnection) => Promise<T>,
): Promise<T> {
  async function attempt(): Promise<[T]> {
    const connection = await connect({ servers: servers.map(({ url }) => url) });
    try {
      return [await work(await connection.jetstreamManager({ timeout: 2000 }), connection)];
    } finally {
      await connection.close();
    }
  }
  return (await until(attempt, { timeoutMs: 60_000, intervalMs: 250, what: 'the NATS cluster to answer' }))[0];
}

/** The node that leads the stream of a subject. After a wipe, this waits for txwire to create that again. */
export function streamLeader(servers: readonly Server[], subject: string): Promise<Server> {
  return withJetStream(servers, async ({ streams }) => {
    const { cluster } = await streams.info(await streams.find(subject));
    if (!cluster?.leader) throw new Error(`The stream of ${subject} has no leader`);
    return servers[Number(cluster.leader.slice(1))];
  });
}

/** The durables that count any message as theirs, but for those of control messages, which never stop. */
export function unfinishedDurables(servers: readonly Server[]): Promise<Durable[]> {
  return withJetStream(servers, async ({ streams, consumers }) => {
    const found: Durable[] = [];
    for await (const stream of streams.list()) {
      if (stream.config.subjects?.[0]?.startsWith('txwire.control.')) continue;
      for await (const consumer of consumers.list(stream.config.name)) {
        if (countOf(consumer) > 0) found.push({ stream, consumer });
      }
    }
    return found;
  });
}

export const countOf = ({ num_pending, num_ack_pending }: ConsumerInfo) => num_pending + num_ack_pending;

export function describeDurable({ stream: { state, cluster }, consumer }: Durable): string {
  const { name, num_pending, num_ack_pending, num_waiting, delivered, ack_floor } = consumer;
  return (
    `${name}, led by ${consumer.cluster?.leader}: ${num_pending} pending, ${num_ack_pending} unacknowledged, ` +
    `${num_waiting} pulls open, delivered to ${delivered.stream_seq}, acknowledged to ${ack_floor.stream_seq}. ` +
    `Its stream, led by ${cluster?.leader}, has ${state.messages} from ${state.first_seq} to ${state.last_seq}`
  );
}
