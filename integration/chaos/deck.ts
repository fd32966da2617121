import { TIMEOUT_MS } from '../support/fleet/service.ts';
import { draw } from '../support/fleet/workload.ts';
import type { Card, Fault, Pick } from './faults.ts';
import type { RollingUpgrade } from './upgrade.ts';

export interface DealtFault extends Fault {
  /** The wait between new work and the fault. */
  readonly delayMs: number;
  readonly durationMs: number;
}

export interface Deal {
  readonly seed: string;
  readonly count: number;
  readonly cards: readonly Card[];
  /** Leaves out the cards of other kinds. */
  readonly kinds: RegExp;
  readonly upgrade: RollingUpgrade | undefined;
}

/**
 * The seed's faults, dealt from a deck that is shuffled each time it runs out, so that every kind gets its turn. The
 * upgrade is spread over the first deck, and what destroys messages comes after it, since the last release does not
 * repair an ordinary destination.
 */
export function dealFaults({ seed, count, cards, kinds, upgrade }: Deal): DealtFault[] {
  const upgrades = upgrade?.steps ?? [];
  let draws = 0;
  const below = (bound: number) => draw(bound, seed, 'faults', draws++);
  const pick: Pick = (choices) => choices[below(choices.length)];
  function shuffled(): Fault[] {
    const left = cards.map((card) => card(pick)).filter(({ kind }) => kinds.test(kind));
    if (left.length === 0) throw new Error(`No kind of fault matches ${kinds}`);
    return Array.from({ length: left.length }, () => left.splice(below(left.length), 1)[0]);
  }

  const faults = shuffled();
  if (upgrades.length > 0) faults.sort((a, b) => Number(a.destroys ?? false) - Number(b.destroys ?? false));
  const span = Math.min(count, faults.filter(({ destroys }) => !destroys).length + upgrades.length);
  for (const [n, step] of upgrades.entries())
    faults.splice(Math.floor((span * (n + 1)) / (upgrades.length + 1)), 0, step);
  while (faults.length < count) faults.push(...shuffled());

  return faults.slice(0, count).map((fault) => {
    // One in four outlasts every timeout and lease. A loss waits for messages to pile up.
    const durationMs = (fault.destroys ? 800 : 200) + below(1000) + (below(4) === 0 ? TIMEOUT_MS : 0);
    const ready = fault.destroys && upgrade ? () => upgrade.done : fault.ready;
    return { ...fault, ready, delayMs: below(250), durationMs };
  });
}
