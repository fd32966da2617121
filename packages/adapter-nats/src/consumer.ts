import { type ConsumeOptions, PullLoop, type PullLoopHost } from '@txwire/core/adapter';
import type { Msg } from 'nats';
import type { Connection } from './connection.ts';
import { clientFailure, refused } from './failures.ts';
import { Lease } from './lease.ts';
import type { Address } from './names.ts';
import { PULL_LIFE_MS, Pulls, pullSubject } from './pulls.ts';
import type { Topology } from './topology.ts';

export interface ConsumerHost extends PullLoopHost {
  readonly connection: Connection;
  readonly topology: Topology;
}

/** Pulls from a durable while there is room in the prefetch. After any failure it looks the durable up again. */
export class DurableConsumer extends PullLoop<ConsumerHost> {
  readonly #address: Address;
  #lease: Lease | undefined;
  #pulls: Pulls | undefined;
  /** What has gone wrong since the durable was last found. The next `pull` throws it. */
  #problem: Error | undefined;
  #interruptedAt = Number.NEGATIVE_INFINITY;

  constructor(host: ConsumerHost, address: Address, options: ConsumeOptions) {
    super(host, options);
    this.#address = address;
    host.connection.on('down', this.#onDown).on('denied', this.#onDenied);
  }

  override resize(prefetch: number): void {
    if (prefetch < this.prefetch && prefetch < this.outstanding) void this.withdraw();
    super.resize(prefetch);
  }

  reads(destination: string, group: string | undefined): boolean {
    return this.options.destination === destination && this.options.group === group;
  }

  /** Returns a function that says how many of its pulls the server can have had at once since this call. */
  countPulls(): () => number {
    const [pulls, startedAt] = [this.#pulls, performance.now()];
    const ended = pulls ? pulls.opened - pulls.size : 0;
    return () =>
      pulls && pulls === this.#pulls && startedAt - this.#interruptedAt > PULL_LIFE_MS
        ? pulls.opened - ended
        : Number.POSITIVE_INFINITY;
  }

  protected get outstanding(): number {
    return (this.#lease?.size ?? 0) + (this.#pulls?.expected ?? 0);
  }

  protected async open(): Promise<void> {
    if (this.stopped) return;
    const { connection, topology } = this.host;
    await this.withdraw();
    const durable = await topology.prepareToConsume(this.#address, this.options.group);
    const client = await connection.client();
    const old = this.#lease;
    if (this.stopped) return;
    if (!old || old.revoked || old.durable.created !== durable.created) {
      this.#lease = new Lease(client, durable, () => this.wake());
      // Reclaiming covers the old lease's deliveries too, and keeps them in order with those that never arrived.
      old?.revoke();
      await (this.options.sole ? this.#lease.reclaim() : old?.giveBack());
    }
    const lease = this.#lease as Lease;
    if (lease.revoked) throw clientFailure('start consuming', 'the connection was lost');
    this.#problem = undefined;
    this.#pulls = new Pulls(client, durable, {
      onMessage: (raw) => this.#receive(lease, raw),
      onEnd: (problem) => {
        if (problem) return this.#interrupt(problem);
        // A pull that was withdrawn after a failure does not show that the durable works.
        if (!this.#problem) this.served();
        this.wake();
      },
    });
  }

  /** Asks in large steps, unless nothing at all is on its way. Requests overlap, so there is nothing to wait for. */
  protected pull(room: number): undefined {
    if (this.stopped) return;
    if (this.#problem) throw this.#problem;
    try {
      if (this.#pulls && room >= (this.#pulls.expected > 0 ? this.prefetch / 4 : 1)) this.#pulls.request(room);
    } catch (cause) {
      this.#problem = clientFailure(`pull from "${this.#address.destination}"`, cause);
      throw this.#problem;
    }
  }

  protected async withdraw(): Promise<void> {
    await this.#pulls?.withdraw();
  }

  protected async giveBack(): Promise<void> {
    await this.withdraw();
    if (!this.host.connection.down) await this.#lease?.giveBack();
  }

  protected override release(): void {
    this.#lease?.revoke();
    this.#pulls?.abandon();
    this.host.connection.off('down', this.#onDown).off('denied', this.#onDenied);
  }

  #receive(lease: Lease, raw: Msg): void {
    if (!this.#problem) this.served();
    const delivery = lease.take(raw, this.#address);
    if (!this.stopped) this.options.onDelivery(delivery);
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
    // From 2.14, a domain and an account can come before the stream.
    const isAck = subject.startsWith('$JS.ACK.') && subject.includes(`.${stream_name}.${name}.`);
    if (isAck || subject === pullSubject(stream_name, name)) {
      this.#interrupt(refused(`does not permit this user to publish to "${subject}"`));
    }
  };

  #interrupt(problem: Error): void {
    this.#problem ??= problem;
    this.#interruptedAt = performance.now();
    this.wake();
  }
}
