import { TxwireError } from '@txwire/core';
import type { Definition } from './definition.ts';

const reserved = new WeakMap<object, Set<string[]>>();

/**
 * Refuses a saga that would share its instances or a subscription with another on the bus: each would get only some of the
 * messages. Returns the function that frees them.
 */
export function reserve(bus: object, { name, destination, inbox }: Definition, group: string | undefined): () => void {
  const wanted = [
    `the name "${name}"`,
    `the destination "${inbox}"`,
    `the destination "${destination}"${group === undefined ? '' : ` in group "${group}"`}`,
  ];
  const others = reserved.get(bus) ?? new Set();
  const shared = [...others].flat().find((each) => wanted.includes(each));
  if (shared)
    throw new TxwireError(
      'INVALID_OPTION',
      `saga: another saga on this bus has ${shared}. Give each its own name, its own inbox, and a group.`,
    );
  reserved.set(bus, others.add(wanted));
  return () => void others.delete(wanted);
}
