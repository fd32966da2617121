import { createHash } from 'node:crypto';
import { sleep } from '@txwire/core/adapter';
import type { Connection } from './connection.ts';
import { ignore, isRefusal, NOT_FOUND, replyCode } from './failures.ts';

/**
 * The server writes a new quorum queue's name to disk up to a second after creating it, and gives no sign of when. A
 * crash before then empties the queue of messages that it had confirmed. So no bus binds or reads the queue until then.
 */
const SAVE_MS = 1200;

/** The server removes a marker by itself if the bus that made it dies. */
const MARKER_ARGUMENTS = { 'x-queue-type': 'classic', 'x-expires': 60_000 };

/** AMQP does not tell a queue's age. Instead, an empty queue of this name exists for as long as `queue` is new. */
export function markerOf(queue: string): string {
  return `txwire.new.${createHash('sha256').update(queue).digest('hex').slice(0, 32)}`;
}

/** Runs `create`, and resolves once the queue can survive a crash. Other buses that find it meanwhile wait too. */
export async function createSaved(connection: Connection, queue: string, create: () => Promise<void>): Promise<void> {
  const marker = markerOf(queue);
  try {
    await connection.withChannel((channel) => channel.assertQueue(marker, { arguments: MARKER_ARGUMENTS }));
  } catch (error) {
    // A user who may not make the marker can still wait itself.
    if (!isRefusal(error)) throw error;
  }
  await create();
  await sleep(SAVE_MS);
  await connection.withChannel((channel) => channel.deleteQueue(marker)).catch(ignore);
}

/** Resolves at once, unless another bus has only just created the queue, or the server cannot say whether one has. */
export async function untilSaved(connection: Connection, queue: string): Promise<void> {
  try {
    await connection.withChannel((channel) => channel.checkQueue(markerOf(queue)));
  } catch (error) {
    // From 4.2.6, the server does not answer a user who has no permission on the marker.
    if (isRefusal(error) && replyCode(error) === NOT_FOUND) return;
    if (connection.down) throw error;
  }
  await sleep(SAVE_MS);
}
