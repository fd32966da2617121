import type { ConsumerInfo } from 'nats';
import { NANOS_PER_MS } from './jetstream.ts';

/**
 * Counts what durables have yet to give out. Versions 2.9 and 2.10 can go on counting a delivery as unacknowledged after
 * its message has left the stream, and repair would wait for that one for ever. So unacknowledged deliveries are left
 * out once a durable with open pulls has redelivered none for two ack waits: each is then in hand somewhere, or gone.
 */
export class Backlogs {
  /** By durable, the last delivery before it fell silent, and when that was first seen. */
  readonly #silences = new Map<string, { mark: string; since: number }>();

  of({
    stream_name,
    name,
    created,
    config,
    delivered,
    num_pending,
    num_ack_pending,
    num_waiting,
  }: ConsumerInfo): number {
    const key = `${stream_name} ${name}`;
    if (num_pending > 0 || num_ack_pending === 0) {
      this.#silences.delete(key);
      return num_pending + num_ack_pending;
    }
    const mark = `${created} ${delivered.consumer_seq}`;
    const known = this.#silences.get(key);
    const silence = known?.mark === mark ? known : { mark, since: performance.now() };
    this.#silences.set(key, silence);
    const waitMs = Math.max(config.ack_wait ?? 0, ...(config.backoff ?? [])) / NANOS_PER_MS;
    return num_waiting > 0 && performance.now() - silence.since > 2 * waitMs ? 0 : num_ack_pending;
  }
}
