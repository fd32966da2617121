import * as v from 'valibot';
import { MemoryQueue } from './memory-queue.ts';
import { TxwireError } from './model/errors.ts';
import { matchesAny } from './model/patterns.ts';
import { validate } from './model/validate.ts';
import type {
  Broker,
  Consumer,
  Link,
  LinkContext,
  Outgoing,
  PublishResult,
  SignalListener,
  WireMessage,
} from './ports/broker.ts';
import { type Runtime, systemRuntime } from './ports/runtime.ts';

export interface MemoryBrokerOptions {
  /** The largest message, counting its body, id, types and headers. Default 16 MiB. */
  readonly maxMessageBytes?: number;
  /** Destinations that are like a topic exchange. */
  readonly routes?: Record<string, MemoryRoute>;
  /** Deliveries are scheduled on this, so a virtual clock makes them repeatable. */
  readonly runtime?: Runtime;
}

/** Each queue gets only the types that match its patterns. A message that none gets is refused. */
export interface MemoryRoute {
  /** For the destination's own queue. Default: none. */
  readonly types?: readonly string[];
  readonly groups?: Record<string, readonly string[]>;
  /** With `'drop'`, a message that no queue gets is normal. */
  readonly unwanted?: 'hold' | 'drop';
}

export interface MemoryBroker extends Broker {
  /** Loses every message, as a server does that restarts with an empty disk. Running consumers carry on. */
  wipe(): void;
}

const routeSchema = v.strictObject({
  types: v.optional(v.array(v.string())),
  groups: v.optional(v.record(v.string(), v.array(v.string()))),
  unwanted: v.optional(v.picklist(['hold', 'drop'])),
});
const optionsSchema = v.strictObject({
  routes: v.optional(v.record(v.string(), routeSchema)),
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
  const routeOf = (name: string): MemoryRoute | undefined =>
    options.routes && Object.hasOwn(options.routes, name) ? options.routes[name] : undefined;
  const listeners = new Set<{ topic: string; context: LinkContext; listener: SignalListener }>();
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
    const queue = groups.get(group) ?? (routeOf(name) ? new MemoryQueue(runtime) : own.fork());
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
    const route = routeOf(name);
    const bound = route && [[undefined, route.types ?? []] as const, ...Object.entries(route.groups ?? {})];
    const queues = bound?.flatMap(([group, types]) => (matchesAny(types, outgoing.type) ? queueOf(name, group) : []));
    if (queues?.length === 0) {
      const error = new TxwireError('BROKER_REFUSED', `No queue of "${name}" is bound to the type "${outgoing.type}"`);
      return route?.unwanted === 'drop' ? { outcome: 'unwanted' } : { outcome: 'refused', error };
    }
    const kept = copyOf(outgoing);
    const position = ++published;
    const entry = { position, brokerId: `${incarnation}-${position}`, read: () => copyOf(kept) };
    for (const queue of queues ?? [own, ...groups.values()]) queue.add(entry);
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
      redeliveryMs: 0,
      signals: {
        send(topic, text) {
          if (!contexts.has(member)) return;
          for (const each of listeners)
            if (each.topic === topic) runtime.after(0, () => listeners.has(each) && each.listener.onSignal(text));
        },
        listen(topic, listener) {
          const entry = { topic, context, listener };
          if (contexts.has(member)) listeners.add(entry);
          runtime.after(0, () => listeners.has(entry) && listener.onListening());
          return () => void listeners.delete(entry);
        },
      },
      isRouted: (name) => routeOf(name) !== undefined,
      routesByType: (name) => routeOf(name) !== undefined,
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

      async consumers(name, group) {
        const destination = destinations.get(name);
        return (group === undefined ? destination?.own : destination?.groups.get(group))?.consumers ?? 0;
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
        for (const entry of listeners) if (entry.context === context) listeners.delete(entry);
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
        if (!queue.consumers) groups.delete(group);
      }
    }
    for (const { context } of contexts) context.onConnect();
    for (const { listener } of listeners) listener.onListening();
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
