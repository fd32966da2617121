import * as v from 'valibot';
import type { Runtime } from '../../ports/runtime.ts';
import { digest, nameSchema } from '../names.ts';
import { idSchema } from './fragment.ts';

/**
 * A stream's name is `sender@epoch`. The epoch has the time when it opened, a random part, and a tag for its destination,
 * after `t` if the stream has one type only and `d` if it has all. On an exclusive destination it ends in `-x`.
 */
export function openStream(
  runtime: Runtime,
  sender: string,
  destination: string,
  kind: { typed: boolean; exclusive: boolean },
): string {
  const tag = `${kind.typed ? 't' : 'd'}${digest(destination).replace(/[-_]/g, '').slice(0, 6)}`;
  return `${sender}@${runtime.now()}-${runtime.uuid().slice(-12)}-${tag}${kind.exclusive ? '-x' : ''}`;
}

const OWN_EPOCH = /@\d+-[\da-f]{12}(?:-([dt])(\w{6}))?(?:-x)?$/;

/** Whether txwire named it. Any other is that of a producer in another language. */
export const isOpenedByTxwire = (stream: string | undefined): boolean => stream !== undefined && OWN_EPOCH.test(stream);

let lastAsked = { stream: '', typed: false };

export function isTyped(stream: string): boolean {
  // It is asked for each message, and those come in runs of one stream.
  if (stream !== lastAsked.stream) lastAsked = { stream, typed: OWN_EPOCH.exec(stream)?.[1] === 't' };
  return lastAsked.typed;
}

/** The first release's streams have no tag for their destination. */
export const isTagged = (stream: string): boolean => OWN_EPOCH.exec(stream)?.[1] !== undefined;

/** Whether its sender announces it by signal. */
export const isSignalled = (stream: string): boolean => !isExclusive(stream) && isTagged(stream);

/** A line is one sender's messages of one type to one destination, over all of the streams that carry them. */
export const lineOf = (stream: string, type = ''): string =>
  `${senderOf(stream)} ${OWN_EPOCH.exec(stream)?.[2] ?? ''} ${type}`;

/** The stream of a plain producer that numbers its own messages. */
export const originStream = (origin: string): string => `${origin}@`;

export const senderOf = (stream: string): string => stream.slice(0, stream.lastIndexOf('@'));
export const isExclusive = (stream: string): boolean => stream.endsWith('-x');

/** 0 where the epoch does not say. */
export function openedAt(stream: string): number {
  return Number.parseInt(stream.slice(stream.lastIndexOf('@') + 1), 10) || 0;
}

export const streamSchema = v.pipe(
  idSchema,
  v.check((stream) => /@[\w-]+$/.test(stream) && v.is(nameSchema, senderOf(stream)), 'it is not sender@epoch'),
);
