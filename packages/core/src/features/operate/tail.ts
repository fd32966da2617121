import * as v from 'valibot';
import type { Context } from '../../environment/context.ts';
import { requirePaths } from '../../environment/destinations.ts';
import { validate } from '../../model/validate.ts';
import { toBytes } from '../../model/wire/body.ts';
import { messageId, NO_SENDER } from '../../model/wire/fragment.ts';
import { storedFrom } from '../../model/wire/headers.ts';
import { hasFlags, isOversized, type ReadFragment, readDelivery } from '../../model/wire/read.ts';
import type { WireMessage } from '../../ports/broker.ts';
import { bodyOrBytes } from './held-view.ts';

export interface TailOptions {
  /** Ends the tail, which otherwise lasts until the bus closes. */
  signal?: AbortSignal;
  /** Default: the destination's `receiveVia`. A message that several paths carry is shown for each. */
  via?: string | readonly string[];
}

export interface TailedMessage {
  readonly path: string;
  /** A plain producer may give none. */
  readonly id: string | undefined;
  readonly sender: string | undefined;
  readonly key: string | undefined;
  readonly type: string | undefined;
  readonly headers: Readonly<Record<string, string>>;
  /** The bytes themselves where they cannot be decoded. */
  readonly body: unknown;
  readonly bytes: Buffer;
  /** Why a subscription would hold it as unreadable. */
  readonly error: string | undefined;
}

const optionsSchema = v.strictObject({
  signal: v.optional(v.instance(AbortSignal)),
  via: v.optional(v.union([v.string(), v.array(v.string())])),
});

export async function tail(
  context: Pick<Context, 'destinations' | 'report' | 'runtime'>,
  name: string,
  listener: (message: TailedMessage) => unknown,
  options: TailOptions,
): Promise<void> {
  const { destinations, runtime, report } = context;
  const { signal, via } = validate(optionsSchema, options, 'tail');
  const destination = destinations.named(name);
  const paths = via === undefined ? destination.receiveVia : destinations.via([via].flat());
  requirePaths(paths, 'tail');

  function fragmentsIn(message: WireMessage): ReadFragment[] {
    if (destination.flags && hasFlags(message) && !isOversized(message)) {
      const fragment = { id: message.id ?? '', count: 1, letters: [{ ...storedFrom(message), plain: true as const }] };
      return [{ fragment, sender: NO_SENDER, content: message.id ? undefined : '' }];
    }
    const reading = readDelivery({ message }, destination.plain, runtime);
    return 'reads' in reading ? reading.reads.filter(({ fragment }) => !fragment.uncommitted) : [];
  }

  function show(path: string, message: WireMessage): void {
    for (const { fragment, sender, content } of fragmentsIn(message)) {
      for (const [index, message] of fragment.letters.entries()) {
        const { key, type, headers = {}, fault } = message;
        const derived = messageId(fragment.id, (fragment.from ?? 1) + index, fragment.count);
        const id = message.id ?? (content === undefined ? derived : undefined);
        const body = { body: bodyOrBytes(message), bytes: toBytes(message) };
        const shown = { path, id, sender: sender || undefined, key, type, headers, ...body, error: fault?.error };
        (async () => listener(shown))().catch(report);
      }
    }
  }

  // When one path fails, the others end too.
  const over = new AbortController();
  const until = AbortSignal.any([over.signal, ...(signal ? [signal] : [])]);
  try {
    await Promise.all(paths.map(({ name: path, link }) => link.tail(name, (message) => show(path, message), until)));
  } finally {
    over.abort();
  }
}
