import { deserialize, serialize } from 'node:v8';
import type { Message } from '@txwire/core';
import { Refusal } from './blame.ts';

/** A message as a JSON value. One that JSON would change, as it does bytes or a schema's dates, is cloned into base64. */
export type KeptMessage = Message | { readonly cloned: string };

const CLONEABLE = ['Buffer', 'Uint8Array', 'Date', 'Map', 'Set'];

export function keep(message: Message): KeptMessage {
  const given = Object.fromEntries(Object.entries(message).filter(([, value]) => value !== undefined));
  return isJson(given) ? message : { cloned: serialize(message).toString('base64') };
}

export function restore(kept: KeptMessage): Message {
  return 'cloned' in kept ? deserialize(Buffer.from(kept.cloned, 'base64')) : kept;
}

/** Throws for what not even a clone would keep. */
function isJson(value: unknown): boolean {
  if (typeof value === 'number') return Number.isFinite(value);
  if (typeof value !== 'function' && (typeof value !== 'object' || value === null))
    return value === null || typeof value === 'string' || typeof value === 'boolean';
  // By name, since under Jest there are two of each of these classes.
  const kind: string = Object.getPrototypeOf(value)?.constructor?.name ?? 'Object';
  if (kind === 'Object' || kind === 'Array') return !Object.values(value).map(isJson).includes(false);
  if (!CLONEABLE.includes(kind))
    throw new Refusal(
      `The message cannot wait for its saga's start, or for an early message that failed, since it has an instance of ${kind}. Retry it after that.`,
    );
  if (kind === 'Map' || kind === 'Set') isJson([...(value as Set<unknown>)]);
  return false;
}
