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
}

export interface Workload {
  readonly seed: string;
  readonly routes: readonly Route[];
}

export interface Charge {
  readonly id: string;
  readonly cents: number;
  /** The handler throws on its first attempt, after it has written. */
  readonly flaky: boolean;
}

export interface PlannedMessage {
  readonly destination: string;
  readonly key: string | undefined;
  readonly body: Charge;
}

export interface Plan {
  readonly keys: readonly string[];
  readonly messages: readonly PlannedMessage[];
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

  const first = pickRoute('route');
  const second = oneIn(8, 'split') ? pickRoute('second route') : first;
  const length = 1 + below(Math.min(first.maxMessages, second.maxMessages), 'length');
  const keys = Array.from({ length: below(3, 'keys') }, (_, n) => `account-${below(KEYS, `key ${n}`)}`);
  const flaky = oneIn(50, 'flaky');
  const cents = below(100_000, 'cents');
  const messages = Array.from({ length }, (_, n) => ({
    destination: (n % 2 ? second : first).destination,
    key: keys[n % 3],
    body: { id: `${id}.${n}`, cents: cents + n, flaky: flaky && n === length - 1 },
  }));
  return { keys, messages, lingers: oneIn(10, 'lingers'), rollsBack: oneIn(10, 'rollback') };
}

export function digestOf({ key, body }: { key: string | undefined; body: Charge }): string {
  return crc32(JSON.stringify([key, body])).toString(36);
}

/** Milliseconds on the system's monotonic clock, which every process on the machine shares. */
export function now(): number {
  return Number(process.hrtime.bigint() / 1000n) / 1000;
}
