import {
  type Broker,
  type ConsumeOptions,
  type Consumer,
  type Link,
  type LinkContext,
  type Outgoing,
  type PublishResult,
  type Runtime,
  type SignalListener,
  type Signals,
  TxwireError,
  type WireMessage,
} from '@txwire/core/adapter';
import { CuttableConsumer } from './cuttable-consumer.ts';
import { Detour } from './detour.ts';
import type { Rule } from './rules.ts';

/** What the links of one faulty broker share. */
export interface Network {
  readonly runtime: Runtime;
  readonly links: Set<FaultyLink>;
  random(): number;
  /** Picks a message's fault, if any, and logs it. */
  judge(sender: string, destination: string, message: Outgoing): Rule | undefined;
}

const CONFIRMED: PublishResult = { outcome: 'confirmed' };
const LONGEST_RANDOM_DELAY_MS = 1000;
const OVERTAKE_WAIT_MS = 100;

const cutError = () => new TxwireError('BROKER_UNAVAILABLE', 'The link was cut by a test');
const unconfirmed = (): PublishResult => ({
  outcome: 'unknown',
  error: new TxwireError('BROKER_UNAVAILABLE', 'The confirmation was lost by a test'),
});

export class FaultyLink implements Link {
  readonly name: string;
  readonly detour: Detour;
  readonly signals: Signals | undefined;
  readonly #listeners = new Set<SignalListener>();
  readonly #inner: Link;
  readonly #context: LinkContext;
  readonly #network: Network;
  readonly #consumers = new Set<CuttableConsumer>();
  #isCut: boolean;
  #cuts = 0;

  constructor(broker: Broker, context: LinkContext, network: Network, isCut: boolean) {
    this.name = context.name;
    this.#context = context;
    this.#network = network;
    this.#isCut = isCut;
    this.#inner = broker.open({
      name: context.name,
      onError: (error) => context.onError(error),
      onConnect: () => (this.#isCut ? context.onError(cutError()) : context.onConnect()),
    });
    this.detour = new Detour(this.#inner, network.runtime, (error) => context.onError(error));
    this.signals = this.#inner.signals && this.#cuttable(this.#inner.signals);
    network.links.add(this);
  }

  get maxMessageBytes(): number {
    return this.#inner.maxMessageBytes;
  }

  get redeliveryMs(): number {
    return this.#inner.redeliveryMs;
  }

  setCut(isCut: boolean): void {
    if (isCut === this.#isCut) return;
    this.#isCut = isCut;
    if (isCut) {
      this.#cuts++;
      for (const consumer of this.#consumers) consumer.cut();
      this.#context.onError(cutError());
    } else {
      for (const consumer of this.#consumers) consumer.restore();
      this.#context.onConnect();
      for (const listener of this.#listeners) listener.onListening();
    }
  }

  isRouted(destination: string): boolean {
    return this.#inner.isRouted(destination);
  }

  routesByType(destination: string): boolean {
    return this.#inner.routesByType(destination);
  }

  get boundTypes(): NonNullable<Link['boundTypes']> | undefined {
    const ask = this.#inner.boundTypes?.bind(this.#inner);
    return ask && ((destination, group) => (this.#isCut ? Promise.reject(cutError()) : ask(destination, group)));
  }

  check(...args: Parameters<Link['check']>): void {
    this.#inner.check(...args);
  }

  async publish(destination: string, messages: readonly Outgoing[]): Promise<PublishResult[]> {
    if (this.#isCut) return messages.map(() => ({ outcome: 'unknown', error: cutError() }));
    if (!this.#network.links.has(this)) return this.#inner.publish(destination, messages);
    const cutsBefore = this.#cuts;
    const passing: Outgoing[] = [];
    // For each message, its result, or where in `passing` to find that.
    const fates = messages.map((message) => this.#route(destination, message, passing));
    const publishing = this.#inner.publish(destination, passing);
    if (passing.length > 0) for (const link of this.#network.links) link.detour.overtake(destination);
    const results = await publishing;
    if (this.#cuts !== cutsBefore) return messages.map(unconfirmed);
    return fates.map((fate) => (typeof fate === 'number' ? (results[fate] as PublishResult) : fate));
  }

  consume(options: ConsumeOptions): Consumer {
    const consumer = new CuttableConsumer(this.#inner, options, this.#isCut, (error) => this.#context.onError(error));
    this.#consumers.add(consumer);
    return {
      ready: consumer.ready,
      resize: (prefetch) => consumer.resize(prefetch),
      stop: () => consumer.stop(),
      close: () => consumer.close().finally(() => this.#consumers.delete(consumer)),
    };
  }

  async backlog(destination: string, group: string | undefined): Promise<number> {
    this.#requireWhole();
    // Counted first: a message that moves on meanwhile is then counted twice, and never missed.
    const kept = [...this.#network.links].reduce((sum, link) => sum + link.detour.count(destination), 0);
    return kept + (await this.#inner.backlog(destination, group));
  }

  get consumers(): NonNullable<Link['consumers']> | undefined {
    return this.#inner.consumers?.bind(this.#inner);
  }

  get hasStrangers(): NonNullable<Link['hasStrangers']> | undefined {
    return this.#inner.hasStrangers?.bind(this.#inner);
  }

  get isShared(): NonNullable<Link['isShared']> | undefined {
    return this.#inner.isShared?.bind(this.#inner);
  }

  async ping(): Promise<void> {
    this.#requireWhole();
    await this.#inner.ping();
  }

  async diagnose(destinations: readonly string[]) {
    this.#requireWhole();
    return this.#inner.diagnose(destinations);
  }

  tail(destination: string, onMessage: (message: WireMessage) => void, signal: AbortSignal): Promise<void> {
    return this.#inner.tail(destination, (message) => this.#isCut || onMessage(message), signal);
  }

  async close(): Promise<void> {
    this.#network.links.delete(this);
    await Promise.all([this.detour.close(), ...[...this.#consumers].map((consumer) => consumer.close())]);
    await this.#inner.close();
  }

  #cuttable(signals: Signals): Signals {
    return {
      send: (topic, text) => this.#isCut || signals.send(topic, text),
      listen: (topic, listener) => {
        const passing: SignalListener = {
          onSignal: (text) => this.#isCut || listener.onSignal(text),
          onListening: () => this.#isCut || listener.onListening(),
        };
        const stop = signals.listen(topic, passing);
        this.#listeners.add(passing);
        return () => {
          this.#listeners.delete(passing);
          stop();
        };
      },
    };
  }

  #route(destination: string, message: Outgoing, passing: Outgoing[]): PublishResult | number {
    // No fault may confirm what the broker would refuse.
    if (message.body.length > this.maxMessageBytes) return passing.push(message) - 1;
    const rule = this.#network.judge(this.name, destination, message);
    switch (rule?.fault) {
      case undefined:
        return passing.push(message) - 1;
      case 'duplicate':
        // With a copyId of its own, or a broker that drops repeats would hide it.
        return passing.push(message, { ...message, copyId: `${this.#network.runtime.uuid()}:${message.copyId}` }) - 2;
      case 'unconfirm':
        passing.push(message);
        return unconfirmed();
      case 'reorder':
        this.detour.keep(destination, message, OVERTAKE_WAIT_MS, true);
        return CONFIRMED;
      case 'delay':
        this.detour.keep(destination, message, rule.delayMs ?? this.#network.random() * LONGEST_RANDOM_DELAY_MS, false);
        return CONFIRMED;
      case 'drop':
        return CONFIRMED;
    }
  }

  #requireWhole(): void {
    if (this.#isCut) throw cutError();
  }
}
