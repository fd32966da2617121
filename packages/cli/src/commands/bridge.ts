import { bridge as startBridge } from '@txwire/core';
import { EXIT, type ExitCode, Failure } from '../failure.ts';
import { answer, counted, note, print } from '../output.ts';
import { brokerAt, type Endpoint, isSameBroker } from '../servers.ts';
import { BackgroundLog, requireReachable, requireStore, stopped } from '../session.ts';
import { type Invocation, readSettings } from '../settings.ts';

interface BridgeFlags extends Invocation {
  readonly from: string;
  readonly to: string;
  readonly toDestination?: string;
  readonly group?: string;
  readonly exclusive?: boolean;
  readonly ttlMs?: number;
}

export async function bridge(flags: BridgeFlags, destination: string): Promise<ExitCode> {
  const { toDestination = destination, group, exclusive, ttlMs } = flags;
  const settings = await readSettings(flags);
  const { brokers, retention, timing } = settings;
  const endpointOf = (given: string): Endpoint =>
    Object.hasOwn(brokers, given) ? (brokers[given] as Endpoint) : { url: given, options: {} };
  const [from, to] = [endpointOf(flags.from), endpointOf(flags.to)];
  if (isSameBroker(from, to) && queueOf(from, destination) === queueOf(to, toDestination))
    throw new Failure('--from and --to are the same queue, which would loop. Change --to, or add --to-destination.');

  const logger = new BackgroundLog();
  const running = await startBridge({
    from: {
      broker: await brokerAt(from),
      destination,
      group,
      boundaries: settings.destinations?.[destination]?.boundaries,
      plain: settings.destinations?.[destination]?.plain,
    },
    to: { broker: await brokerAt(to), destination: toDestination, exclusive },
    store: await requireStore(settings, true),
    // Only the flag: under the name that the settings give a service, this would publish that service's outbox.
    name: flags.name,
    ttlMs,
    retention,
    timing,
    logger,
  });
  try {
    await requireReachable(running);
    logger.speaking = true;
    note(`Bridging "${destination}" to "${toDestination}", under the name "${running.name}". Ctrl-C ends this.`);
    await stopped(flags.stop);
    const moved = (await running.stats()).process[destination]?.handled ?? 0;
    answer(flags, { moved }, () => print(`Moved ${counted(moved, 'message')}.`));
    return EXIT.ok;
  } finally {
    await running.close(logger.speaking ? {} : { timeoutMs: 0 });
  }
}

/** What a route calls the queue, or else the destination's own name. */
function queueOf({ options }: Endpoint, destination: string): unknown {
  const { queue, stream, subject } = Object(Object(options.routes)[destination]);
  return queue ?? subject ?? stream ?? destination;
}
