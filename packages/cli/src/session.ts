import { once } from 'node:events';
import { type Broker, type Bus, type Logger, type Store, txwire } from '@txwire/core';
import { EXIT, Failure, sentence } from './failure.ts';
import { note } from './output.ts';
import { brokerAt, scratchStore, storeAt } from './servers.ts';
import { type Invocation, readSettings, type Settings } from './settings.ts';

export interface Needs {
  /** The command concerns what one service has sent, so it must know which. */
  readonly name?: boolean;
  /** By default, none is connected. `reachable` ones must answer before the work starts. */
  readonly brokers?: 'reachable' | 'required' | 'optional';
  /** The only paths that must be reachable. */
  readonly via?: readonly string[] | undefined;
  /** It publishes from the outbox, as one of the service's replicas. */
  readonly relay?: boolean;
  /** It may be the store's first user, and then sets it up. */
  readonly create?: boolean;
  /** It watches `stop` itself, and logs background failures. Any other command has its bus closed under it. */
  readonly lasting?: boolean;
  /** It has no use for the store in the settings. */
  readonly scratch?: boolean;
}

const REACH_LOOKS = 3;
const OWN_NAME = 'txwire-cli';

/** Says nothing until it is told to: a failure to start is reported once, as the command's own error. */
export class BackgroundLog implements Logger {
  speaking = false;
  readonly warn = (_: object, message: string): void => {
    if (this.speaking) note(`txwire: ${message}`);
  };
  readonly error = this.warn;
}

export function requireStore({ store }: Settings, create: boolean): Promise<Store> {
  if (store) return storeAt(store, create);
  throw new Failure('No store is set. Pass --store URL, set TXWIRE_STORE, or put "store" in txwire.yaml.');
}

async function brokersOf({ brokers }: Settings, needs: Needs): Promise<Record<string, Broker>> {
  const entries = needs.brokers ? Object.entries(brokers) : [];
  if (entries.length === 0 && needs.brokers && needs.brokers !== 'optional')
    throw new Failure('No broker is set. Pass --broker URL, set TXWIRE_BROKER, or put "broker" in txwire.yaml.');
  return Object.fromEntries(await Promise.all(entries.map(async ([path, at]) => [path, await brokerAt(at)])));
}

/** Opens a bus for one command, and closes it after. */
export async function withBus<T>(
  invocation: Invocation,
  needs: Needs,
  work: (bus: Bus, reached: string[]) => Promise<T>,
): Promise<T> {
  const { stop } = invocation;
  const settings = await readSettings(invocation);
  const { name, destinations, retention, timing } = settings;
  const [store, brokers] = await Promise.all([
    needs.scratch ? scratchStore() : requireStore(settings, needs.create ?? false),
    brokersOf(settings, needs),
  ]);
  if (needs.name && name === undefined)
    throw new Failure('No name is set. Pass the name that the service gives its bus as --name, or set TXWIRE_NAME.');
  const logger = new BackgroundLog();
  const options = {
    name: name ?? OWN_NAME,
    store,
    brokers,
    destinations: Object.keys(brokers).length > 0 ? destinations : undefined,
    retention,
    timing,
    logger,
  };
  if (needs.relay) await requireRoutes(await txwire({ ...options, relay: false }));
  const bus = await txwire({ ...options, relay: needs.relay ?? false });
  try {
    const reached = needs.brokers === 'reachable' ? await requireReachable(bus, needs.via) : [];
    if (needs.name && !needs.relay && !needs.create) await warnOfUnknownName(bus);
    stop.throwIfAborted();
    logger.speaking = needs.lasting ?? false;
    if (needs.lasting) return await work(bus, reached);
    return await Promise.race([work(bus, reached), stopped(stop).then(() => Promise.reject(stop.reason))]);
  } finally {
    await bus.close(logger.speaking ? {} : { timeoutMs: 0 });
  }
}

/** A relay starts on the whole outbox at once, so this asks a bus that has none, and closes it. */
async function requireRoutes(bus: Bus): Promise<void> {
  const { missingRoutes } = await bus.replicas().finally(() => bus.close({ timeoutMs: 0 }));
  if (missingRoutes.length === 0) return;
  const routes = missingRoutes.map(({ destination, path }) => `"${destination}" on broker "${path}"`).join(', ');
  throw new Failure(
    `"${bus.name}" has a route for ${routes}, and this command does not, so it would publish that service's messages to the wrong place. ` +
      "Put the service's routes in txwire.yaml, use a --name of your own, or pass --no-relay to send or resend.",
  );
}

/** A mistyped name would otherwise look like a service with nothing to do. */
async function warnOfUnknownName(bus: Bus): Promise<void> {
  const { nameKnown, names } = await bus.replicas();
  const others = names.length > 0 ? ` It knows ${names.map((name) => `"${name}"`).join(', ')}.` : '';
  if (!nameKnown) note(`txwire: This store has no trace of the name "${bus.name}". Check --name and --store.${others}`);
}

export async function stopped(stop: AbortSignal): Promise<void> {
  if (!stop.aborted) await once(stop, 'abort');
}

/** A bus waits for its brokers for ever. A person at a terminal wants to be told. Resolves to the paths' names. */
export async function requireReachable(bus: Pick<Bus, 'health'>, via?: readonly string[]): Promise<string[]> {
  const look = async () => Object.entries((await bus.health()).paths).filter(([path]) => via?.includes(path) ?? true);
  let paths = await look();
  // A first connection can take longer than one health check waits. A refusal comes at once each time.
  for (let looks = 1; looks < REACH_LOOKS && paths.some(([, { ok }]) => !ok); looks++) paths = await look();
  const down = paths.find(([, { ok }]) => !ok);
  if (!down) return paths.map(([path]) => path);
  const [path, { error = '' }] = down;
  const message = `Cannot reach broker "${path}": ${sentence(error)} Check its URL, and that its server is running.`;
  throw new Failure(message, EXIT.unreachable);
}
