import type { SignalListener, Signals } from '@txwire/core/adapter';
import type { NatsConnection, Subscription } from 'nats';
import type { Connection } from './connection.ts';
import { ignore } from './failures.ts';

/** Outside `txwire.>`, which a stream may cover for the sake of txwire's own destinations. */
const PREFIX = '_TXWIRE.signals.';

/** Each refusal leaves a line in the server's log. */
const REFUSED_FOR_MS = 60_000;

interface Listening {
  readonly subject: string;
  readonly listener: SignalListener;
  subscription?: Subscription | undefined;
  /** Whether the listener has been told that signals reach it, since it last may have missed one. */
  told: boolean;
}

/** Signals as plain NATS messages, which JetStream takes no part in. */
export class NatsSignals implements Signals {
  readonly #connection: Connection;
  readonly #listenings = new Set<Listening>();
  #quietUntil = 0;
  /** Set while the server's refusal of a subscription stands. */
  #retry: NodeJS.Timeout | undefined;

  constructor(connection: Connection) {
    this.#connection = connection;
    connection.on('up', () => void this.#subscribeAll());
    connection.on('down', () => {
      for (const listening of this.#listenings) listening.told = false;
    });
    connection.on('denied', (subject, operation) => {
      if (operation === 'publish' && subject.startsWith(PREFIX)) this.#quietUntil = performance.now() + REFUSED_FOR_MS;
    });
  }

  send(topic: string, text: string): void {
    if (performance.now() < this.#quietUntil) return;
    this.#connection
      .client()
      .then((client) => client.publish(PREFIX + topic, text))
      .catch(ignore);
  }

  listen(topic: string, listener: SignalListener): () => void {
    const listening: Listening = { subject: PREFIX + topic, listener, told: false };
    this.#listenings.add(listening);
    void this.#subscribe(listening);
    return () => this.#stop(listening);
  }

  close(): void {
    clearTimeout(this.#retry);
    for (const listening of this.#listenings) this.#stop(listening);
  }

  #stop(listening: Listening): void {
    if (this.#listenings.delete(listening)) listening.subscription?.unsubscribe();
  }

  /** One at a time, so that the first refusal spares the server the others. */
  async #subscribeAll(): Promise<void> {
    for (const listening of this.#listenings) await this.#subscribe(listening);
  }

  async #subscribe(listening: Listening): Promise<void> {
    try {
      const client = await this.#connection.client();
      if (!this.#listenings.has(listening)) return;
      // A client renews its subscriptions when it reconnects. They close if it is replaced.
      if (!listening.subscription || listening.subscription.isClosed()) {
        if (this.#retry) return;
        listening.subscription = this.#open(client, listening);
      }
      await client.flush();
    } catch {
      // The connection is down, and this runs again when it is up.
      return;
    }
    if (listening.told || !listening.subscription || !this.#listenings.has(listening)) return;
    listening.told = true;
    listening.listener.onListening();
  }

  #open(client: NatsConnection, listening: Listening): Subscription {
    return client.subscribe(listening.subject, {
      callback: (error, message) => {
        if (!this.#listenings.has(listening)) return;
        if (error) this.#onRefused(listening);
        else listening.listener.onSignal(message.string());
      },
    });
  }

  /** The client has closed the subscription. */
  #onRefused(listening: Listening): void {
    listening.subscription = undefined;
    listening.told = false;
    this.#retry ??= setTimeout(() => {
      this.#retry = undefined;
      void this.#subscribeAll();
    }, REFUSED_FOR_MS).unref();
  }
}
