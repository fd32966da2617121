/** One subscription, or the app's calls of one depth taken together. */
export class Share {
  held = 0;
  readonly waiting = new Set<Waiter>();
  /** It never waits for another session while it has one, so it may borrow from the reserve. */
  readonly brief: boolean;

  constructor(brief = false) {
    this.brief = brief;
  }
}

interface Waiter {
  readonly turn: number;
  grant(place: Place): void;
}

export interface Place {
  /** It is one of the reserve. Calls that are made inside this one must ask with the next depth. */
  readonly reserved: boolean;
  release(): void;
}

/**
 * Decides who gets a store's sessions, across all the subscriptions and buses that use them.
 *
 * A call that waits for another inside it needs two sessions, so such calls could take one each and all wait for ever.
 * The reserve prevents that: it has one place for an app's call, and one for a call inside that one. Users'
 * handlers never take these, and also leave some common places for subscriptions that have none.
 */
export class Budget {
  readonly #max: number;
  /** The app's calls, by how many calls with reserved places they are inside. The deepest has no reserve of its own. */
  readonly #calls: Share[];
  /** The shares whose reserved place is free. */
  readonly #reserve: Set<Share>;
  readonly #reserveSize: number;
  readonly #subscriptions = new Set<Share>();
  /** The shares that have waiters. */
  readonly #asking = new Set<Share>();
  #common: number;
  #handlers = 0;
  #busySubscriptions = 0;
  #turns = 0;

  constructor(max: number) {
    this.#max = max;
    this.#reserveSize = max < 7 ? Math.min(1, max - 1) : 2;
    this.#common = max - this.#reserveSize;
    this.#calls = Array.from({ length: this.#reserveSize + 1 }, () => new Share());
    this.#reserve = new Set(this.#calls.slice(0, -1));
  }

  forCalls(depth: number): Share {
    return this.#calls[Math.min(depth, this.#reserveSize)] as Share;
  }

  addSubscription(brief: boolean): Share {
    const share = new Share(brief);
    this.#subscriptions.add(share);
    return share;
  }

  removeSubscription(share: Share): void {
    this.#subscriptions.delete(share);
    this.#serve();
  }

  /** Calls `grant` when there is a place, perhaps at once. Returns a function that withdraws the request. */
  ask(share: Share, grant: Waiter['grant']): () => void {
    const waiter = { turn: this.#turns++, grant };
    share.waiting.add(waiter);
    this.#asking.add(share);
    this.#serve();
    return () => this.#withdraw(share, waiter);
  }

  #withdraw(share: Share, waiter: Waiter): void {
    share.waiting.delete(waiter);
    if (share.waiting.size === 0) this.#asking.delete(share);
  }

  #serve(): void {
    for (let share = this.#neediest(); share; share = this.#neediest()) {
      const waiter = firstIn(share);
      this.#withdraw(share, waiter);
      waiter.grant(this.#take(share));
    }
  }

  /** Of those that may have another, the one with the fewest, and then the one that has waited longest. */
  #neediest(): Share | undefined {
    let best: Share | undefined;
    for (const share of this.#asking) {
      if (!this.#mayTakeCommon(share) && !this.#reserveFor(share)) continue;
      if (!best || (share.held - best.held || firstIn(share).turn - firstIn(best).turn) < 0) best = share;
    }
    return best;
  }

  #mayTakeCommon(share: Share): boolean {
    const depth = this.#calls.indexOf(share);
    // Where the reserve is a single place, a common one has to be left for the calls inside that one.
    if (depth >= 0) return this.#common > (depth === 0 && this.#reserveSize === 1 ? 1 : 0);
    const idle = Math.max(0, this.#subscriptions.size - this.#busySubscriptions);
    const kept = Math.min(1 + Math.floor(this.#max / 8) + idle, Math.ceil(this.#max / 3));
    return this.#common > 0 && (share.held === 0 || this.#max - this.#handlers > kept);
  }

  /** Whose reserved place it may have. */
  #reserveFor(share: Share): Share | undefined {
    if (share.brief && share.held === 0) return this.#calls.findLast((calls) => this.#reserve.has(calls));
    return this.#reserve.has(share) ? share : undefined;
  }

  #take(share: Share): Place {
    const owner = this.#mayTakeCommon(share) ? undefined : this.#reserveFor(share);
    const count = (step: 1 | -1): void => {
      if (!this.#calls.includes(share)) {
        this.#handlers += step;
        if (share.held === (step > 0 ? 0 : 1)) this.#busySubscriptions += step;
      }
      share.held += step;
      if (!owner) this.#common -= step;
      else if (step > 0) this.#reserve.delete(owner);
      else this.#reserve.add(owner);
    };
    let held = true;
    count(1);
    return {
      reserved: owner !== undefined,
      release: () => {
        if (!held) return;
        held = false;
        count(-1);
        this.#serve();
      },
    };
  }
}

const firstIn = ({ waiting }: Share): Waiter => waiting.values().next().value as Waiter;
