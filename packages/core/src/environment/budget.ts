import { Roster } from '../support/roster.ts';

/** One subscription, or the app's calls of one depth taken together. */
export class Share {
  held = 0;
  /** The turn at which it last took a place, or gave one back. */
  servedAt = 0;
  readonly waiting = new Roster<Waiter>();
  /** It never waits for another session while it has one, so it may borrow from the reserve. */
  readonly brief: boolean;

  constructor(brief = false) {
    this.brief = brief;
  }
}

interface Waiter {
  readonly turn: number;
  resolve(place: Place | undefined): void;
}

export interface Place {
  /** It is one of the reserve. Calls that are made inside this one must ask with the next depth. */
  readonly reserved: boolean;
  release(): void;
}

export interface Ticket {
  /** Resolves to nothing if the ticket is withdrawn first. */
  readonly place: Promise<Place | undefined>;
  withdraw(): void;
}

/**
 * Decides who gets a store's sessions, across all the subscriptions and buses that use them. A place is the right to one
 * session. Most places are common to all, and the rest are the reserve.
 *
 * A call that waits for another inside it needs two sessions, so such calls could take one each and all wait for ever.
 * The reserve prevents that: it has one place for an app's call, and one for a call inside that one. Users'
 * handlers never take these.
 *
 * A place cannot be taken back from a slow handler. So a subscription that has one gets another only if that leaves some
 * common places: one for a subscription that is yet to be made, and one for each that has none, up to a fifth of all.
 * Nor can one be taken back from the app's calls, which have no time limit, so they leave one while no subscription has any.
 */
export class Budget {
  readonly #max: number;
  /** The app's calls, by how many calls with reserved places they are inside. The deepest has no reserve of its own. */
  readonly #calls: Share[];
  /** The shares whose reserved place is free. */
  readonly #reserve: Set<Share>;
  readonly #reserveSize: number;
  /** Those that cannot borrow from the reserve, so that common places have to be left for them. */
  readonly #subscriptions = new Set<Share>();
  /** Those of them that have no place. */
  readonly #idle = new Set<Share>();
  /** The shares that have waiters. */
  readonly #asking = new Set<Share>();
  #common: number;
  #handlers = 0;
  #turns = 0;

  constructor(max: number) {
    this.#max = max;
    this.#reserveSize = max < 4 ? Math.min(1, max - 1) : 2;
    this.#common = max - this.#reserveSize;
    this.#calls = Array.from({ length: this.#reserveSize + 1 }, () => new Share());
    this.#reserve = new Set(this.#calls.slice(0, -1));
  }

  forCalls(depth: number): Share {
    return this.#calls[Math.min(depth, this.#reserveSize)] as Share;
  }

  addSubscription(brief: boolean): Share {
    const share = new Share(brief);
    if (!brief) {
      this.#subscriptions.add(share);
      this.#idle.add(share);
    }
    return share;
  }

  /** Withdraws its tickets. It keeps the places that it has until they are released. */
  removeSubscription(share: Share): void {
    for (const waiter of share.waiting) this.#answer(share, waiter, undefined);
    this.#subscriptions.delete(share);
    this.#idle.delete(share);
    this.#serve();
  }

  ask(share: Share): Ticket {
    if (this.#asking.size === 0 && this.#mayTakeCommon(share))
      return { place: Promise.resolve(this.#take(share)), withdraw: () => {} };
    let waiter: Waiter;
    const place = new Promise<Place | undefined>((resolve) => {
      waiter = { turn: this.#turns++, resolve };
      share.waiting.add(waiter);
    });
    this.#asking.add(share);
    this.#serve();
    return { place, withdraw: () => this.#answer(share, waiter, undefined) };
  }

  #answer(share: Share, waiter: Waiter, place: Place | undefined): void {
    share.waiting.delete(waiter);
    if (share.waiting.size === 0) this.#asking.delete(share);
    waiter.resolve(place);
  }

  #serve(): void {
    for (let share = this.#neediest(); share; share = this.#neediest())
      this.#answer(share, firstIn(share), this.#take(share));
  }

  /** Of those that may have another, the one with the fewest, and then the one that has waited longest. */
  #neediest(): Share | undefined {
    let best: Share | undefined;
    for (const share of this.#asking) {
      if (!this.#mayTakeCommon(share) && !this.#reserveFor(share)) continue;
      if (!best || (share.held - best.held || turnOf(share) - turnOf(best)) < 0) best = share;
    }
    return best;
  }

  #mayTakeCommon(share: Share): boolean {
    const depth = this.#calls.indexOf(share);
    if (depth >= 0) return this.#common > (depth < this.#reserveSize && this.#lastIsWanted ? 1 : 0);
    const forCalls = Math.max(this.#reserveSize, Math.floor(this.#max / 8));
    const forOthers = 1 + Math.min(this.#idle.size, Math.floor(this.#max / 5));
    return this.#common > 0 && (share.held === 0 || this.#handlers < this.#max - forCalls - forOthers);
  }

  /** Whether calls that have a reserve must leave the last common place: to handlers, or to the calls inside a reserve of one. */
  get #lastIsWanted(): boolean {
    return this.#reserveSize === 1 || (this.#idle.size > 0 && this.#idle.size === this.#subscriptions.size);
  }

  /** The depth of calls whose reserved place it may take, if there is one and that is free. */
  #reserveFor(share: Share): Share | undefined {
    if (share.brief && share.held === 0) return this.#calls.findLast((calls) => this.#reserve.has(calls));
    return this.#reserve.has(share) ? share : undefined;
  }

  #take(share: Share): Place {
    const owner = this.#mayTakeCommon(share) ? undefined : this.#reserveFor(share);
    const count = (step: 1 | -1): void => {
      share.held += step;
      share.servedAt = this.#turns++;
      if (!this.#calls.includes(share)) this.#handlers += step;
      if (share.held > 0) this.#idle.delete(share);
      else if (this.#subscriptions.has(share)) this.#idle.add(share);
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

const firstIn = ({ waiting }: Share): Waiter => waiting.first as Waiter;

/** A share that has had a place goes to the back of the line. Otherwise all of its old waiters would come before a newer share. */
const turnOf = (share: Share): number => Math.max(firstIn(share).turn, share.servedAt);
