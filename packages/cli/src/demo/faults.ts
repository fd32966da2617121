import type { Broker, Delivery, Link, Outgoing, PublishResult, WireMessage } from '@txwire/core/adapter';
import { FAULTS, type Fault, faultOf, type Line } from './orders.ts';

export const lineIn = ({ body }: WireMessage): Line => JSON.parse(body.toString());

/** One life of a service. Once it has crashed, nothing more passes between it and the broker. */
export interface Life {
  crashed: boolean;
}

/** Injects each line's fault once, between the services and the broker. */
export class Faults {
  readonly injected = Object.fromEntries(FAULTS.map((fault) => [fault, 0])) as Record<Fault, number>;
  readonly #broker: Broker;
  readonly #spent = new Set<number>();

  constructor(broker: Broker) {
    this.#broker = broker;
  }

  brokerFor(life: Life): Broker {
    return { system: this.#broker.system, open: (context) => this.#wrap(this.#broker.open(context), life) };
  }

  #strikes(fault: Fault, message: WireMessage): boolean {
    const line = lineIn(message);
    if (faultOf(line) !== fault || this.#spent.has(line.number)) return false;
    this.#spent.add(line.number);
    this.injected[fault]++;
    return true;
  }

  #wrap(link: Link, life: Life): Link {
    return {
      get maxMessageBytes() {
        return link.maxMessageBytes;
      },
      redeliveryMs: link.redeliveryMs,
      isRouted: link.isRouted.bind(link),
      routesByType: link.routesByType.bind(link),
      check: link.check.bind(link),
      backlog: link.backlog.bind(link),
      ping: link.ping.bind(link),
      diagnose: link.diagnose.bind(link),
      tail: link.tail.bind(link),
      close: link.close.bind(link),
      publish: (destination, messages) => this.#publish(link, life, destination, messages),
      consume: (options) =>
        link.consume({
          ...options,
          onDelivery: (delivery) => life.crashed || options.onDelivery(this.#deliver(life, delivery)),
        }),
    };
  }

  async #publish(link: Link, life: Life, destination: string, messages: readonly Outgoing[]): Promise<PublishResult[]> {
    const prompt: Outgoing[] = [];
    const late: Outgoing[] = [];
    for (const message of messages) {
      life.crashed ||= this.#strikes('shop crash', message);
      if (life.crashed) break;
      (this.#strikes('reorder', message) ? late : prompt).push(message);
      if (this.#strikes('duplicate', message)) prompt.push({ ...message, copyId: `again:${message.copyId}` });
    }
    const results = prompt.length + late.length > 0 ? await link.publish(destination, [...prompt, ...late]) : [];
    const failure: PublishResult | undefined = life.crashed
      ? { outcome: 'unknown', error: new Error('The shop crashed.') }
      : results.find(({ outcome }) => outcome !== 'confirmed');
    return messages.map(() => failure ?? { outcome: 'confirmed' });
  }

  /** Billing crashes at the worst moment: after its commit, and before its acknowledgement. */
  #deliver(life: Life, delivery: Delivery): Delivery {
    const { message, redelivered, brokerId } = delivery;
    const ack = (): void => {
      life.crashed ||= this.#strikes('billing crash', message);
      if (!life.crashed) delivery.ack();
    };
    return { message, redelivered, brokerId, ack };
  }
}
