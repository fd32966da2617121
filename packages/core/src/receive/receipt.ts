import type { Delivery } from '../ports/broker.ts';
import { invariant } from '../support/invariant.ts';

/** Acknowledges a delivery once every fragment in it is handled or held. */
export class Receipt {
  readonly path: string;
  readonly delivery: Delivery;
  /** It came by the subscription's inbox, and so says nothing of its queue's bindings. */
  repaired = false;
  readonly #onAck: (() => void) | undefined;
  #pending = 1;

  constructor(path: string, delivery: Delivery, onAck?: () => void) {
    this.path = path;
    this.delivery = delivery;
    this.#onAck = onAck;
  }

  /** One more `settle` is needed. */
  share(): this {
    invariant(this.#pending++ > 0, 'a delivery was acknowledged before all of it was kept');
    return this;
  }

  settle(): void {
    invariant(this.#pending > 0, 'a delivery was acknowledged twice');
    if (--this.#pending > 0) return;
    this.delivery.ack();
    this.#onAck?.();
  }
}
