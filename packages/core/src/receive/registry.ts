import { untilWon } from '../storage/records.ts';
import { registrationsOf } from '../storage/registrations.ts';
import type { Site } from './work.ts';

/** Learns what the subscription's past means for its claims. */
export async function recall(site: Site): Promise<void> {
  const { context, plan } = site;
  const known = (await registrationsOf(context).get(context.store, plan.scope))?.value;
  const wholeForMs = context.runtime.now() - (known?.since ?? Number.POSITIVE_INFINITY);
  const { name, receiveVia } = plan.destination;
  // A bridge to a route by type sends a transaction on in pieces, which only their messages' ids tie to the direct copy.
  const mayComeApart = receiveVia.length > 1 && receiveVia.some(({ link }) => link.routesByType(name));
  site.claimsEveryId =
    mayComeApart || (!plan.partial && known?.wasPartial === true && wholeForMs < context.retention.idsMs);
}

/** Records the subscription. Call it once its queue exists: every stream that opens later is owed to it from 1. */
export function register(site: Site): Promise<void> {
  const { context, plan } = site;
  const records = registrationsOf(context);
  return untilWon(async () => {
    const known = await records.get(context.store, plan.scope);
    const since = plan.partial ? undefined : (known?.value.since ?? context.runtime.now());
    if (!known || known.value.since !== since) {
      const value = {
        destination: plan.destination.name,
        group: plan.group,
        since,
        wasPartial: plan.partial || known?.value.wasPartial,
      };
      await context.store.write({ records: [records.replace(plan.scope, known, value)] });
    }
    site.since = since;
  });
}
