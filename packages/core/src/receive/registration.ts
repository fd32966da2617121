import type { Context } from '../environment/context.ts';
import { untilWon } from '../storage/records.ts';
import { registrationsOf } from '../storage/registrations.ts';
import type { SubscriptionSettings } from './settings.ts';

type Needs = Pick<Context, 'retention' | 'runtime' | 'store'>;

/** What the store knows of a subscription's past. */
export class Registration {
  readonly #context: Needs;
  readonly #subscription: SubscriptionSettings;
  #since: number | undefined;
  #claimsEveryId = false;

  constructor(context: Needs, subscription: SubscriptionSettings) {
    this.#context = context;
    this.#subscription = subscription;
  }

  /** Since when it has seen all of the traffic, once that is recorded. */
  get since(): number | undefined {
    return this.#since;
  }

  /** It may know a message by its own id and not by its transaction's, as after it was `partial`. */
  get claimsEveryId(): boolean {
    return this.#claimsEveryId;
  }

  /** Call this before its first claim. */
  async recall(): Promise<void> {
    const { store, runtime, retention } = this.#context;
    const { namespace, destination, partial } = this.#subscription;
    const known = (await registrationsOf(this.#context).get(store, namespace))?.value;
    const wholeForMs = runtime.now() - (known?.since ?? Number.POSITIVE_INFINITY);
    const { name, receiveVia } = destination;
    // A bridge to a route by type may split a transaction, and only its messages' ids then tie it to the direct copy.
    const mayComeApart = receiveVia.length > 1 && receiveVia.some(({ link }) => link.routesByType(name));
    this.#claimsEveryId = mayComeApart || (!partial && known?.wasPartial === true && wholeForMs < retention.idsMs);
  }

  /** Call this once its queue exists: every stream that opens later is owed to it from 1. */
  record(): Promise<void> {
    const { store, runtime } = this.#context;
    const { namespace, destination, group, partial } = this.#subscription;
    const records = registrationsOf(this.#context);
    return untilWon(async () => {
      const known = await records.get(store, namespace);
      const since = partial ? undefined : (known?.value.since ?? runtime.now());
      if (!known || known.value.since !== since) {
        const value = { destination: destination.name, group, since, wasPartial: partial || known?.value.wasPartial };
        await store.write({ records: [records.replace(namespace, known, value)] });
      }
      this.#since = since;
    });
  }
}
