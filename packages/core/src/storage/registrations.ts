import type { Context } from '../environment/context.ts';
import { namespaces } from '../model/names.ts';
import { Records } from './records.ts';

/** What the store knows of a subscription, by namespace. */
export interface Registered {
  destination: string;
  group?: string | undefined;
  /** Since when it has seen all of the traffic. Left out while it is partial. */
  since?: number | undefined;
  wasPartial?: boolean | undefined;
}

export const registrationsOf = ({ runtime }: Pick<Context, 'runtime'>): Records<Registered> =>
  new Records(runtime, 'state', namespaces.subscriptions);
