import type { Link } from '../../ports/broker.ts';
import { within } from '../../support/time.ts';
import type { SubscriptionBasics } from '../context.ts';

type Needs = Pick<SubscriptionBasics, 'runtime' | 'subscription' | 'timing'>;

/** What a link last said of the types that a subscription is bound to. */
export class Bindings {
  readonly #context: Needs;
  readonly #link: Link | undefined;
  #isBound: ((type: string) => boolean) | undefined;
  #last = Promise.resolve();
  /** A question that has yet to be put. All who come meanwhile share it. */
  #next: Promise<void> | undefined;
  /** Its first answer is still to come. */
  pending: boolean;

  constructor(context: Needs, link: Link | undefined) {
    this.#context = context;
    this.#link = link;
    this.pending = link?.boundTypes !== undefined;
    void this.refresh();
  }

  get known(): boolean {
    return this.#isBound !== undefined;
  }

  /** Nothing if the link does not say, or did not answer. */
  has(type = ''): boolean | undefined {
    return this.#isBound?.(type);
  }

  /** Resolves once the link has answered a question from after this call, or has failed to. Never rejects. */
  refresh(): Promise<void> {
    const { runtime, subscription, timing } = this.#context;
    const ask = this.#link?.boundTypes?.bind(this.#link);
    if (!ask) return this.#last;
    this.#next ??= this.#last.then(async () => {
      this.#next = undefined;
      const answer = ask(subscription.destination.name, subscription.group).catch(() => undefined);
      this.#isBound = await within(timing.settleMs, answer, () => undefined, runtime);
      this.pending = false;
    });
    this.#last = this.#next;
    return this.#last;
  }
}
