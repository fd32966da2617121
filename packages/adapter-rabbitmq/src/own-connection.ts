import { backoff, describeError, sleep, TxwireError, within } from '@txwire/core/adapter';
import type { ChannelModel } from 'amqplib';
import { CLOSE_TIMEOUT_MS, Connection, type ConnectionEvents } from './connection.ts';
import type { Dial } from './dial.ts';
import { ignore, unavailable } from './failures.ts';

/** A connection that txwire opens, and replaces whenever it fails. */
export class OwnConnection extends Connection {
  readonly #closing = new AbortController();
  #attempt = new AbortController();
  #model!: Promise<ChannelModel>;

  constructor(dial: Dial, timeoutMs: number, events: ConnectionEvents) {
    super(events);
    void this.#keepConnected(dial, timeoutMs);
  }

  protected model(): Promise<ChannelModel> {
    return this.#model;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    this.down = unavailable('link is closed');
    const closed = this.#model.then((model) => model.close());
    await within(CLOSE_TIMEOUT_MS, closed.catch(ignore), ignore);
    // amqplib only half-closes its socket, which would stay open for ever if the peer is frozen or blocked.
    this.#attempt.abort();
  }

  async #keepConnected(dial: Dial, timeoutMs: number): Promise<void> {
    const { signal } = this.#closing;
    for (let failures = 1; !signal.aborted; failures++) {
      this.#attempt = new AbortController();
      this.#model = within(timeoutMs, open(dial, this.#attempt.signal), () => {
        throw new Error(`no answer in ${timeoutMs} ms`);
      }).catch((cause) => Promise.reject(connectFailure(cause)));
      let error: TxwireError;
      try {
        const model = await this.#model;
        const closed = new Promise((resolve) => model.once('close', resolve));
        model.on('blocked', this.onBlocked).on('unblocked', this.onUnblocked);
        if (!signal.aborted) this.connected();
        failures = 1;
        error = unavailable(`connection was lost: ${describeError((await closed) ?? 'closed')}`);
      } catch (cause) {
        error = cause as TxwireError;
      }
      this.#attempt.abort();
      if (!signal.aborted) this.lost(error);
      await sleep(backoff(failures, 100, 2000), signal);
    }
  }
}

async function open(dial: Dial, signal: AbortSignal): Promise<ChannelModel> {
  const model = await dial(signal);
  if ('waitForConnect' in model) {
    await model.close();
    throw new Error('the function must connect without "recovery"; txwire calls it again after a failure');
  }
  model.on('error', ignore);
  // The app's function may have kept the signal from its socket.
  const close = (): void => void model.close().catch(ignore);
  if (signal.aborted) close();
  else signal.addEventListener('abort', close);
  return model;
}

/** The cause is left out: an error from the app's own function could hold its URL. */
function connectFailure(cause: unknown): TxwireError {
  const reason = describeError(cause);
  const code = reason.includes('ACCESS_REFUSED') ? 'BROKER_REFUSED' : 'BROKER_UNAVAILABLE';
  return new TxwireError(code, `Could not connect to RabbitMQ: ${reason}`);
}
