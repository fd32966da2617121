import type { HeldChoice, HeldFilter } from '@txwire/core';
import { Refusal } from './guard.ts';

export type Query = Record<string, string>;

/** What a route may use of its request, beside the query. */
export interface Call {
  /** Aborts when the caller has gone. */
  readonly signal: AbortSignal;
  /** The request's body. */
  text(): Promise<string>;
  /** Tells the caller how far the work has come. */
  progress(soFar: unknown): void;
}

export type Route = (query: Query, call: Call) => Promise<unknown>;

export function required(query: Query, name: string): string {
  const value = query[name];
  if (!value) throw new Refusal(400, `"${name}" is required.`);
  return value;
}

/** Core refuses what is not a number, and names the field. */
export const numberIn = (text: string | undefined): number | undefined => (text ? Number(text) : undefined);

/** An empty `group` is the destination's own subscription. Core checks the fields. */
export function filterIn({ group, asOf, ...rest }: Query): HeldFilter {
  return { ...rest, group: group === '' ? null : group, asOf: numberIn(asOf) } as HeldFilter;
}

/** `id` has one id, or several with commas between them. */
export const choiceIn = ({ id, ...filter }: Query): HeldChoice => id?.split(',') ?? filterIn(filter);

export function skipIn(query: Query): { destination: string; key: string } {
  return { ...query, destination: required(query, 'destination'), key: required(query, 'key') };
}
