import { createHash } from 'node:crypto';
import * as v from 'valibot';
import { LIMITS } from './limits.ts';
import { validate } from './validate.ts';

const RESERVED = 'txwire.';
const REPLIES = `${RESERVED}reply.`;

/** The name of a bus, destination, group or path. It has no spaces or round brackets, which `namespaces` relies on. */
export const nameSchema = v.pipe(
  v.string(),
  v.regex(
    /^[\p{L}\p{N}_{][\p{L}\p{N}_.:/{}-]*$/u,
    'must be letters, digits and _ . : / { } -, and start with a letter or digit',
  ),
  v.maxBytes(LIMITS.nameBytes, `must be at most ${LIMITS.nameBytes} bytes`),
  v.check((name) => !name.startsWith(RESERVED), `must not start with "${RESERVED}", which txwire keeps for itself`),
);

export function checkName(name: unknown, what: string): string {
  const shown = typeof name === 'string' ? ` ${JSON.stringify(name.slice(0, LIMITS.nameBytes))}` : '';
  return validate(nameSchema, name, `The ${what}${shown}`, 'INVALID_NAME');
}

/** Text that every store and broker keeps as it is, in an index or a standard property. */
export function labelSchema(maxBytes: number): v.GenericSchema<string> {
  return v.custom<string>(
    (text) => typeof text === 'string' && isLabel(text, maxBytes),
    `must be 1 to ${maxBytes} bytes of text, with no control characters and no space at either end`,
  );
}

function isLabel(text: string, maxBytes: number): boolean {
  if (text.length > maxBytes) return false;
  return (text.length * 3 <= maxBytes || Buffer.byteLength(text) <= maxBytes) && !AWKWARD.test(text);
}

/** Matches text that some broker would trim, refuse or change. */
export const AWKWARD = /^$|^\s|\s$|[\p{Cc}\p{Cs}]/u;

/** Any text as a label: itself where it is one, else its digest. */
export function toLabel(text: string, maxBytes: number): string {
  return isLabel(text, maxBytes) ? text : `sha256:${digest(JSON.stringify(text))}`;
}

export function digest(text: string): string {
  return createHash('sha256').update(text).digest('base64url');
}

/** A number that sorts as text. */
export function padded(number: number): string {
  return String(number).padStart(16, '0');
}

export const controlDestination = (bus: string): string => `${RESERVED}control.${bus}`;
export const replyDestination = (bus: string): string => `${REPLIES}${bus}`;
export const isReplyDestination = (destination: string): boolean => destination.startsWith(REPLIES);

/** Where things are kept in a store. */
export const namespaces = {
  /** Ledger rows, ranges and held rows. */
  subscription: (destination: string, group: string | undefined): string =>
    group ? `${destination} ${group}` : destination,
  /** What triggers passed on to the application's own subscription. */
  passed: (destination: string): string => `${destination} (passed)`,
  unsendable: (sender: string): string => `(unsendable) ${sender}`,
  once: (bus: string): string => `(once) ${bus}`,
  /** On the `sent` and `keys` tables. */
  sent: (sender: string, destination: string): string => `${sender} ${destination}`,
  chunks: (id: string): string => `(chunks) ${id}`,
  dispatch: (sender: string, destination: string, path: string): string => `${sender} ${destination} ${path}`,
  /** On the `state` table. */
  relay: (sender: string): string => `relay ${sender}`,
  announced: (sender: string): string => `announced ${sender}`,
  confirmed: (sender: string): string => `confirmed ${sender}`,
  streams: (subscription: string): string => `streams ${subscription}`,
  lease: (subscription: string): string => `lease ${subscription}`,
  counters: (bus: string): string => `counters ${bus}`,
  flags: (subscription: string): string => `flags ${subscription}`,
  schedules: (bus: string): string => `schedules ${bus}`,
  signalled: (sender: string): string => `signalled ${sender}`,
  rates: 'rates',
  pruning: 'pruning',
  types: 'types',
  progress: (subscription: string): string => `progress ${subscription}`,
  replicas: 'replicas',
  subscriptions: 'subscriptions',
  owners: 'owners',
  senders: 'senders',
  health: 'health',
  /** The destinations that have, or once had, triggers in front of them. */
  fronts: 'fronts',
  /** On the `requests` table, beside `once`. */
  asked: (bus: string): string => `asked ${bus}`,
  expected: (bus: string): string => `expected ${bus}`,
  served: 'served',
  delayed: (bus: string): string => `delayed ${bus}`,
  extensions: 'extensions',
  /** What was done with no call of a handler. */
  passedOver: 'passed over',
} as const;

/** The group whose ledger or held rows a namespace has. */
export function groupOf(namespace: string): string | undefined {
  const [first, group] = namespace.split(' ');
  return first?.startsWith('(') || group?.startsWith('(') ? undefined : group;
}
