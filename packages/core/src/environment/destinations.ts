import type { StandardSchemaV1 } from '@standard-schema/spec';
import { TxwireError } from '../model/errors.ts';
import { LIMITS } from '../model/limits.ts';
import { checkName, isReplyDestination } from '../model/names.ts';
import type { DestinationOptions, Envelope } from '../model/options.ts';
import { lookUpByType } from '../model/patterns.ts';
import type { PlainReading } from '../model/wire/read.ts';
import type { Link } from '../ports/broker.ts';
import { ensure } from '../support/collections.ts';

/** One broker that can carry messages. */
export interface Path {
  readonly name: string;
  readonly system: string;
  readonly link: Link;
  /** When the link last connected, on the monotonic clock. */
  readonly connectedAt: () => number;
}

/** A destination's settings, with the defaults filled in. */
export interface Destination {
  readonly name: string;
  readonly exclusive: boolean;
  readonly flags: boolean;
  /** Whether any type has a schema. */
  readonly validates: boolean;
  schemaFor(type: string | undefined): StandardSchemaV1 | undefined;
  readonly plain: PlainReading;
  readonly envelope: Envelope | undefined;
  readonly sendVia: readonly Path[];
  readonly receiveVia: readonly Path[];
  /** Whether each type is a stream of its own. */
  readonly byType: boolean;
}

export class Destinations {
  readonly paths: readonly Path[];
  readonly #options: ReadonlyMap<string, DestinationOptions | undefined>;
  readonly #replies: DestinationOptions;
  readonly #resolved = new Map<string, Destination>();
  /** The names that users have given, to this process or to any other on its store. */
  readonly #admitted = new Set<string>();

  constructor(
    paths: readonly Path[],
    options: Record<string, DestinationOptions | undefined>,
    replies?: DestinationOptions,
  ) {
    this.#replies = { exclusive: true, ...replies };
    this.paths = paths;
    this.#options = new Map(Object.entries(options));
    for (const name of this.#options.keys()) this.get(name);
    this.admit(this.#options.keys());
  }

  /** The names that were configured or used. */
  get known(): string[] {
    return [...this.#resolved.keys()];
  }

  /** For a name that a user gave. */
  named(name: string): Destination {
    if (this.#admitted.has(name)) return this.get(name);
    checkName(name, 'destination');
    if (this.#admitted.size >= LIMITS.destinations) {
      throw new TxwireError(
        'INVALID_NAME',
        `The destination "${name}" is one too many: a bus remembers and polls each, and takes no new one past 1,000 ` +
          'destinations. Use keys or types for things that come and go, or list this one in the "destinations" option.',
      );
    }
    const destination = this.get(name);
    this.#admitted.add(name);
    return destination;
  }

  /** These count towards the limit, and are never refused. txwire's own destinations are outside it. */
  admit(names: Iterable<string>): void {
    for (const name of names) if (!name.startsWith('txwire.')) this.#admitted.add(name);
  }

  get(name: string): Destination {
    return ensure(this.#resolved, name, () => {
      const options = isReplyDestination(name) ? this.#replies : this.#options.get(name);
      const { exclusive = false, boundaries, schema, schemas, plain = {}, ...via } = options ?? {};
      const ofType = lookUpByType(schemas ?? {});
      const sendVia = this.via(via.sendVia);
      const byType = sendVia.some(({ link }) => link.routesByType(name));
      return {
        name,
        exclusive,
        flags: boundaries === 'flags',
        validates: Boolean(schema ?? schemas),
        schemaFor: (type) => ofType(type) ?? schema,
        plain: { ...plain, envelope: options?.envelope },
        envelope: options?.envelope,
        sendVia,
        receiveVia: this.via(via.receiveVia),
        byType,
      };
    });
  }

  /** The paths of those names, or all of them. */
  via(names: readonly string[] | undefined): readonly Path[] {
    if (!names) return this.paths;
    return [...new Set(names)].map((name) => {
      const path = this.paths.find((candidate) => candidate.name === name);
      if (path) return path;
      const known = this.paths.map((candidate) => candidate.name).join(', ') || 'none';
      throw new TxwireError('INVALID_OPTION', `There is no path "${name}". This bus has: ${known}.`);
    });
  }
}

export function requirePaths(paths: readonly Path[], call: string): void {
  if (paths.length === 0)
    throw new TxwireError('INVALID_OPTION', `${call} needs a broker, and this bus was given none.`);
}

/** A validator's first complaint, if it has one. */
export function complaint(result: StandardSchemaV1.Result<unknown>): string | undefined {
  if (!result.issues) return undefined;
  const path = result.issues[0]?.path?.map((step) => `.${String(typeof step === 'object' ? step.key : step)}`).join('');
  return `body${path ?? ''}: ${result.issues[0]?.message}`;
}
