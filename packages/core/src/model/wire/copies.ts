import type { WireMessage } from '../../ports/broker.ts';
import { fromBytes } from './body.ts';
import { checkOf, HEADER, sourceIn } from './headers.ts';
import { withContent } from './identity.ts';
import { isOpenedByTxwire } from './stream.ts';

/**
 * Services often copy every header of a message that they read onto those that they send. txwire's headers then speak of
 * another message: believing them would drop the new ones as repeats, or wait for ones that the service never sends.
 *
 * Returns the id that such a copy has by its own right, or nothing if the headers are the message's own.
 */
export function asCopy(message: WireMessage): { id: string | undefined } | undefined {
  const { headers } = message;
  const id = headers[HEADER.id];
  const check = headers[HEADER.check];
  // A producer in another language need not set the broker's id, nor set it to `txw-id`.
  if (id === undefined || (check === undefined && !isOpenedByTxwire(headers[HEADER.stream]))) return undefined;
  const ownId = hasOwnCopyId(message, id) ? message.copyId : message.id;
  if (ownId && ownId !== id && ownId !== sourceIn(headers)?.id) return { id: ownId };
  if (check === undefined) return undefined;
  const sameBody = check === checkOf(id, message.body);
  // txwire always sets the broker's id, so a service took this out of its transaction. A repeat is still a repeat.
  if (!ownId) return { id: sameBody ? id : undefined };
  return sameBody ? undefined : { id: withContent(ownId, { ...fromBytes(message.body), type: message.type }) };
}

/** Where txwire's id travels in a header, it is copied with the rest, and only the broker's own id tells. */
function hasOwnCopyId({ copyId, headers }: WireMessage, id: string): boolean {
  if (copyId === undefined) return false;
  return !copyId.endsWith(`:${headers[HEADER.transaction] ?? id}:${headers[HEADER.position] ?? 1}`);
}
