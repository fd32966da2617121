import { within } from '@txwire/core/adapter';
import type { ConsumerInfo, Msg, NatsConnection, Subscription } from 'nats';
import { CLOSE_TIMEOUT_MS, inboxOf } from './connection.ts';
import { clientFailure, ignore, refused, unavailable } from './failures.ts';
import { API, NANOS_PER_MS } from './jetstream.ts';

const EXPIRES_MS = 3000;
const GRACE_MS = 1500;
/** The server drops a client that has 64 MiB waiting to be written. */
const PULL_BYTES = 8 * 1024 * 1024;
const MAX_OPEN = 4;
/** How long the server may keep a pull that this process has given up. */
export const PULL_LIFE_MS = EXPIRES_MS + GRACE_MS;

export interface PullEvents {
  onMessage(message: Msg): void;
  /** A pull has ended, with a problem if the durable refuses it, may be gone, or may have a new leader. */
  onEnd(problem: Error | undefined): void;
}

interface Pull {
  readonly batch: number;
  readonly maxBytes: number;
  remaining: number;
  readonly subscription: Subscription;
  readonly timer: NodeJS.Timeout;
}

/** The open requests for a durable's messages. Each has its own inbox, so it is always known how many may still come. */
export class Pulls {
  /** How many messages the server may still send. */
  expected = 0;
  /** How many there have been. */
  opened = 0;
  readonly #client: NatsConnection;
  readonly #durable: ConsumerInfo;
  readonly #events: PullEvents;
  readonly #open = new Set<Pull>();

  constructor(client: NatsConnection, durable: ConsumerInfo, events: PullEvents) {
    this.#client = client;
    this.#durable = durable;
    this.#events = events;
  }

  get size(): number {
    return this.#open.size;
  }

  request(count: number): void {
    if (this.#open.size >= MAX_OPEN) return;
    const { stream_name, name, config } = this.#durable;
    const bytes = Math.max(PULL_BYTES, 2 * (this.#client.info?.max_payload ?? 0));
    const request = {
      batch: Math.min(count, config.max_batch || count),
      max_bytes: Math.min(bytes, config.max_bytes || bytes),
      expires: Math.min(EXPIRES_MS * NANOS_PER_MS, config.max_expires || Number.POSITIVE_INFINITY),
    };
    const reply = inboxOf(this.#client);
    const pull: Pull = {
      batch: request.batch,
      maxBytes: request.max_bytes,
      remaining: request.batch,
      subscription: this.#client.subscribe(reply, {
        callback: (error, message) => {
          if (error) this.#end(pull, clientFailure('subscribe to an inbox', error));
          else this.#receive(pull, message);
        },
      }),
      timer: setTimeout(() => void this.#giveUp(pull), PULL_LIFE_MS),
    };
    this.#open.add(pull);
    this.opened++;
    this.expected += pull.remaining;
    this.#client.publish(pullSubject(stream_name, name), JSON.stringify(request), { reply });
  }

  /** Ends the open pulls, and still takes what the server had sent for them. */
  async withdraw(): Promise<void> {
    await Promise.all(
      [...this.#open].map(async (pull) => {
        await this.#drain(pull);
        this.#end(pull, undefined);
      }),
    );
  }

  abandon(): void {
    for (const pull of this.#open) this.#end(pull, undefined);
  }

  #receive(pull: Pull, message: Msg): void {
    if (!this.#open.has(pull)) return;
    if (message.reply) {
      pull.remaining--;
      this.expected--;
      this.#events.onMessage(message);
      if (pull.remaining === 0) this.#end(pull, undefined);
      return;
    }
    this.#end(pull, this.#problem(pull, message.headers?.status ?? ''));
  }

  #problem({ batch, remaining, maxBytes }: Pull, status: string): Error | undefined {
    const { name } = this.#durable;
    if (/^409 Message Size Exceeds MaxBytes/i.test(status)) {
      // After other messages this only means that the pull is full.
      if (remaining < batch) return undefined;
      return refused(
        `durable "${name}" cannot deliver its next message in a pull of ${maxBytes} bytes. Raise its max_bytes`,
      );
    }
    if (/^40[48]|^409 Batch Completed/i.test(status)) return undefined;
    return (status.startsWith('400') ? refused : unavailable)(`ended a pull from "${name}": ${status}`);
  }

  /** The answer may only be waiting to be read, if this process was busy. */
  async #giveUp(pull: Pull): Promise<void> {
    await this.#drain(pull);
    this.#end(pull, unavailable(`did not answer a pull from "${this.#durable.name}"`));
  }

  /** The first round trip lets a pull that is being served finish, so that no message is left with nowhere to go. */
  async #drain({ subscription }: Pull): Promise<void> {
    const drained = this.#client.flush().then(() => subscription.drain());
    await within(CLOSE_TIMEOUT_MS, drained.catch(ignore), ignore);
  }

  #end(pull: Pull, problem: Error | undefined): void {
    if (!this.#open.delete(pull)) return;
    clearTimeout(pull.timer);
    pull.subscription.unsubscribe();
    this.expected -= pull.remaining;
    this.#events.onEnd(problem);
  }
}

export function pullSubject(stream: string, durable: string): string {
  return `${API}.CONSUMER.MSG.NEXT.${stream}.${durable}`;
}
