import { TxwireError } from '../errors.ts';
import { Roster } from '../support/roster.ts';
import type { Call } from './call.ts';
import type { Site } from './work.ts';

/** A subscription's calls in progress. One timer cuts short those that pass their deadlines. */
export class Timeouts {
  readonly #site: Site;
  readonly #calls = new Roster<Call>();
  #cancel: (() => void) | undefined;
  #closed = false;

  constructor(site: Site) {
    this.#site = site;
  }

  add(call: Call): void {
    const { context, plan } = this.#site;
    this.#calls.add(call);
    this.#cancel ??= context.runtime.after(plan.timeoutMs, this.#check);
  }

  delete(call: Call): void {
    this.#calls.delete(call);
    if (this.#closed) this.#check();
  }

  /** Cuts them all short. */
  close(): void {
    this.#closed = true;
    for (const call of this.#calls)
      call.abort(new TxwireError('CLOSED', 'The subscription closed before the handler finished.'));
    this.#check();
  }

  readonly #check = (): void => {
    const { context, plan } = this.#site;
    const now = context.runtime.now();
    let next = Number.POSITIVE_INFINITY;
    for (const call of this.#calls) {
      if (call.deadline > now) next = Math.min(next, call.deadline);
      else {
        const message = `The handler took more than ${plan.timeoutMs} ms. Raise timeoutMs if it needs to.`;
        call.abort(new TxwireError('HANDLER_TIMEOUT', message));
      }
    }
    this.#cancel?.();
    this.#cancel = Number.isFinite(next) ? context.runtime.after(next - now, this.#check) : undefined;
  };
}
