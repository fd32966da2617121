import { backoff, type ConsumeOptions, type Consumer, hasCode, sleep, within } from '@txwire/core/adapter';
import type { Msg } from 'nats';
import { CLOSE_TIMEOUT_MS, type Connection } from './connection.ts';
import { clientFailure, ignore, refused } from './failures.ts';
import { Lease } from './lease.ts';
import type { Address } from './names.ts';
import { Pulls, pullSubject } from './pulls.ts';
import type { Topology } from './topology.ts';

export interface Surroundings {
  readonly connection: Connection;
  readonly topology: Topology;
  /** The link's open consumers. Each adds and removes itself. */
  readonly consumers: Set<Consumer>;
  report(error: Error): void;
}

/** Pulls from a durable while there is room in the prefetch. After any trouble it looks the durable up again. */
export class DurableConsumer implements Consumer {
  readonly ready: Promise<boolean>;
  refusal: Error | undefined;
  readonly #link: Surroundings;
  readonly #address: Address;
  readonly #options: ConsumeOptions;
  readonly #stopping = new AbortController();
  #prefetch: number;
  #lease: Lease | undefined;
  #pulls: Pulls | undefined;
  /** True from when the durable is found until there is trouble. */
  #pulling = false;
  #refillScheduled = false;
  #failures = 0;
  #closed: Promise<void> | undefined;

  constructor(link: Surroundings, address: Address, options: ConsumeOptions) {
    this.#link = link;
    this.#address = address;
    this.#options = options;
    this.#prefetch = options.prefetch;
    link.consumers.add(this);
    link.connection.on('down', this.#onDown).on('denied', this.#onDenied);
    this.ready = this.#attach().then(
      () => true,
      async (error) => {
        if (hasCode(error, 'BROKER_REFUSED')) {
          await this.close();
          throw error;
        }
        void this.#recover(error);
        return false;
      },
    );
    this.ready.catch(ignore);
  }

  resize(prefetch: number): void {
    const shrinks = prefetch < this.#prefetch;
    this.#prefetch = prefetch;
    if (shrinks && this.#room() < 0) void this.#pulls?.withdraw();
    this.#scheduleRefill();
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    this.#pulling = false;
    await this.#pulls?.withdraw();
  }

  close(): Promise<void> {
    this.#closed ??= this.#close();
    return this.#closed;
  }

  async #close(): Promise<void> {
    const { connection, consumers } = this.#link;
    await this.stop();
    connection.off('down', this.#onDown).off('denied', this.#onDenied);
    if (connection.down) this.#lease?.revoke();
    else if (this.#lease) await within(CLOSE_TIMEOUT_MS, this.#lease.giveBack(), ignore);
    consumers.delete(this);
  }

  async #attach(): Promise<void> {
    const { connection, topology } = this.#link;
    const { signal } = this.#stopping;
    await this.#pulls?.withdraw();
    const durable = await topology.prepareToConsume(this.#address, this.#options.group);
    const client = await connection.client();
    const old = this.#lease;
    if (signal.aborted) return;
    if (!old || old.revoked || old.durable.created !== durable.created) {
      this.#lease = new Lease(client, durable, () => this.#scheduleRefill());
      // Reclaiming covers the old lease's deliveries too, and keeps them in order with those that never arrived.
      old?.revoke();
      await (this.#options.sole ? this.#lease.reclaim() : old?.giveBack());
    }
    const lease = this.#lease as Lease;
    if (signal.aborted) return;
    if (lease.revoked) throw clientFailure('start consuming', 'the connection was lost');
    this.#pulls = new Pulls(client, durable, {
      onMessage: (raw) => this.#receive(lease, raw),
      onEnd: (problem) => {
        if (problem) return this.#interrupt(problem);
        // A pull that was withdrawn after trouble shows nothing about the durable.
        if (!this.#pulling) return;
        this.#failures = 0;
        this.refusal = undefined;
        this.#scheduleRefill();
      },
    });
    this.#pulling = true;
    this.#scheduleRefill();
  }

  #receive(lease: Lease, raw: Msg): void {
    if (this.#pulling) this.refusal = undefined;
    const delivery = lease.take(raw, this.#address);
    if (!this.#stopping.signal.aborted) this.#options.onDelivery(delivery);
  }

  #room(): number {
    return this.#prefetch - (this.#lease?.size ?? 0) - (this.#pulls?.expected ?? 0);
  }

  #scheduleRefill(): void {
    if (this.#refillScheduled) return;
    this.#refillScheduled = true;
    process.nextTick(() => {
      this.#refillScheduled = false;
      this.#refill();
    });
  }

  /** Asks in large steps, unless nothing at all is on its way. */
  #refill(): void {
    const room = this.#room();
    if (!this.#pulling || !this.#pulls || room < (this.#pulls.expected > 0 ? this.#prefetch / 4 : 1)) return;
    try {
      this.#pulls.request(room);
    } catch (cause) {
      this.#interrupt(clientFailure(`pull from "${this.#address.destination}"`, cause));
    }
  }

  readonly #onDown = (error: Error): void => {
    this.#lease?.revoke();
    this.#interrupt(error);
    this.#pulls?.abandon();
  };

  readonly #onDenied = (subject: string): void => {
    const durable = this.#lease?.durable;
    if (!durable) return;
    const { stream_name, name } = durable;
    if (subject === pullSubject(stream_name, name) || subject.startsWith(`$JS.ACK.${stream_name}.${name}.`)) {
      this.#interrupt(refused(`does not permit this user to publish to "${subject}"`));
    }
  };

  #interrupt(problem: Error): void {
    if (!this.#pulling) return;
    this.#pulling = false;
    void this.#recover(problem);
  }

  async #recover(problem: Error): Promise<void> {
    const { signal } = this.#stopping;
    if (signal.aborted) return;
    this.refusal = hasCode(problem, 'BROKER_REFUSED') ? problem : undefined;
    // A connection reports its own failures.
    if (!this.#link.connection.down) this.#link.report(problem);
    await sleep(backoff(++this.#failures, 100, 1000), signal);
    if (!signal.aborted) this.#attach().catch((error) => void this.#recover(error));
  }
}
