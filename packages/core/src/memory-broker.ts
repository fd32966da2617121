import * as v from 'valibot';
import { MemoryQueue } from './memory-queue.ts';
import { TxwireError } from './model/errors.ts';
import { validate } from './model/validate.ts';
import type { Broker, Consumer, Link, LinkContext, Outgoing, PublishResult, WireMessage } from './ports/broker.ts';
import { type Runtime, systemRuntime } from './ports/runtime.ts';

export interface MemoryBrokerOptions {
  /** The largest message, counting its body, id, types and headers. Default 16 MiB. */
  readonly maxMessageBytes?: number;
  /** Deliveries are scheduled on this, so a virtual clock makes them repeatable. */
  readonly runtime?: Runtime;
}

export interface MemoryBroker extends Broker {
  /** Loses every message, as a server does that restarts with an empty disk. Running consumers carry on. */
  wipe(): void;
}

const optionsSchema = v.strictObject({
  maxMessageBytes: v.optional(v.pipe(v.number(), v.integer(), v.minValue(1)), 16 * 1024 * 1024),
  runtime: v.optional(v.custom<Runtime>((input) => typeof (input as Runtime | null)?.after === 'function')),
});

type Tail = (message: WireMessage) => void;

interface Destination {
  /** The destination's own queue. It keeps messages whether or not anyone consumes. */
  readonly own: MemoryQueue;
  readonly groups: Map<string, MemoryQueue>;
  readonly tails: Set<Tail>;
}

/**
 * A broker inside this process, for tests and first steps. Buses that are given the same value reach each other.
 * A new group starts with what the destination's own queue still keeps. Nothing survives the process.
 */
export function memoryBroker(options: MemoryBrokerOptions = {}): MemoryBroker {
  const { maxMessageBytes, runtime = systemRuntime } = validate(optionsSchema, options, 'memoryBroker()');
  const destinations = new Map<string, Destination>();
  const contexts = new Set<{ readonly context: LinkContext }>();
  // A store can outlive this broker, and must not take the next one's messages for repeats.
  const incarnation = runtime.uuid();
  let published = 0;

  function destinationOf(name: string): Destination {
    const destination = destinations.get(name) ?? {
      own: new MemoryQueue(runtime),
      groups: new Map(),
      tails: new Set(),
    };
    destinations.set(name, destination);
    return destination;
  }

  function queueOf(name: string, group: string | undefined): MemoryQueue {
    const { own, groups } = destinationOf(name);
    if (group === undefined) return own;
    const queue = groups.get(group) ?? own.fork();
    groups.set(group, queue);
    return queue;
  }

  function accept(name: string, outgoing: Outgoing): PublishResult {
    const bytes = sizeOf(outgoing);
    if (bytes > maxMessageBytes) {
      const problem = `A message of ${bytes} bytes is over the memory broker's limit of ${maxMessageBytes}`;
      return { outcome: 'refused', error: new TxwireError('MESSAGE_TOO_LARGE', problem) };
    }
    const { own, groups, tails } = destinationOf(name);
    const kept = copyOf(outgoing);
    const position = ++published;
    const entry = { position, brokerId: `${incarnation}-${position}`, read: () => copyOf(kept) };
    own.add(entry);
    for (const queue of groups.values()) queue.add(entry);
    for (const tail of tails) runtime.after(0, () => tails.has(tail) && tail(entry.read()));
    return { outcome: 'confirmed' };
  }

  function open(context: LinkContext): Link {
    const member = { context };
    const consumers = new Set<Consumer>();
    const tailEnds = new Set<() => void>();
    const closedError = () => new TxwireError('CLOSED', 'The link to the memory broker is closed');
    const requireOpen = (): void => {
      if (!contexts.has(member)) throw closedError();
    };
    contexts.add(member);
    runtime.after(0, () => contexts.has(member) && context.onConnect());

    return {
      maxMessageBytes,
      routesByType: () => false,
      check() {},
      diagnose: async () => [],
      ping: async () => requireOpen(),

      async publish(name, messages) {
        if (!contexts.has(member)) return messages.map(() => ({ outcome: 'unknown', error: closedError() }));
        return messages.map((message) => accept(name, message));
      },

      consume(options) {
        requireOpen();
        const inner = queueOf(options.destination, options.group).consume(options);
        consumers.add(inner);
        return {
          ...inner,
          close() {
            consumers.delete(inner);
            return inner.close();
          },
        };
      },

      async backlog(name, group) {
        const destination = destinations.get(name);
        return (group === undefined ? destination?.own : destination?.groups.get(group))?.size ?? 0;
      },

      async tail(name, onMessage, signal) {
        requireOpen();
        if (signal.aborted) return;
        const { tails } = destinationOf(name);
        const tail: Tail = (message) => onMessage(message);
        tails.add(tail);
        await new Promise<void>((resolve) => {
          const end = (): void => {
            tails.delete(tail);
            tailEnds.delete(end);
            signal.removeEventListener('abort', end);
            resolve();
          };
          tailEnds.add(end);
          signal.addEventListener('abort', end);
        });
      },

      async close() {
        contexts.delete(member);
        for (const end of tailEnds) end();
        await Promise.all([...consumers].map((consumer) => consumer.close()));
      },
    };
  }

  function wipe(): void {
    for (const { own, groups } of destinations.values()) {
      own.clear();
      for (const [group, queue] of groups) {
        queue.clear();
        if (!queue.hasConsumers) groups.delete(group);
      }
    }
    for (const { context } of contexts) context.onConnect();
  }

  return { system: 'memory', open, wipe };
}

function sizeOf({ body, id, type = '', contentType = '', headers }: Outgoing): number {
  let bytes = body.length + Buffer.byteLength(id + type + contentType);
  for (const [name, value] of Object.entries(headers)) bytes += name.length + Buffer.byteLength(value);
  return bytes;
}

/** As over a network, what one side does to a message never reaches the other. */
function copyOf({ id, body, contentType, type, headers, native }: WireMessage): WireMessage {
  return {
    id,
    body: Buffer.from(body),
    contentType,
    type,
    headers: { ...headers },
    native: native && structuredClone(native),
  };
}
