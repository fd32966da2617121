import { describeError, TxwireError } from '@txwire/core/adapter';
import type { Connection } from './connection.ts';
import { ignore, PRECONDITION_FAILED, replyCode } from './failures.ts';

/** Whether a failure to consume names the queue as a stream, as version 3 does for an argument that streams lack. */
export function namesStream(error: unknown): boolean {
  return describeError(error).includes('of queue type rabbit_stream_queue');
}

/** Only a stream lets a consumer choose an offset. Asking needs no permission but to read, and takes no message. */
export async function isStream(connection: Connection, queue: string): Promise<boolean> {
  try {
    await connection.withChannel(async (channel) => {
      await channel.prefetch(1);
      await channel.consume(queue, ignore, { arguments: { 'x-stream-offset': 'next' } });
    });
    return true;
  } catch (error) {
    if (replyCode(error) === PRECONDITION_FAILED) return false;
    throw error;
  }
}

export function streamRefusal(queue: string): TxwireError {
  return new TxwireError(
    'BROKER_REFUSED',
    `The RabbitMQ queue "${queue}" is a stream. It does not remember what was acknowledged, so each restart would skip ` +
      'messages. Bind a quorum queue beside it, and subscribe to that',
  );
}
