import type { Context } from '../environment/context.ts';
import { TxwireError } from '../model/errors.ts';
import { namespaces } from '../model/names.ts';
import { Records, untilWon } from '../storage/records.ts';
import type { SubscriptionSettings } from './settings.ts';

type Needs = Pick<Context, 'name' | 'runtime' | 'store'>;

const ownersOf = ({ runtime }: Needs): Records<string> => new Records(runtime, 'state', namespaces.owners);

/**
 * Records this bus's name as the owner of a subscription's ledger and held rows. Those are kept by destination and group, so
 * a second service on the same store would take the first one's messages for its own duplicates, and run its retries.
 */
export function own(context: Needs, { namespace, destination, group }: SubscriptionSettings): Promise<void> {
  const { store, name } = context;
  const owners = ownersOf(context);
  return untilWon(async () => {
    const owner = (await owners.get(store, namespace))?.value;
    if (owner === undefined) await store.write({ records: [owners.replace(namespace, undefined, name)] });
    else if (owner !== name) {
      const what = `"${destination.name}" ${group ? `in group "${group}"` : 'with no group'}`;
      throw new TxwireError(
        'INVALID_OPTION',
        `"${owner}" already subscribes to ${what} on this store, and "${name}" would share its ledger. Give this one a "group" or a store of its own. If it is the same service under a new name, let the old name send all it has and stop it, then call bus.forget with that destination and group.`,
      );
    }
  });
}

/** The name of the bus that has a destination's own subscription. */
export async function ownerOf(context: Needs, destination: string): Promise<string | undefined> {
  return (await ownersOf(context).get(context.store, namespaces.subscription(destination, undefined)))?.value;
}

/** Lets a bus of any name take the subscription over, with its ledger and held rows. */
export function disown(context: Needs, destination: string, group: string | undefined): Promise<void> {
  return context.store.write({ records: [ownersOf(context).delete(namespaces.subscription(destination, group))] });
}
