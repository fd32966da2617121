import { describeError } from '@txwire/core/adapter';
import { describeFleet, lastLines } from '../support/fleet/describe.ts';
import type { Fleet } from '../support/fleet/fleet.ts';
import { describeDurable, unfinishedDurables } from './nats-cluster.ts';
import type { Site } from './site.ts';

const LAST_EVENTS = 30;

/** The state of stalled fleets and of every server, taken while they still run. */
export async function diagnose(
  fleets: readonly Fleet[],
  sites: readonly Site[],
  events: readonly string[],
): Promise<string> {
  const parts = await Promise.all([...fleets.map(describeFleet), ...sites.map(describeSite)]);
  return [...parts, `The last events:\n${events.slice(-LAST_EVENTS).join('\n')}`].join('\n\n');
}

async function describeSite({ name, servers }: Site): Promise<string> {
  const logs = await Promise.all(
    servers.map(async (server, n) => `${name} server ${n} last printed:\n${lastLines(await server.logs())}`),
  );
  if (name !== 'nats') return logs.join('\n');
  const durables = await unfinishedDurables(servers).then(
    (found) => found.map(describeDurable),
    (error) => [describeError(error)],
  );
  return [...logs, ...durables].join('\n');
}
