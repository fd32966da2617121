import { type Bus, type Subscription, TxwireError } from '@txwire/core';

type Subscriber = Pick<Subscription, 'close'>;

/** Everything that runs handlers on the app's bus: decorated methods, sagas, outside processors, triggers and the app's own calls. */
export class Subscribers {
  readonly #running = new Set<Subscriber>();
  #draining = false;

  /** Keeps what each of the bus's subscribing calls starts from now on. */
  watch(bus: Bus): void {
    for (const call of ['subscribe', 'subscribeTransactions', 'subscribeBatches', 'serve', 'intake'] as const)
      Object.assign(bus, { [call]: this.#keeping(bus[call].bind(bus)) });
    Object.assign(bus.triggers, { start: this.#keeping(bus.triggers.start.bind(bus.triggers)) });
  }

  /** Lets running handlers finish, and starts no more. The bus can still send. */
  async drain(timeoutMs: number | undefined): Promise<void> {
    this.#draining = true;
    await Promise.all([...this.#running].map((subscriber) => subscriber.close({ timeoutMs })));
  }

  #keeping(start: (...args: never[]) => Promise<Subscriber>): typeof start {
    return async (...args) => {
      if (this.#draining) throw shuttingDown();
      const started = await start(...args);
      // The drain does not wait for a start, which can take as long as the broker is down.
      if (this.#draining) {
        await started.close();
        throw shuttingDown();
      }
      const kept: Subscriber = {
        ...started,
        close: (options) => started.close(options).finally(() => this.#running.delete(kept)),
      };
      this.#running.add(kept);
      return kept;
    };
  }
}

const shuttingDown = (): TxwireError =>
  new TxwireError('CLOSED', 'The app is shutting down, so its bus starts no more handlers.');
