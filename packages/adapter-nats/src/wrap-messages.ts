import type { Bus, Handler, Intake, Message, SubscribeOptions } from '@txwire/core';
import { TxwireError } from '@txwire/core/adapter';
import { brokerIdOf, IncomingMessage, positionOf, type RawMessage } from './message.ts';

/** The durable's ack wait is not known here, so this is below any likely one. */
const KEEP_ALIVE_MS = 1000;

/** A `JsMsg` from `nats` or from `@nats-io/jetstream`. */
export interface JetStreamMessage extends RawMessage {
  ack(): void;
  working(): void;
}

/** The function to call for each message. `close` lets running handlers finish. */
export type MessageCallback = ((raw: JetStreamMessage) => Promise<void>) & Pick<Intake, 'close'>;

/**
 * Gives a JetStream loop that the app runs itself the guarantees of `bus.subscribe`. Each call keeps its message alive,
 * acknowledges it once it is durably handled or held, and then resolves. Calls may overlap. Once the bus has closed they
 * reject with `CLOSED`, and the message comes again after the ack wait.
 */
export async function wrapMessages<Bodies, Db, D extends keyof Bodies & string>(
  bus: Bus<Bodies, Db>,
  destination: D,
  handler: Handler<Message<Bodies[D]>, Bodies, Db>,
  options?: SubscribeOptions,
): Promise<MessageCallback> {
  const intake = await bus.intake(destination, handler, options);
  const inHand = new Set<JetStreamMessage>();
  let keepAlive: NodeJS.Timeout | undefined;

  function showWork(): void {
    for (const raw of inHand) signal(raw, 'working');
    keepAlive = inHand.size > 0 ? keepAlive?.refresh() : undefined;
  }

  async function onMessage(raw: JetStreamMessage): Promise<void> {
    // Both clients have the subject, though their types leave it out. `info` would round the timestamp.
    const ackSubject = (raw as { reply?: string } | undefined)?.reply;
    if (!ackSubject || typeof raw.working !== 'function') {
      throw new TxwireError('INVALID_MESSAGE', 'wrapMessages(): call it with a message from a JetStream consumer');
    }
    const position = positionOf(ackSubject);
    const message = new IncomingMessage(raw, position);
    inHand.add(raw);
    keepAlive ??= setTimeout(showWork, KEEP_ALIVE_MS).unref();
    try {
      await intake.accept({ message, redelivered: position.deliveries > 1, brokerId: brokerIdOf(position) });
      signal(raw, 'ack');
    } finally {
      inHand.delete(raw);
    }
  }
  return Object.assign(onMessage, { close: intake.close });
}

function signal(raw: JetStreamMessage, verb: 'ack' | 'working'): void {
  try {
    raw[verb]();
  } catch {
    // The app's connection has closed, so the message comes again, and the ledger knows it.
  }
}
