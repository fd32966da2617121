import type { Context } from '../environment/context.ts';
import { scopes } from '../model/names.ts';
import { Records } from './records.ts';

/** What the store knows of a subscription, by scope. */
export interface Registration {
  destination: string;
  group?: string | undefined;
  /** Since when it has seen all of the traffic. Left out while it is partial. */
  since?: number | undefined;
  wasPartial?: boolean | undefined;
}

export const registrationsOf = ({ runtime }: Context): Records<Registration> =>
  new Records(runtime, 'state', scopes.subscriptions);
