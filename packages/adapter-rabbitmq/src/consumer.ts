import { type ConsumeOptions, PullLoop, type PullLoopHost, within } from '@txwire/core/adapter';
import type { Connection } from './connection.ts';
import { failure, unavailable } from './failures.ts';
import { Session } from './session.ts';
import { SilenceGuard } from './silence-guard.ts';
import { isStream, namesStream, streamRefusal } from './stream-queue.ts';
import { majorVersion, type Topology } from './topology.ts';

export interface ConsumerHost extends PullLoopHost {
  readonly connection: Connection;
  readonly topology: Topology;
  readonly timeoutMs: number;
}

/** Consumes a queue through one channel after another. The server pushes the messages, and enforces the prefetch. */
export class QueueConsumer extends PullLoop<ConsumerHost> {
  readonly queue: string;
  readonly #guard = new SilenceGuard();
  #starting: Promise<void> | undefined;
  #session: Session | undefined;
  /** Whether the server has given this start a channel, so that only the queue is yet to answer. */
  #hasChannel = false;
  /** Kept through the reconnects that follow: the server ends the connection of a consumer that it cannot start. */
  #unanswered: Error | undefined;

  constructor(host: ConsumerHost, queue: string, options: ConsumeOptions) {
    super(host, options);
    this.queue = queue;
  }

  get outstanding(): number {
    return this.#session?.unacknowledged ?? 0;
  }

  override get refusal(): Error | undefined {
    return super.refusal ?? (this.host.connection.down ? undefined : this.#unanswered);
  }

  override resize(prefetch: number): void {
    super.resize(prefetch);
    this.#session?.resize(prefetch);
  }

  /** An attempt that takes too long is waited for again. A second one would only queue behind it. */
  protected async open(): Promise<void> {
    if (this.stopped) return;
    this.#starting ??= this.#start().catch((error) => {
      this.#starting = undefined;
      throw error;
    });
    await within(this.host.timeoutMs, this.#starting, () => {
      if (!this.#hasChannel) throw unavailable(`has not started a consumer of "${this.queue}" yet`);
      this.#unanswered = unavailable(`answers, but its queue "${this.queue}" does not. It may have no leader`);
      throw this.#unanswered;
    });
    this.#starting = this.#unanswered = undefined;
    this.served();
  }

  /** There is nothing to ask for, so this only waits for the channel to end. */
  protected pull(): Promise<void> | undefined {
    if (this.stopped) return undefined;
    return this.#session?.ended.then((reason) => {
      if (reason) throw failure(`go on consuming "${this.queue}"`, reason);
      this.reopen();
    });
  }

  protected async withdraw(): Promise<void> {
    await this.#session?.stop();
  }

  protected async giveBack(): Promise<void> {
    await this.#session?.close();
  }

  async #start(): Promise<void> {
    const { connection, topology } = this.host;
    const { destination, group } = this.options;
    let session: Session | undefined;
    this.#hasChannel = false;
    try {
      await topology.declare(connection, destination, group);
      const channel = await connection.lastingChannel();
      this.#hasChannel = true;
      session = new Session(channel, {
        queue: this.queue,
        consume: this.#guard.consumeOptions(channel),
        typeFromRoutingKey: topology.routesByType(destination),
        prefetch: this.prefetch,
        onDelivery: (delivery) => this.options.onDelivery(delivery),
      });
      if (majorVersion(channel) >= 4 && (await isStream(connection, this.queue))) throw streamRefusal(this.queue);
      if (this.stopped) throw unavailable(`consumer of "${this.queue}" was stopped before it started`);
      this.#session = session;
      await session.start();
      this.#guard.watch(session);
    } catch (cause) {
      void session?.close();
      if (!namesStream(cause) && this.#guard.learnFrom(cause)) return this.#start();
      throw namesStream(cause) ? streamRefusal(this.queue) : failure(`consume "${this.queue}"`, cause);
    }
  }
}
