/** One subscription, or the app's own calls taken together. */
export class Share {
  held = 0;
  readonly waiting = new Set<Waiter>();
}

export interface Waiter {
  /** It was made inside a call that has a `tight` place. */
  readonly nested: boolean;
  readonly turn: number;
  grant(place: Place): void;
}

export interface Place {
  /** It was one of the last two. A call that is made inside this one may take the very last. */
  readonly tight: boolean;
  release(): void;
}

/**
 * Decides who gets a store's sessions, across all the subscriptions and buses that use them.
 *
 * Handlers together leave some for the app, and for subscriptions that have none. The last one is kept for a call made
 * inside another, so that calls which each wait for a second session can always finish, one at a time.
 */
export class Budget {
  readonly app = new Share();
  readonly #max: number;
  readonly #subscriptions = new Set<Share>();
  /** The shares that have waiters. */
  readonly #asking = new Set<Share>();
  readonly #nested = new Set<Waiter>();
  #free: number;
  #busySubscriptions = 0;
  #tightCalls = 0;
  #turns = 0;

  constructor(max: number) {
    this.#max = this.#free = max;
  }

  /** Whether some call has a `tight` place. */
  get tight(): boolean {
    return this.#tightCalls > 0;
  }

  addSubscription(): Share {
    const share = new Share();
    this.#subscriptions.add(share);
    return share;
  }

  removeSubscription(share: Share): void {
    this.#subscriptions.delete(share);
    this.#serve();
  }

  /** Calls `grant` when there is a place, perhaps at once. Returns a function that withdraws the request. */
  ask(share: Share, nested: boolean, grant: Waiter['grant']): () => void {
    const waiter = { nested, turn: this.#turns++, grant };
    share.waiting.add(waiter);
    this.#asking.add(share);
    if (nested) this.#nested.add(waiter);
    this.#serve();
    return () => this.#withdraw(share, waiter);
  }

  #withdraw(share: Share, waiter: Waiter): void {
    share.waiting.delete(waiter);
    this.#nested.delete(waiter);
    if (share.waiting.size === 0) this.#asking.delete(share);
  }

  #serve(): void {
    while (this.#free > 0) {
      const nested = first(this.#nested);
      const share = nested ? this.app : this.#neediest();
      if (!share) return;
      const waiter = nested ?? (first(share.waiting) as Waiter);
      this.#withdraw(share, waiter);
      waiter.grant(this.#take(share));
    }
  }

  /** Of those that may have another, the one with the fewest, and then the one that has waited longest. */
  #neediest(): Share | undefined {
    let best: Share | undefined;
    for (const share of this.#asking) {
      if (!this.#mayTake(share)) continue;
      if (!best || (share.held - best.held || turnOf(share) - turnOf(best)) < 0) best = share;
    }
    return best;
  }

  #mayTake(share: Share): boolean {
    if (this.#max === 1) return true;
    if (share === this.app) return this.#free > 1 || share.held === 0;
    // The app's calls may all be waiting for calls inside them, and can go on only once one of those has a tight place.
    const appIsStuck = this.app.held > 0 && this.app.waiting.size > 0 && !this.tight;
    if (this.#free < (appIsStuck ? 3 : 2)) return false;
    const idle = Math.max(0, this.#subscriptions.size - this.#busySubscriptions);
    const kept = Math.min(1 + Math.floor(this.#max / 8) + idle, Math.ceil(this.#max / 3));
    return share.held === 0 || this.#free + this.app.held > kept;
  }

  #take(share: Share): Place {
    const tight = share === this.app && this.#free <= 2 && this.#max > 1;
    const count = (step: 1 | -1): void => {
      if (share !== this.app && share.held === (step > 0 ? 0 : 1)) this.#busySubscriptions += step;
      if (tight) this.#tightCalls += step;
      share.held += step;
      this.#free -= step;
    };
    let held = true;
    count(1);
    return {
      tight,
      release: () => {
        if (!held) return;
        held = false;
        count(-1);
        this.#serve();
      },
    };
  }
}

const first = <T>(items: Set<T>): T | undefined => items.values().next().value;
const turnOf = ({ waiting }: Share): number => first(waiting)?.turn ?? 0;
