import type { Context } from '../environment/context.ts';
import { TxwireError } from '../model/errors.ts';
import { scopes } from '../model/names.ts';
import { Records, untilWon } from '../storage/records.ts';
import type { Plan } from './work.ts';

const ownersOf = ({ runtime }: Context): Records<string> => new Records(runtime, 'state', scopes.owners);

/**
 * Records this bus's name as the owner of a subscription's ledger and held rows. Those are kept by destination and group, so
 * a second service on the same store would take the first one's messages for its own duplicates, and run its retries.
 */
export function own(context: Context, { scope, destination, group }: Plan): Promise<void> {
  const { store, name } = context;
  const owners = ownersOf(context);
  return untilWon(async () => {
    const owner = (await owners.get(store, scope))?.value;
    if (owner === undefined) await store.write({ records: [owners.replace(scope, undefined, name)] });
    else if (owner !== name) {
      const what = `"${destination.name}" ${group ? `in group "${group}"` : 'with no group'}`;
      throw new TxwireError(
        'INVALID_OPTION',
        `"${owner}" already subscribes to ${what} on this store, and "${name}" would share its ledger. Give this one a "group" or a store of its own. If it is the same service under a new name, let the old name send all it has and stop it, then call bus.forget with that destination and group.`,
      );
    }
  });
}

/** Lets a bus of any name take the subscription over, with its ledger and held rows. */
export function disown(context: Context, destination: string, group: string | undefined): Promise<void> {
  return context.store.write({ records: [ownersOf(context).delete(scopes.subscription(destination, group))] });
}
