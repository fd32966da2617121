import type { Bus, Handler, Intake, Message, SubscribeOptions } from '@txwire/core';
import { hasCode, TxwireError } from '@txwire/core/adapter';
import type { Channel, ConsumeMessage } from 'amqplib';
import { ignore } from './failures.ts';
import { IncomingMessage } from './message.ts';

/** A callback for `channel.consume`. `close` lets running handlers finish, and leaves the channel open. */
export type ConsumeCallback = ((raw: ConsumeMessage | null) => Promise<void>) & Pick<Intake, 'close'>;

/**
 * Gives a consumer that the app runs itself the guarantees of `bus.subscribe`. The callback acknowledges each message on
 * `channel` once it is durably handled or held, so consume without `noAck`. It ends with the channel or the bus, and
 * what it had not finished comes again after the channel has closed.
 */
export async function wrapConsume<Bodies, Db, D extends keyof Bodies & string>(
  bus: Bus<Bodies, Db>,
  channel: Channel,
  destination: D,
  handler: Handler<Message<Bodies[D]>, Bodies, Db>,
  options?: SubscribeOptions,
): Promise<ConsumeCallback> {
  if (typeof channel?.ack !== 'function') {
    throw new TxwireError('INVALID_OPTION', 'wrapConsume(): pass the amqplib channel that will consume, after the bus');
  }
  const intake = await bus.intake(destination, handler, options);
  channel.once('close', () => void intake.close().catch(ignore));

  async function onMessage(raw: ConsumeMessage | null): Promise<void> {
    if (!raw) return;
    try {
      await intake.accept({ message: new IncomingMessage(raw, false), redelivered: raw.fields.redelivered });
      channel.ack(raw);
    } catch (error) {
      // The bus or the channel has closed. A nack would only bring the message straight back here.
      if (!hasCode(error, 'CLOSED') && (error as Error).name !== 'IllegalOperationError') throw error;
    }
  }
  return Object.assign(onMessage, { close: intake.close });
}
