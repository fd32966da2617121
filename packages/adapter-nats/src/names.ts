import { createHash } from 'node:crypto';
import { TxwireError } from '@txwire/core/adapter';
import { type NatsRoute, SUBJECT } from './options.ts';

/** A subject has to fit the server's protocol line of 4,096 bytes, or the connection is closed. */
const MAX_SUBJECT_LENGTH = 1024;
const MAX_READABLE_LENGTH = 80;

/** The name of the stream that txwire creates for a destination, and of the destination's own durable. */
export function ownName(destination: string): string {
  return `txwire_${safe(destination)}`;
}

/** JetStream names exclude dots and slashes. A digest keeps apart the names that would otherwise become equal. */
function safe(name: string): string {
  const readable = name.replace(/[^\w-]/g, '_').slice(0, MAX_READABLE_LENGTH);
  return readable === name ? name : `${readable}~${createHash('sha256').update(name).digest('hex').slice(0, 16)}`;
}

/** The subjects and durables that one destination stands for. */
export class Address {
  readonly destination: string;
  readonly route: NatsRoute | undefined;

  constructor(destination: string, route: NatsRoute | undefined) {
    this.destination = destination;
    this.route = route;
  }

  /** Matches every subject that the destination publishes to. */
  get filter(): string {
    if (!this.route?.subjectFromType) return this.subject(undefined);
    return `${this.typePrefix}>`;
  }

  subject(type: string | undefined): string {
    const { destination, route } = this;
    if (!route?.subjectFromType) {
      const subject = route?.subject ?? destination;
      if (isSubject(subject)) return subject;
      throw new TxwireError(
        'INVALID_NAME',
        `"${subject}" is not a NATS subject: it needs text on both sides of each dot`,
      );
    }
    if (type && isSubject(this.typePrefix + type)) return this.typePrefix + type;
    const problem = type ? 'has a wildcard, a space or a stray dot, or is reserved or too long' : 'is missing';
    throw new TxwireError('INVALID_MESSAGE', `"${destination}" takes its subject from "type", which ${problem}`);
  }

  /** The type that a subject stands for, on a route that takes one from the other. */
  type(subject: string): string | undefined {
    return subject.startsWith(this.typePrefix) ? subject.slice(this.typePrefix.length) : undefined;
  }

  durable(group: string | undefined): string {
    const { destination, route } = this;
    if (!route) return group === undefined ? ownName(destination) : `${ownName(destination)}@${safe(group)}`;
    const durable = group === undefined ? route.durable : new Map(Object.entries(route.groups ?? {})).get(group);
    if (durable) return durable;
    const missing = group === undefined ? '"durable"' : `durable in "groups" for the group "${group}"`;
    throw new TxwireError('UNSUPPORTED', `The route of "${destination}" names no ${missing}, and routes create none`);
  }

  /** Whether txwire reads this destination through the durable. */
  owns(durable: string): boolean {
    if (!this.route) return durable.split('@')[0] === ownName(this.destination);
    return durable === this.route.durable || Object.values(this.route.groups ?? {}).includes(durable);
  }

  /** What comes before the type in a subject. */
  get typePrefix(): string {
    return this.route?.subject ? `${this.route.subject}.` : '';
  }
}

function isSubject(text: string): boolean {
  return text.length <= MAX_SUBJECT_LENGTH && SUBJECT.test(text);
}

/** Whether some subject matches both filters. */
export function overlaps(left: string, right: string): boolean {
  const [a, b] = [left.split('.'), right.split('.')];
  for (const [index, token] of a.entries()) {
    const other = b[index];
    if (other === undefined) return false;
    if (token === '>' || other === '>') return true;
    if (token !== other && token !== '*' && other !== '*') return false;
  }
  return a.length === b.length;
}
