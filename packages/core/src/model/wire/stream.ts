import * as v from 'valibot';
import type { Runtime } from '../../ports/runtime.ts';
import { nameSchema } from '../names.ts';
import { idSchema } from './fragment.ts';

/** A stream's name is `sender@epoch`. The epoch says when it opened, and ends in `-x` if the sender repairs it. */
export function openStream(runtime: Runtime, sender: string, repaired: boolean): string {
  return `${sender}@${runtime.now()}-${runtime.uuid().slice(-12)}${repaired ? '-x' : ''}`;
}

/** Whether `openStream` named it. Any other is that of a producer in another language. */
export const isOpenedByTxwire = (stream: string | undefined): boolean =>
  stream !== undefined && /@\d+-[\da-f]{12}(-x)?$/.test(stream);

/** The stream of a plain producer that numbers its own messages. */
export const originStream = (origin: string): string => `${origin}@`;

export const senderOf = (stream: string): string => stream.slice(0, stream.lastIndexOf('@'));
export const isRepaired = (stream: string): boolean => stream.endsWith('-x');

/** 0 where the epoch does not say. */
export function openedAt(stream: string): number {
  return Number.parseInt(stream.slice(stream.lastIndexOf('@') + 1), 10) || 0;
}

export const streamSchema = v.pipe(
  idSchema,
  v.check((stream) => /@[\w-]+$/.test(stream) && v.is(nameSchema, senderOf(stream)), 'it is not sender@epoch'),
);
