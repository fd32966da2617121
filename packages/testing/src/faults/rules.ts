import { type Outgoing, refuseUnknown, TxwireError } from '@txwire/core/adapter';

export type Fault = 'drop' | 'duplicate' | 'reorder' | 'delay' | 'unconfirm';

/** Which messages a fault hits: a share from 0 to 1, or those that a predicate picks. */
export type Match = number | ((destination: string, message: Outgoing) => boolean);

export interface FaultOptions {
  /** The fault ends after hitting this many messages. Default: no end. */
  readonly times?: number;
}

export interface DelayOptions extends FaultOptions {
  /** Default: a random time of up to a second, drawn for each message. */
  readonly delayMs?: number;
}

export interface Rule {
  readonly fault: Fault;
  readonly match: Match;
  readonly delayMs: number | undefined;
  left: number;
}

/** The faults in force. A message suffers at most one: the first, in the order they were added, that hits it. */
export class Rules {
  readonly #rules = new Set<Rule>();
  readonly #random: () => number;

  constructor(random: () => number) {
    this.#random = random;
  }

  add(fault: Fault, match: Match, options: DelayOptions = {}): () => void {
    refuseUnknown(options, fault === 'delay' ? ['times', 'delayMs'] : ['times'], `${fault}()`);
    const invalid = (problem: string) => new TxwireError('INVALID_OPTION', `${fault}(): ${problem}`);
    const { times, delayMs } = options;
    if (typeof match !== 'function' && !(match >= 0 && match <= 1))
      throw invalid('give a rate from 0 to 1, or a predicate');
    if (times !== undefined && !(Number.isInteger(times) && times > 0)) throw invalid('"times" must be 1 or more');
    if (delayMs !== undefined && !(delayMs >= 0)) throw invalid('"delayMs" must be 0 or more');
    const rule = { fault, match, delayMs, left: times ?? Number.POSITIVE_INFINITY };
    this.#rules.add(rule);
    return () => void this.#rules.delete(rule);
  }

  hit(destination: string, message: Outgoing): Rule | undefined {
    for (const rule of this.#rules) {
      const { match } = rule;
      if (!(typeof match === 'function' ? match(destination, message) : this.#random() < match)) continue;
      if (--rule.left === 0) this.#rules.delete(rule);
      return rule;
    }
    return undefined;
  }

  clear(): void {
    this.#rules.clear();
  }
}
