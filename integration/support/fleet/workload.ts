import { createHash } from 'node:crypto';
import { crc32 } from 'node:zlib';

export interface Route {
  readonly destination: string;
  readonly exclusive?: boolean;
  readonly form: 'subscribe' | 'subscribeTransactions' | 'subscribeBatches';
  /** A transaction sends from one message to this many. */
  readonly maxMessages: number;
  /** The paths that carry it. Default: all. */
  readonly via?: readonly string[];
  /** The paths on which it is read, if those are others. */
  readonly receiveVia?: readonly string[];
  /** The adapter's route for it, on each of its paths. */
  readonly mapping?: object;
  /** A transaction's messages take these types in turn. */
  readonly types?: readonly string[];
  readonly keyless?: boolean;
  /** Default: one subscription, which gets everything. */
  readonly readers?: readonly Reader[];
  /** The name of the `Feature` that sends and reads it. */
  readonly feature?: string;
  /** Further destinations that the feature uses, on the same paths. */
  readonly sides?: readonly string[];
}

/** One subscription to a route. */
export interface Reader {
  readonly group?: string;
  /** The types that must reach it, and no other may. Default: all. */
  readonly gets?: readonly string[];
  /** It subscribes with those as its `types`. */
  readonly namesThem?: boolean;
}

export interface Workload {
  readonly seed: string;
  /** Starts the names of the services and their processes, so that several fleets can share a broker. */
  readonly prefix?: string;
  readonly routes: readonly Route[];
}

export interface Charge {
  readonly id: string;
  readonly cents: number;
  /** The handler throws on its first attempt, after it has written. */
  readonly flaky: boolean;
}

export interface PlannedMessage {
  readonly route: Route;
  readonly key: string | undefined;
  readonly type: string | undefined;
  readonly body: Charge;
}

export interface Plan {
  readonly keys: readonly string[];
  readonly messages: readonly PlannedMessage[];
  /** How many effects the messages must have, over all subscriptions. */
  readonly owed: number;
  /** It stays open for a moment after its last send, so that messages travel ahead of its outcome. */
  readonly lingers: boolean;
  readonly rollsBack: boolean;
}

const KEYS = 24;

/** A number from 0 up to `bound` that depends on the labels alone, so that any process can draw it again. */
export function draw(bound: number, ...labels: (string | number)[]): number {
  return createHash('sha256').update(labels.join(' ')).digest().readUIntBE(0, 6) % bound;
}

/** What the transaction with this id does. The sender carries it out, and the history works it out again. */
export function planOf({ seed, routes }: Workload, id: string): Plan {
  const below = (bound: number, what: string) => draw(bound, seed, id, what);
  const oneIn = (odds: number, what: string) => below(odds, what) === 0;
  const pickRoute = (what: string) => routes[below(routes.length, what)] as Route;

  // Each sender opens with one transaction to each route, which has a message of each type.
  const opening = routes[Number(id.slice(id.lastIndexOf('.') + 1))];
  const first = opening ?? pickRoute('route');
  const second = !opening && oneIn(8, 'split') ? pickRoute('second route') : first;
  const length = opening
    ? (opening.types?.length ?? 1)
    : 1 + below(Math.min(first.maxMessages, second.maxMessages), 'length');
  const keys = Array.from({ length: below(3, 'keys') }, (_, n) => `account-${below(KEYS, `key ${n}`)}`);
  const flaky = oneIn(50, 'flaky');
  const cents = below(100_000, 'cents');
  const messages = Array.from({ length }, (_, n) => {
    const route = n % 2 ? second : first;
    return {
      route,
      key: route.keyless ? undefined : keys[n % 3],
      type: route.types?.[(cents + n) % route.types.length],
      body: { id: `${id}.${n}`, cents: cents + n, flaky: flaky && n === length - 1 },
    };
  });
  const owed = messages.flatMap(({ route, type }) => readersOf(route).filter((reader) => gets(reader, type))).length;
  return { keys, messages, owed, lingers: oneIn(10, 'lingers'), rollsBack: !opening && oneIn(10, 'rollback') };
}

export const transactionOf = (message: string) => message.slice(0, message.lastIndexOf('.'));

export const readersOf = ({ readers = [{}] }: Route): readonly Reader[] => readers;

export const gets = (reader: Reader, type: string | undefined) => reader.gets?.includes(type as string) ?? true;

/** Where a subscription writes its effects. */
export const bookOf = ({ destination }: Route, { group }: Reader = {}) =>
  group ? `${destination}@${group}` : destination;

export function digestOf({ key, body }: { key: string | undefined; body: Charge }): string {
  return crc32(JSON.stringify([key, body])).toString(36);
}

/** Milliseconds on the system's monotonic clock, which every process on the machine shares. */
export function now(): number {
  return Number(process.hrtime.bigint() / 1000n) / 1000;
}
