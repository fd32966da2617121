import { TxwireError } from '../model/errors.ts';
import type { Delivery } from '../ports/broker.ts';
import { Job } from '../support/job.ts';
import { Semaphore } from '../support/semaphore.ts';
import { aborted, withDeadline } from '../support/time.ts';
import type { ReceiveContext, SubscriptionBasics } from './context.ts';
import { needsSoleConsumer } from './feeds.ts';
import { Lease } from './lease.ts';
import { Receipt } from './receipt.ts';
import { Receiver } from './receiver.ts';
import { Registration } from './registration.ts';
import type { SubscriptionSettings } from './settings.ts';
import { Takers } from './types/takers.ts';
import { TypeRecord } from './types/type-record.ts';

/** A message that the app's own consumer has read. */
export type Received = Omit<Delivery, 'ack' | 'revoked'>;

/** Starts and stops a subscription's receiver, as the user, the other replicas and triggers require. */
export class SubscriptionControl {
  readonly subscription: SubscriptionSettings;
  readonly #context: SubscriptionBasics;
  readonly #changing = new Semaphore(1);
  /** Why it is not to run now. */
  readonly #pauses = new Set<string>();
  readonly #closing = new AbortController();
  readonly #accepted = new Set<(error: Error) => void>();
  readonly #job: Job;
  readonly #leave: () => void;
  #receiver: Receiver | undefined;
  #lease: Lease | undefined;
  #closed = false;

  constructor(context: ReceiveContext, subscription: SubscriptionSettings) {
    this.subscription = subscription;
    const { namespace, declaration } = subscription;
    const typeRecord = new TypeRecord(context, namespace);
    const takers = declaration && new Takers(context, namespace, declaration, typeRecord);
    const registration = new Registration(context, subscription);
    this.#context = { ...context, subscription, registration, typeRecord, takers };
    this.#leave = context.replicas.add(() => ({
      namespace,
      declaration: declaration?.id,
      consuming: this.#receiver !== undefined,
      behind: this.#receiver?.behind,
    }));
    this.#job = new Job(context, () => this.apply());
  }

  get inHand(): number {
    return this.#receiver?.inHand ?? 0;
  }

  get problem(): string | undefined {
    return this.#receiver?.problem;
  }

  /** Takes effect with the next `apply`. */
  setPaused(cause: string, paused: boolean): void {
    if (paused) this.#pauses.add(cause);
    else this.#pauses.delete(cause);
  }

  /** Looks for held rows that can run. */
  wake(): void {
    this.#receiver?.wake();
  }

  /** Starts or stops the receiver to match what is wanted. */
  async apply(): Promise<void> {
    const release = await this.#changing.acquire();
    try {
      const wanted = !this.#closed && this.#pauses.size === 0;
      if (wanted && needsSoleConsumer(this.subscription) && !this.#lease) {
        const lease = new Lease(this.#context, this.#job.wake);
        await lease.take().catch(async (error) => {
          await lease.release();
          throw error;
        });
        this.#lease = lease;
      }
      if (wanted && (this.#lease?.held ?? true)) await this.#start();
      else await this.#stop();
      if (wanted) return;
      await this.#lease?.release().catch(this.#context.report);
      this.#lease = undefined;
    } finally {
      release();
    }
  }

  /** Resolves once the message is durably handled or held. */
  accept(received: Received): Promise<void> {
    return new Promise((resolve, reject) => {
      if (!this.#receiver || this.#closed) throw closed();
      const ack = (): void => {
        this.#accepted.delete(reject);
        resolve();
      };
      this.#accepted.add(reject);
      const { message, redelivered, brokerId } = received;
      this.#receiver.accept(new Receipt('app', { message, redelivered, brokerId, ack }));
    });
  }

  async close(deadline: AbortSignal): Promise<void> {
    this.#closed = true;
    aborted(deadline).then(() => this.#closing.abort());
    await Promise.all([this.#job.stop(), this.apply()]);
    this.#leave();
    await Promise.race([
      aborted(deadline),
      Promise.all([this.#context.takers?.stop(), this.#context.typeRecord.stop()]),
    ]);
  }

  async #start(): Promise<void> {
    if (this.#receiver) return;
    const { registration, typeRecord, replicas, takers } = this.#context;
    await Promise.all([registration.recall(), typeRecord.start()]);
    this.#receiver = await Receiver.open(this.#context);
    try {
      await replicas.checkIn();
      await takers?.start();
      if (this.subscription.source === 'broker') await this.#receiver.consume();
      if (this.subscription.source !== 'store') await registration.record();
    } catch (error) {
      await this.#stop();
      throw error;
    }
  }

  async #stop(): Promise<void> {
    const receiver = this.#receiver;
    if (!receiver) return;
    const { runtime } = this.#context;
    if (this.#closed) await receiver.stop(this.#closing.signal);
    else
      await withDeadline(this.subscription.timeoutMs + 5000, runtime, (deadline) =>
        receiver.stop(AbortSignal.any([deadline, this.#closing.signal])),
      );
    this.#receiver = undefined;
    for (const reject of this.#accepted) reject(closed());
    this.#accepted.clear();
  }
}

const closed = (): TxwireError =>
  new TxwireError(
    'CLOSED',
    'The subscription is closed. Leave the message unacknowledged, so that it is delivered again.',
  );
