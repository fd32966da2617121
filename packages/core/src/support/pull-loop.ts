import type { ConsumeOptions, Consumer } from '../ports/broker.ts';
import { Bell } from './bell.ts';
import { backoff, within } from './time.ts';

/** How long `stop` and `close` wait for the server. Past that, it takes the deliveries back by itself. */
const CLOSE_MS = 2000;
const FIRST_RETRY_MS = 50;
const LONGEST_RETRY_MS = 1000;

const ignore = (): void => {};
const isLasting = (error: Error): boolean => 'code' in error && error.code === 'BROKER_REFUSED';

/** What a link gives to each of its consumers. */
export interface PullLoopHost {
  /** The link's open consumers. Each adds and removes itself. */
  readonly consumers: Set<Consumer>;
  /** Hears of each failure before `stop`, and whether the attempt before it failed in the same way. */
  onError(error: Error, repeated: boolean): void;
}

/**
 * A `Consumer`, less the broker's own commands. It calls `open`, then `pull` for as long as there is work, and sleeps
 * until `wake`. When either of the two fails it reports the error, waits, and opens again, until it is closed.
 */
export abstract class PullLoop<Host extends PullLoopHost> implements Consumer {
  readonly ready: Promise<boolean>;
  /** Resolves after `close`, once no `open` or `pull` is running. */
  protected ended!: Promise<void>;
  protected readonly host: Host;
  protected readonly options: ConsumeOptions;
  protected prefetch: number;
  protected stopped = false;
  protected closed = false;
  readonly #idle = new Bell();
  readonly #backoff = new Bell();
  #isOpen = false;
  #waking = false;
  #failures = 0;
  #lastError: Error | undefined;
  #closing: Promise<void> | undefined;

  constructor(host: Host, options: ConsumeOptions) {
    this.host = host;
    this.options = options;
    this.prefetch = options.prefetch;
    host.consumers.add(this);
    this.ready = new Promise((resolve, reject) => {
      // Not at once: a subclass's fields are set only after this constructor returns.
      this.ended = Promise.resolve().then(() => this.#run(resolve, reject));
    });
    this.ready.catch(() => this.close());
  }

  /** Finds or creates the subscription. It is called after `stop` too, for a broker whose deliveries need renewing. */
  protected abstract open(): Promise<void>;
  /** Deliveries that count against the prefetch: those not yet acknowledged, and those already asked for. */
  protected abstract readonly outstanding: number;
  /** Starts whatever is due, asking for at most `room` messages. Returns nothing if there is nothing to wait for. */
  protected abstract pull(room: number): Promise<void> | undefined;
  /** Tells the server to send no more. */
  protected abstract withdraw(): Promise<void>;
  /** Withdraws, sends the remaining acknowledgements, and returns the other deliveries to the server. */
  protected abstract giveBack(): Promise<void>;
  /** Ends timers and listeners. Called once and last, even if `giveBack` failed or has not finished. */
  protected release?(): void;

  get refusal(): Error | undefined {
    return this.#lastError && this.isRefusal(this.#lastError) ? this.#lastError : undefined;
  }

  resize(prefetch: number): void {
    this.prefetch = prefetch;
    this.wake();
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await within(CLOSE_MS, this.withdraw().catch(ignore), ignore);
  }

  close(): Promise<void> {
    this.stopped = this.closed = true;
    this.wake(true);
    this.#closing ??= within(CLOSE_MS, this.giveBack().catch(ignore), ignore).then(() => {
      this.release?.();
      this.host.consumers.delete(this);
    });
    return this.#closing;
  }

  /** Opens again without delay, and with no failure to report: after a reconnect, for example. */
  reopen(): void {
    this.#isOpen = false;
    this.wake(true);
  }

  /** Whether the error shows a server that is there and says no, as opposed to an outage. */
  protected isRefusal(error: Error): boolean {
    return isLasting(error);
  }

  /** Call when the server has served this consumer. It clears the refusal, and the next retry comes soon again. */
  protected served(): void {
    this.#failures = 0;
    this.#lastError = undefined;
  }

  /** Has `pull` called again. The wakes of one turn share a call, so that a run of acknowledgements makes one request. */
  protected wake(skipBackoff = false): void {
    if (skipBackoff) this.#backoff.ring();
    if (!this.#waking) process.nextTick(this.#ring);
    this.#waking = true;
  }

  readonly #ring = (): void => {
    this.#waking = false;
    this.#idle.ring();
  };

  async #run(onAttempt: (consuming: boolean) => void, onRefusal: (error: Error) => void): Promise<void> {
    for (let first = true; !this.closed; first = false) {
      try {
        if (this.#isOpen) await (this.pull(this.stopped ? 0 : this.prefetch - this.outstanding) ?? this.#idle.wait());
        else {
          await this.open();
          this.#isOpen = true;
          onAttempt(true);
        }
      } catch (thrown) {
        const error = thrown as Error;
        if (first && isLasting(error)) return onRefusal(error);
        onAttempt(false);
        if (!this.stopped) this.host.onError(error, error.message === this.#lastError?.message);
        this.#isOpen = false;
        this.#lastError = error;
        if (!this.closed) await this.#backoff.wait(backoff(++this.#failures, FIRST_RETRY_MS, LONGEST_RETRY_MS));
      }
    }
    onAttempt(false);
  }
}
