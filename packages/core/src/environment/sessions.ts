import { AsyncLocalStorage } from 'node:async_hooks';
import { TxwireError } from '../model/errors.ts';
import type { Runtime } from '../ports/runtime.ts';
import type { BeginOptions, Begun, IsolationLevel, OpenStore, Session } from '../ports/store.ts';
import { Roster } from '../support/roster.ts';
import { Budget, type Place } from './budget.ts';

const DEFAULT_TIMEOUT_MS = 60_000;

const pools = new WeakMap<object, Pool>();
/** Set only around calls that took a reserved session, because tracking async context slows every promise. */
const reservedCall = new AsyncLocalStorage<ReservedCall>();
let reservedCalls = 0;

/** What the buses that draw on one set of sessions have in common. */
interface Pool {
  readonly budget: Budget;
  /** When one of the app's calls last got a transaction. */
  lastBegunAt: number;
}

interface ReservedCall {
  /** Nothing once the call has ended. */
  budget: Budget | undefined;
  readonly depth: number;
}

/** One subscription's access to sessions. */
export interface Allowance {
  /** Resolves without calling `work` if the allowance closes first. */
  use(work: (session: Session) => Promise<void>): Promise<void>;
  close(): void;
}

/** A call that has yet to get its transaction. */
interface Opening {
  readonly since: number;
  /** Whether it has a session, and is waiting for the server. */
  placed: boolean;
  fail(error: Error): void;
}

/** One bus's way to the store's sessions. */
export class Sessions {
  readonly #store: OpenStore;
  readonly #runtime: Runtime;
  readonly #pool: Pool;
  readonly #timeoutMs: number;
  /** Oldest first. */
  readonly #openings = new Roster<Opening>();
  #cancelCheck: (() => void) | undefined;

  constructor(store: OpenStore, runtime: Runtime) {
    const { pool = store, maxSessions, timeoutMs = DEFAULT_TIMEOUT_MS } = store;
    this.#store = store;
    this.#runtime = runtime;
    this.#timeoutMs = timeoutMs;
    this.#pool = pools.get(pool) ?? { budget: new Budget(maxSessions), lastBegunAt: Number.NEGATIVE_INFINITY };
    pools.set(pool, this.#pool);
  }

  /** For how long the app's calls have been waiting with none of them getting a transaction. */
  get jammedMs(): number {
    const oldest = this.#openings.first;
    return oldest ? this.#waitedMs(oldest) : 0;
  }

  /** Refuses a level that the store cannot give. */
  checkIsolation(isolation: IsolationLevel | undefined): void {
    const { isolates, maxSessions } = this.#store;
    if (isolation === undefined || isolation === 'read committed' || isolates || maxSessions === 1) return;
    throw new TxwireError('UNSUPPORTED', `This store cannot run transactions as ${isolation}. Leave out "isolation".`);
  }

  /** Begins a transaction for one of the app's calls. It waits for as long as the calls ahead of it keep getting theirs. */
  async transact<T>(options: BeginOptions, work: (session: Session, begun: Begun | 'busy') => Promise<T>): Promise<T> {
    this.checkIsolation(options.isolation);
    const outer = reservedCall.getStore();
    const depth = outer?.budget === this.#pool.budget ? outer.depth + 1 : 0;
    const { place, session, begun } = await this.#open(options, depth);
    try {
      return await (place.reserved ? this.#asReserved(depth, () => work(session, begun)) : work(session, begun));
    } finally {
      session.release();
      place.release();
      if (reservedCalls === 0 && this.#openings.size === 0) reservedCall.disable();
    }
  }

  forSubscription(brief: boolean): Allowance {
    const { budget } = this.#pool;
    const share = budget.addSubscription(brief);
    return {
      use: async (work) => {
        const place = await budget.ask(share).place;
        if (!place) return;
        let session: Session | undefined;
        try {
          session = await this.#store.session();
          await work(session);
        } finally {
          session?.release();
          place.release();
        }
      },
      close: () => budget.removeSubscription(share),
    };
  }

  /** Refuses the calls that are still waiting. */
  close(reason: Error): void {
    for (const opening of this.#openings) opening.fail(reason);
  }

  #open(options: BeginOptions, depth: number): Promise<{ place: Place; session: Session; begun: Begun | 'busy' }> {
    return new Promise((resolve, reject) => {
      const { budget } = this.#pool;
      const ticket = budget.ask(budget.forCalls(depth));
      let session: Session | undefined;
      const opening: Opening = {
        since: this.#runtime.elapsed(),
        placed: false,
        fail: (error) => {
          this.#forget(opening);
          ticket.withdraw();
          session?.release();
          reject(error);
        },
      };
      const begin = async (place: Place): Promise<void> => {
        opening.placed = true;
        try {
          session = await this.#store.session();
          const begun = this.#openings.has(opening) && (await session.begin(options));
          if (begun && this.#forget(opening)) {
            this.#pool.lastBegunAt = this.#runtime.elapsed();
            return resolve({ place, session, begun });
          }
          session.release();
        } catch (error) {
          opening.fail(error as Error);
        }
        place.release();
      };
      this.#openings.add(opening);
      this.#cancelCheck ??= this.#runtime.after(this.#timeoutMs, this.#check);
      void ticket.place.then((place) => place && begin(place));
    });
  }

  #forget(opening: Opening): boolean {
    const known = this.#openings.delete(opening);
    if (this.#openings.size === 0) {
      this.#cancelCheck?.();
      this.#cancelCheck = undefined;
    }
    return known;
  }

  #waitedMs({ since }: Opening): number {
    return this.#runtime.elapsed() - Math.max(since, this.#pool.lastBegunAt);
  }

  readonly #check = (): void => {
    const late = [...this.#openings].filter((opening) => this.#waitedMs(opening) >= this.#timeoutMs);
    const cause = [...this.#openings].some(({ placed }) => placed)
      ? 'the store does not answer'
      : `all ${this.#store.maxSessions} of the store's sessions are in transactions that have not ended. If they wait for calls made inside them, nest less deeply or use a larger pool`;
    const error = new TxwireError('STORE_UNAVAILABLE', `No transaction could begin in ${this.#timeoutMs} ms: ${cause}`);
    for (const opening of late) opening.fail(error);
    this.#cancelCheck =
      this.#openings.size > 0 ? this.#runtime.after(this.#timeoutMs - this.jammedMs, this.#check) : undefined;
  };

  async #asReserved<T>(depth: number, work: () => Promise<T>): Promise<T> {
    const call: ReservedCall = { budget: this.#pool.budget, depth };
    reservedCalls++;
    try {
      return await reservedCall.run(call, work);
    } finally {
      call.budget = undefined;
      reservedCalls--;
    }
  }
}
