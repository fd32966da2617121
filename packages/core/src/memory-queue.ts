import type { ConsumeOptions, Consumer, WireMessage } from './ports/broker.ts';
import type { Runtime } from './ports/runtime.ts';

export interface QueueEntry {
  readonly position: number;
  readonly brokerId: string;
  read(): WireMessage;
}

interface Lease {
  readonly entry: QueueEntry;
  revoked: boolean;
}

interface Reader {
  readonly options: ConsumeOptions;
  readonly leases: Set<Lease>;
  prefetch: number;
  stopped: boolean;
}

/** One subscription of the memory broker: its messages, and the consumers that compete for them. */
export class MemoryQueue {
  readonly #runtime: Runtime;
  readonly #readers = new Set<Reader>();
  /** The readers with room for a delivery, next turn first. */
  readonly #hungry = new Set<Reader>();
  /** Two stacks make a queue: new entries go on `#arriving`, and leave from the end of `#leaving`. */
  #arriving: QueueEntry[] = [];
  #leaving: QueueEntry[] = [];
  /** Given back unacknowledged, oldest last. All are older than those never delivered. */
  #returned: QueueEntry[] = [];
  #scheduled = false;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  /** Entries not yet acknowledged, delivered or not. */
  get size(): number {
    return [...this.#readers].reduce((sum, reader) => sum + reader.leases.size, this.#waiting);
  }

  get consumers(): number {
    return this.#readers.size;
  }

  get #waiting(): number {
    return this.#arriving.length + this.#leaving.length + this.#returned.length;
  }

  add(entry: QueueEntry): void {
    this.#arriving.push(entry);
    this.#schedule();
  }

  /** A new queue with all that this one keeps. */
  fork(): MemoryQueue {
    const fork = new MemoryQueue(this.#runtime);
    const leased = [...this.#readers].flatMap((reader) => [...reader.leases].map((lease) => lease.entry));
    fork.#leaving = [...leased, ...this.#returned, ...this.#leaving, ...this.#arriving].sort(oldestLast);
    return fork;
  }

  clear(): void {
    this.#arriving = [];
    this.#leaving = [];
    this.#returned = [];
    for (const reader of this.#readers) this.#revoke(reader);
  }

  consume(options: ConsumeOptions): Consumer {
    const reader: Reader = { options, leases: new Set(), prefetch: options.prefetch, stopped: false };
    this.#readers.add(reader);
    this.#review(reader);
    return {
      ready: Promise.resolve(true),
      resize: (prefetch) => {
        reader.prefetch = prefetch;
        this.#review(reader);
      },
      stop: async () => {
        reader.stopped = true;
        this.#review(reader);
      },
      close: async () => {
        reader.stopped = true;
        this.#readers.delete(reader);
        this.#returned = this.#returned.concat(this.#revoke(reader)).sort(oldestLast);
        this.#schedule();
      },
    };
  }

  #revoke(reader: Reader): QueueEntry[] {
    const leases = [...reader.leases];
    for (const lease of leases) lease.revoked = true;
    reader.leases.clear();
    this.#review(reader);
    return leases.map((lease) => lease.entry);
  }

  #review(reader: Reader): void {
    if (!reader.stopped && reader.leases.size < reader.prefetch) this.#hungry.add(reader);
    else this.#hungry.delete(reader);
    this.#schedule();
  }

  #schedule(): void {
    if (this.#scheduled || this.#hungry.size === 0 || this.#waiting === 0) return;
    this.#scheduled = true;
    this.#runtime.after(0, () => {
      // Only what waits now, or a consumer that publishes to itself would never let the event loop turn.
      for (let left = this.#waiting; left > 0 && this.#deliverNext(); left--);
      this.#scheduled = false;
      this.#schedule();
    });
  }

  #deliverNext(): boolean {
    const [reader] = this.#hungry;
    if (!reader) return false;
    if (this.#leaving.length === 0) this.#leaving = this.#arriving.splice(0).reverse();
    const redelivered = this.#returned.length > 0;
    const entry = (redelivered ? this.#returned : this.#leaving).pop();
    if (!entry) return false;

    const lease: Lease = { entry, revoked: false };
    reader.leases.add(lease);
    this.#hungry.delete(reader);
    this.#review(reader);
    reader.options.onDelivery({
      message: entry.read(),
      redelivered,
      brokerId: entry.brokerId,
      get revoked() {
        return lease.revoked;
      },
      ack: () => {
        if (reader.leases.delete(lease)) this.#review(reader);
      },
    });
    return true;
  }
}

function oldestLast(a: QueueEntry, b: QueueEntry): number {
  return b.position - a.position;
}
