import {
  type Broker,
  type Outgoing,
  type Runtime,
  refuseUnknown,
  systemRuntime,
  TxwireError,
} from '@txwire/core/adapter';
import { type Seed, seededRandom } from '../seeded-random.ts';
import { FaultyLink, type Network } from './faulty-link.ts';
import { type DelayOptions, type Fault, type FaultOptions, type Match, Rules } from './rules.ts';

export interface FaultyOptions {
  /** Decides which messages a rate hits, and how long random delays are. Default 1. */
  readonly seed?: Seed;
  /** The clock for delays. Default: real time. */
  readonly runtime?: Runtime;
}

export interface Published {
  /** The name of the bus that published it. */
  readonly sender: string;
  readonly destination: string;
  readonly message: Outgoing;
  readonly fault: Fault | undefined;
}

/** A broker that misbehaves on demand. Each fault acts on messages as they are published, and returns a way to end it. */
export interface FaultyBroker extends Broker {
  /** Every message handed to a link that was not cut, oldest first. It grows until the test empties it. */
  readonly published: Published[];
  /** Confirms the message, and loses it. */
  drop(match: Match, options?: FaultOptions): () => void;
  /** Delivers the message twice. */
  duplicate(match: Match, options?: FaultOptions): () => void;
  /** Keeps the message back until another has passed to the same destination, or for 100 ms. */
  reorder(match: Match, options?: FaultOptions): () => void;
  /** Confirms the message at once, and lets it arrive later: at the latest when its link closes. */
  delay(match: Match, options?: DelayOptions): () => void;
  /** Delivers the message, but tells the publisher that the outcome is unknown. */
  unconfirm(match: Match, options?: FaultOptions): () => void;
  /** Cuts off the buses of this name, or all. Publishes fail, and unacknowledged deliveries go back to the broker. */
  cut(name?: string): void;
  /** Ends the cut of this name, or every cut. */
  restore(name?: string): void;
  /** Ends all faults and cuts, and resolves once the messages that were kept back have been sent on. */
  calm(): Promise<void>;
}

export function faulty(broker: Broker, options: FaultyOptions = {}): FaultyBroker {
  refuseUnknown(options, ['seed', 'runtime'], 'faulty()');
  if (typeof broker?.open !== 'function') throw new TxwireError('INVALID_OPTION', 'faulty(): give a broker to wrap');
  const { seed = 1, runtime = systemRuntime } = options;
  const { random } = seededRandom(seed);
  const rules = new Rules(random);
  const published: Published[] = [];
  const cutByName = new Map<string, boolean>();
  let cutByDefault = false;
  const isCut = (name: string) => cutByName.get(name) ?? cutByDefault;

  const network: Network = {
    runtime,
    random,
    links: new Set(),
    judge(sender, destination, message) {
      const rule = rules.hit(destination, message);
      published.push({ sender, destination, message, fault: rule?.fault });
      return rule;
    },
  };

  function setCut(name: string | undefined, value: boolean): void {
    if (name === undefined) {
      cutByName.clear();
      cutByDefault = value;
    } else cutByName.set(name, value);
    for (const link of network.links) link.setCut(isCut(link.name));
  }

  return {
    system: broker.system,
    open: (context) => new FaultyLink(broker, context, network, isCut(context.name)),
    published,
    drop: (match, options) => rules.add('drop', match, options),
    duplicate: (match, options) => rules.add('duplicate', match, options),
    reorder: (match, options) => rules.add('reorder', match, options),
    delay: (match, options) => rules.add('delay', match, options),
    unconfirm: (match, options) => rules.add('unconfirm', match, options),
    cut: (name) => setCut(name, true),
    restore: (name) => setCut(name, false),
    async calm() {
      rules.clear();
      setCut(undefined, false);
      await Promise.all([...network.links].map((link) => link.detour.flush()));
    },
  };
}
