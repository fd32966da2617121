import { isDeepStrictEqual } from 'node:util';
import { type Bus, type Subscription, TxwireError } from '@txwire/core';
import type { Call } from './decorators.ts';
import type { Found } from './discovery.ts';

/** One subscription, not yet started. */
export type Start = (bus: Bus) => Promise<Subscription>;

const ANY_TYPE = '#';

/** Gathers the methods of each destination and group into one call to the bus, which checks the rest. */
export function plan(found: readonly Found[]): Start[] {
  const groups = new Map<string, Found[]>();
  for (const each of found) {
    const key = JSON.stringify([each.destination, each.options.group]);
    groups.set(key, [...(groups.get(key) ?? []), each]);
  }
  return [...groups.values()].map(planOne);
}

function planOne(methods: readonly Found[]): Start {
  const handlers = methods.filter(({ call }) => call !== 'onFailure');
  const [first] = handlers;
  if (!first) {
    const { name, destination } = methods[0] as Found;
    throw refusal(`${name} is for failures on "${destination}", but no method handles that destination and group.`);
  }
  const handler = handlerOf(handlers);
  const options = optionsOf(methods);
  return (bus) =>
    bus[first.call as Call as 'serve'](first.destination, handler as Found['invoke'], options).catch((error) => {
      if (!(error instanceof TxwireError)) throw error;
      const names = methods.map(({ name }) => name).join(', ');
      throw new TxwireError(error.code, `${names}: ${error.message}`, { cause: error });
    });
}

function handlerOf(handlers: readonly Found[]): Found['invoke'] | Record<string, Found['invoke']> {
  const [first] = handlers as [Found];
  if (handlers.length === 1 && first.type === undefined) return first.invoke;
  const byType = new Map<string, Found>();
  for (const handler of handlers) {
    const { type = ANY_TYPE, call, destination } = handler;
    const rival = call === first.call ? byType.get(type) : first;
    if (rival) {
      throw refusal(
        `${rival.name} and ${handler.name} take the same messages of "${destination}". Give one a group, or list its class in one module only.`,
      );
    }
    byType.set(type, handler);
  }
  // The first pattern that fits wins, so the one that fits everything goes last.
  const ordered = [...byType].sort(([a], [b]) => Number(a === ANY_TYPE) - Number(b === ANY_TYPE));
  return Object.fromEntries(ordered.map(([type, { invoke }]) => [type, invoke]));
}

function optionsOf(methods: readonly Found[]): object {
  const set = new Map<string, { value: unknown; by: string }>();
  for (const { name, call, destination, options, invoke } of methods) {
    for (const [option, value] of Object.entries(call === 'onFailure' ? { ...options, onFailure: invoke } : options)) {
      if (value === undefined) continue;
      const earlier = set.get(option);
      if (earlier && !isDeepStrictEqual(earlier.value, value))
        throw refusal(`${earlier.by} and ${name} share a subscription to "${destination}", but differ in "${option}".`);
      set.set(option, { value, by: name });
    }
  }
  return Object.fromEntries([...set].map(([option, { value }]) => [option, value]));
}

const refusal = (message: string): TxwireError => new TxwireError('INVALID_OPTION', message);
