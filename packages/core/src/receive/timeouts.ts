import { TxwireError } from '../model/errors.ts';
import { Roster } from '../support/roster.ts';
import type { Call } from './call.ts';
import type { Site } from './work.ts';

const BEAT_MS = 250;
/** A beat that is this late shows that something has blocked the event loop. */
const STALL_MS = 1000;

/** A subscription's calls in progress. One timer cuts short those that pass their deadlines, and notices stalls. */
export class Timeouts {
  readonly #site: Site;
  readonly #onStall: () => void;
  readonly #calls = new Roster<Call>();
  #cancel: (() => void) | undefined;
  #beatAt = 0;
  closed = false;

  constructor(site: Site, onStall: () => void) {
    this.#site = site;
    this.#onStall = onStall;
  }

  /** Whether the event loop has been blocked since it last ran a timer. */
  get stalled(): boolean {
    return this.#cancel !== undefined && this.#site.context.runtime.elapsed() - this.#beatAt > STALL_MS;
  }

  add(call: Call): void {
    this.#calls.add(call);
    if (!this.#cancel) this.#beatIn(this.#site.plan.timeoutMs);
  }

  delete(call: Call): void {
    this.#calls.delete(call);
    if (this.closed) this.#beat();
  }

  /** Cuts them all short. */
  close(): void {
    this.closed = true;
    for (const call of this.#calls)
      call.abort(new TxwireError('CLOSED', 'The subscription closed before the handler finished.'));
    this.#beat();
  }

  #beatIn(delayMs: number): void {
    const { runtime } = this.#site.context;
    const waitMs = Math.min(delayMs, BEAT_MS);
    this.#beatAt = runtime.elapsed() + waitMs;
    this.#cancel = runtime.after(waitMs, this.#beat);
  }

  readonly #beat = (): void => {
    const { context, plan } = this.#site;
    const now = context.runtime.elapsed();
    const calls = [...this.#calls];
    if (this.stalled) {
      // There is no telling which of them blocked the loop, so each is charged an equal part.
      for (const call of calls) call.deadline += (now - this.#beatAt) * (1 - 1 / calls.length);
      this.#onStall();
    }
    let next = Number.POSITIVE_INFINITY;
    for (const call of calls) {
      if (call.deadline > now) next = Math.min(next, call.deadline);
      else {
        const message = `The handler took more than ${plan.timeoutMs} ms. Raise timeoutMs if it needs to.`;
        call.abort(new TxwireError('HANDLER_TIMEOUT', message));
      }
    }
    this.#cancel?.();
    this.#cancel = undefined;
    if (Number.isFinite(next)) this.#beatIn(next - now);
  };
}
