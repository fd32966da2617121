import { backoff, type ConsumeOptions, type Consumer, hasCode, sleep, within } from '@txwire/core/adapter';
import { CLOSE_TIMEOUT_MS, type Connection } from './connection.ts';
import { failure, ignore, unavailable } from './failures.ts';
import { Session } from './session.ts';
import { SilenceGuard } from './silence-guard.ts';
import { isStream, namesStream, streamRefusal } from './stream-queue.ts';
import { majorVersion, type Topology } from './topology.ts';

export interface ConsumerContext {
  readonly connection: Connection;
  readonly topology: Topology;
  readonly timeoutMs: number;
  onError(error: Error): void;
  onClose(consumer: QueueConsumer): void;
}

/** Keeps a session going, one after another. */
export class QueueConsumer implements Consumer {
  readonly ready: Promise<boolean>;
  readonly queue: string;
  refusal: Error | undefined;
  readonly #context: ConsumerContext;
  readonly #options: ConsumeOptions;
  readonly #stopping = new AbortController();
  readonly #guard = new SilenceGuard();
  #prefetch: number;
  #session: Session | undefined;

  constructor(context: ConsumerContext, options: ConsumeOptions) {
    this.queue = context.topology.queue(options.destination, options.group);
    this.#context = context;
    this.#options = options;
    this.#prefetch = options.prefetch;

    const first = this.#open();
    const outcome = first.then(
      () => true,
      (error) => (hasCode(error, 'BROKER_REFUSED') ? Promise.reject(error) : false),
    );
    this.ready = within(context.timeoutMs, outcome, () => false);
    this.ready.then(() => this.#keepConsuming(first), ignore);
  }

  get unacknowledged(): number {
    return this.#session?.unacknowledged ?? 0;
  }

  resize(prefetch: number): void {
    this.#prefetch = prefetch;
    this.#session?.resize(prefetch);
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    if (this.#session) await within(CLOSE_TIMEOUT_MS, this.#session.stop(), ignore);
  }

  async close(): Promise<void> {
    this.#stopping.abort();
    if (this.#session) await within(CLOSE_TIMEOUT_MS, this.#session.close(), ignore);
    this.#context.onClose(this);
  }

  async #keepConsuming(first: Promise<Session>): Promise<void> {
    const { signal } = this.#stopping;
    for (let attempt = first, failures = 1; ; attempt = this.#open(), failures++) {
      try {
        const session = await within(this.#context.timeoutMs, attempt, () => {
          // Another attempt would only wait behind this one, which ends with the connection at the latest.
          if (!signal.aborted) this.#context.onError(unavailable(`has not started a consumer of "${this.queue}" yet`));
          return attempt;
        });
        failures = 1;
        const reason = await session.ended;
        if (reason) throw failure(`go on consuming "${this.queue}"`, reason);
      } catch (error) {
        // A connection reports its own failures.
        if (!signal.aborted && !this.#context.connection.down) this.#context.onError(error as Error);
      }
      await sleep(backoff(failures, 100, 2000), signal);
      if (signal.aborted) return;
    }
  }

  async #open(): Promise<Session> {
    const { connection, topology } = this.#context;
    const { destination, group } = this.#options;
    let session: Session | undefined;
    try {
      await topology.declare(connection, destination, group);
      const channel = await connection.lastingChannel();
      session = new Session(channel, {
        queue: this.queue,
        consume: this.#guard.consumeOptions(channel),
        typeFromRoutingKey: topology.routesByType(destination),
        prefetch: this.#prefetch,
        onDelivery: (delivery) => this.#options.onDelivery(delivery),
      });
      if (majorVersion(channel) >= 4 && (await isStream(connection, this.queue))) throw streamRefusal(this.queue);
      this.#stopping.signal.throwIfAborted();
      this.#session = session;
      await session.start();
      this.#guard.watch(session);
      this.refusal = undefined;
      return session;
    } catch (cause) {
      void session?.close();
      if (!namesStream(cause) && this.#guard.learnFrom(cause)) return this.#open();
      const error = namesStream(cause) ? streamRefusal(this.queue) : failure(`consume "${this.queue}"`, cause);
      this.refusal = hasCode(error, 'BROKER_REFUSED') ? error : undefined;
      throw error;
    }
  }
}
