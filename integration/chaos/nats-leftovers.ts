// After its nodes have crashed, a NATS cluster can count messages for a durable that it will never deliver. A bare
// client tells those from messages that txwire has left in the broker.
import type { Bus } from '@txwire/core';
import { type Server, until } from '@txwire/testing';
import type { Member } from '../support/fleet/member.ts';
import { TAKEOVER_MS } from '../support/fleet/service.ts';
import { type Durable, describeDurable, unfinishedDurables, withJetStream } from './nats-cluster.ts';

const DRAIN_MS = 10_000;

export interface Leftovers {
  /** Durables that deliver what they count, so txwire should have taken it. */
  readonly stuck: string[];
  /** Durables that deliver nothing to anybody. */
  readonly phantoms: string[];
}

/** The bus as `settled` should see it, which is without the counts of NATS. `natsLeftovers` judges those. */
export function withoutNatsCounts(bus: Bus): Pick<Bus, 'name' | 'stats' | 'health' | 'held'> {
  async function stats() {
    const all = await bus.stats();
    for (const { paths } of Object.values(all.destinations)) delete paths.nats?.queued;
    return all;
  }
  return { name: bus.name, held: bus.held, health: () => bus.health(), stats };
}

export async function natsLeftovers(servers: readonly Server[], members: readonly Member[]): Promise<Leftovers> {
  const isEmpty = async () => (await unfinishedDurables(servers)).length === 0;
  if (await until(isEmpty, { timeoutMs: DRAIN_MS, intervalMs: 1000 }).catch(() => false))
    return { stuck: [], phantoms: [] };

  // Frozen processes keep no delivery alive, so whatever they have in hand is due again after the ack wait.
  await Promise.all(members.map((member) => member.freeze()));
  try {
    const leftovers: Leftovers = { stuck: [], phantoms: [] };
    const judge = async (durable: Durable) =>
      leftovers[(await delivers(servers, durable)) ? 'stuck' : 'phantoms'].push(describeDurable(durable));
    await Promise.all((await unfinishedDurables(servers)).map(judge));
    return leftovers;
  } finally {
    await Promise.all(members.map((member) => member.thaw()));
  }
}

/** Whether it gives anything to anybody, while a bare client pulls for three ack waits and acknowledges nothing. */
function delivers(
  servers: readonly Server[],
  { consumer: { stream_name, name, delivered } }: Durable,
): Promise<boolean> {
  return withJetStream(servers, async ({ consumers }, connection) => {
    const durable = await connection.jetstream().consumers.get(stream_name, name);
    if (await durable.next({ expires: 3 * TAKEOVER_MS })) return true;
    return (await consumers.info(stream_name, name)).delivered.consumer_seq > delivered.consumer_seq;
  });
}
