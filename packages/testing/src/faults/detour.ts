import type { Link, Outgoing, Runtime } from '@txwire/core/adapter';

interface Parcel {
  readonly destination: string;
  readonly message: Outgoing;
  /** Goes on as soon as a later message has passed it. */
  readonly untilOvertaken: boolean;
  cancelTimer(): void;
  sending?: Promise<void> | undefined;
}

const RETRY_MS = 100;

/** Messages that were confirmed to their publisher, and have yet to reach the real broker. */
export class Detour {
  readonly #parcels = new Set<Parcel>();
  readonly #link: Link;
  readonly #runtime: Runtime;
  readonly #onError: (error: Error) => void;
  #closing = false;

  constructor(link: Link, runtime: Runtime, onError: (error: Error) => void) {
    this.#link = link;
    this.#runtime = runtime;
    this.#onError = onError;
  }

  count(destination: string): number {
    return [...this.#parcels].filter((parcel) => parcel.destination === destination).length;
  }

  keep(destination: string, message: Outgoing, delayMs: number, untilOvertaken: boolean): void {
    const cancelTimer = this.#runtime.after(delayMs, () => this.#send(parcel));
    const parcel: Parcel = { destination, message, untilOvertaken, cancelTimer };
    this.#parcels.add(parcel);
  }

  /** Sends on the messages that waited for a later one to this destination. */
  overtake(destination: string): void {
    for (const parcel of this.#parcels) {
      if (parcel.untilOvertaken && parcel.destination === destination) void this.#send(parcel);
    }
  }

  async flush(): Promise<void> {
    await Promise.all([...this.#parcels].map((parcel) => this.#send(parcel)));
  }

  close(): Promise<void> {
    this.#closing = true;
    return this.flush();
  }

  #send(parcel: Parcel): Promise<void> {
    parcel.cancelTimer();
    parcel.sending ??= this.#link.publish(parcel.destination, [parcel.message]).then(([result]) => {
      this.#parcels.delete(parcel);
      if (result?.outcome === 'unknown' && !this.#closing)
        this.keep(parcel.destination, parcel.message, RETRY_MS, false);
      else if (result && 'error' in result) this.#onError(result.error);
    });
    return parcel.sending;
  }
}
