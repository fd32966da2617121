import { describeError, within } from '@txwire/core/adapter';
import { type ChannelSource, CLOSE_TIMEOUT_MS, Connection, type ConnectionContext } from './connection.ts';
import { ignore, unavailable } from './failures.ts';
import type { AmqpConnection } from './options.ts';

/** The app's own connection, which txwire neither opens nor closes. */
export class BorrowedConnection extends Connection {
  readonly #model: AmqpConnection;
  readonly #listeners = Object.entries({
    blocked: this.onBlocked,
    unblocked: this.onUnblocked,
    // Each error is followed by `close` or `disconnect`, and is reported there.
    error: ignore,
    connect: () => this.connected(),
    disconnect: (cause: Error) => this.lost(unavailable(`connection was lost: ${describeError(cause)}`)),
    close: (cause?: Error) => this.#ended(cause),
    'reconnect-failed': (cause: Error) => this.#ended(cause),
  });
  #closed = false;

  constructor(model: AmqpConnection, context: ConnectionContext) {
    super(context);
    this.#model = model;
    for (const [event, listener] of this.#listeners) model.addListener(event, listener);
    // Only using a connection shows whether it is still open.
    this.roundTrip().then(
      () => this.#closed || this.connected(),
      (cause) => cause?.name === 'IllegalOperationError' && this.#ended(cause),
    );
  }

  protected async model(): Promise<ChannelSource> {
    return this.#model as unknown as ChannelSource;
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.down = unavailable('link is closed');
    for (const [event, listener] of this.#listeners) this.#model.removeListener(event, listener);
    await within(CLOSE_TIMEOUT_MS, this.closeStandingChannel(), ignore);
  }

  #ended(cause: Error | undefined): void {
    if (this.#closed) return;
    this.lost(
      unavailable(
        `connection that the app passed in has closed${cause ? ` (${describeError(cause)})` : ''} and cannot recover. ` +
          'Nothing is sent or received until the app restarts. To reconnect, give rabbitmq() a URL or a function that connects',
      ),
    );
  }
}
