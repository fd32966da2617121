import { backoff, describeError, sleep, TxwireError, within } from '@txwire/core/adapter';
import type { ChannelModel } from 'amqplib';
import { CLOSE_TIMEOUT_MS, Connection, type ConnectionContext } from './connection.ts';
import type { Dial } from './dial.ts';
import { ignore, unavailable } from './failures.ts';

/** A connection that txwire opens, and replaces whenever it fails. */
export class OwnConnection extends Connection {
  readonly #closing = new AbortController();
  #attempt = new AbortController();
  #model!: Promise<ChannelModel>;

  constructor(dials: readonly Dial[], context: ConnectionContext) {
    super(context);
    void this.#keepConnected(dials);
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

  async #keepConnected(dials: readonly Dial[]): Promise<void> {
    const { signal } = this.#closing;
    for (let failures = 1; !signal.aborted; failures++) {
      this.#model = this.#connect(dials);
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

  /** Tries the servers in order. They share the time, so that a silent one does not use up the callers' deadlines. */
  async #connect(dials: readonly Dial[]): Promise<ChannelModel> {
    const shareMs = Math.ceil(this.context.timeoutMs / dials.length);
    const reasons: string[] = [];
    for (const dial of dials) {
      if (this.#closing.signal.aborted) break;
      this.#attempt = new AbortController();
      try {
        return await within(shareMs, open(dial, this.#attempt.signal), () => {
          throw new Error(`no answer in ${shareMs} ms`);
        });
      } catch (cause) {
        this.#attempt.abort();
        reasons.push(describeError(cause));
      }
    }
    throw connectFailure(reasons.join('; '));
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
function connectFailure(reason: string): TxwireError {
  const code = reason.includes('ACCESS_REFUSED') ? 'BROKER_REFUSED' : 'BROKER_UNAVAILABLE';
  // amqplib drops what the server says when it turns a user away after the login.
  const hint = reason.includes('Expected ConnectionOpenOk')
    ? '. The virtual host is missing, down or closed to this user, or a limit on connections is reached'
    : '';
  return new TxwireError(code, `Could not connect to RabbitMQ: ${reason}${hint}`);
}
