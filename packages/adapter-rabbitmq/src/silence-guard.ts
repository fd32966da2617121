import { describeError } from '@txwire/core/adapter';
import type { Channel, Options } from 'amqplib';
import type { Session } from './session.ts';
import { majorVersion } from './topology.ts';

const CANCEL_ON_FAILURE = 'x-cancel-on-ha-failover';
const FIRST_IDLE_MS = 2000;
const LONGEST_IDLE_MS = 60_000;

/**
 * When a queue is deleted and made again at once, version 3 moves its consumers over without a word, and a quorum
 * queue's messages then never reach them. Classic queues accept an argument that asks for a cancel instead. Quorum
 * queues refuse it and give no other sign, so an idle session on one is replaced, less often the longer it lasts.
 */
export class SilenceGuard {
  #quorum = false;
  #idleMs = FIRST_IDLE_MS;

  consumeOptions(channel: Channel): Options.Consume {
    return this.#quorum || majorVersion(channel) >= 4 ? {} : { arguments: { [CANCEL_ON_FAILURE]: true } };
  }

  /** Whether this failure only showed the queue to be a quorum queue, so that another attempt will work. */
  learnFrom(error: unknown): boolean {
    if (this.#quorum || !describeError(error).includes(`invalid arg '${CANCEL_ON_FAILURE}'`)) return false;
    this.#quorum = true;
    return true;
  }

  watch(session: Session): void {
    if (!this.#quorum) return;
    let seen = 0;
    const look = (): void => {
      const idle = session.received === seen && session.unacknowledged === 0;
      seen = session.received;
      this.#idleMs = idle ? Math.min(2 * this.#idleMs, LONGEST_IDLE_MS) : FIRST_IDLE_MS;
      if (idle) void session.close();
      else timer = setTimeout(look, this.#idleMs).unref();
    };
    let timer = setTimeout(look, this.#idleMs).unref();
    void session.ended.then(() => clearTimeout(timer));
  }
}
