import { TxwireError } from '../model/errors.ts';
import { Roster } from '../support/roster.ts';
import type { Attempt } from './attempt.ts';
import type { SubscriptionContext } from './context.ts';

type Needs = Pick<SubscriptionContext, 'runtime' | 'subscription'>;

const BEAT_MS = 250;
/** A beat that is this late shows that something has blocked the event loop. */
const STALL_MS = 1000;

/** A subscription's calls in progress. One timer cuts short those that pass their deadlines, and notices stalls. */
export class Timeouts {
  readonly #context: Needs;
  readonly #onStall: () => void;
  readonly #attempts = new Roster<Attempt>();
  #cancel: (() => void) | undefined;
  #beatAt = 0;
  /** How many attempts have been in progress since the last beat. */
  #recent = 0;
  closed = false;

  constructor(context: Needs, onStall: () => void) {
    this.#context = context;
    this.#onStall = onStall;
  }

  /** Whether the event loop has been blocked since it last ran a timer. */
  get stalled(): boolean {
    return this.#cancel !== undefined && this.#context.runtime.elapsed() - this.#beatAt > STALL_MS;
  }

  add(attempt: Attempt): void {
    this.#attempts.add(attempt);
    this.#recent++;
    if (!this.#cancel) this.#beatIn(this.#context.subscription.timeoutMs);
  }

  delete(attempt: Attempt): void {
    this.#attempts.delete(attempt);
    if (this.closed) this.#beat();
  }

  /** The error of one that blocked the event loop past its deadline, and ended before a timer could cut it short. */
  overrunOf({ deadline }: Attempt): Error | undefined {
    const now = this.#context.runtime.elapsed();
    return deadline + this.#excusedMs(now) > now ? undefined : this.#timeout();
  }

  /** Cuts them all short. */
  close(): void {
    this.closed = true;
    for (const attempt of this.#attempts)
      attempt.abort(new TxwireError('CLOSED', 'The subscription closed before the handler finished.'));
    this.#beat();
  }

  /** There is no telling which of them blocked the loop, so each is charged an equal part, those that have ended too. */
  #excusedMs(now: number): number {
    return this.stalled ? (now - this.#beatAt) * (1 - 1 / this.#recent) : 0;
  }

  #timeout(): Error {
    const message = `The handler took more than ${this.#context.subscription.timeoutMs} ms. Raise timeoutMs if it needs to.`;
    return new TxwireError('HANDLER_TIMEOUT', message);
  }

  #beatIn(delayMs: number): void {
    const { runtime } = this.#context;
    const waitMs = Math.min(delayMs, BEAT_MS);
    this.#beatAt = runtime.elapsed() + waitMs;
    this.#cancel = runtime.after(waitMs, this.#beat);
  }

  readonly #beat = (): void => {
    const now = this.#context.runtime.elapsed();
    const attempts = [...this.#attempts];
    if (this.stalled) {
      for (const attempt of attempts) attempt.deadline += this.#excusedMs(now);
      this.#onStall();
    }
    this.#recent = attempts.length;
    let next = Number.POSITIVE_INFINITY;
    for (const attempt of attempts) {
      if (attempt.deadline > now) next = Math.min(next, attempt.deadline);
      else attempt.abort(this.#timeout());
    }
    this.#cancel?.();
    this.#cancel = undefined;
    if (Number.isFinite(next)) this.#beatIn(next - now);
  };
}
