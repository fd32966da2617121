import { setTimeout as sleep } from 'node:timers/promises';

export interface Charge {
  reference: string;
  cents: number;
  state: 'pending' | 'paid' | 'declined';
}

/**
 * Stands in for a payment provider at its worst: it charges again for a reference that it has seen before, and the
 * answer to every second charge gets lost.
 */
export class Provider {
  readonly charges: Charge[] = [];

  async charge(reference: string, cents: number): Promise<Charge> {
    const charge: Charge = { reference, cents, state: 'pending' };
    const answerIsLost = this.charges.push(charge) % 2 === 1;
    await sleep(50);
    charge.state = cents > 100_000 ? 'declined' : 'paid';
    console.log(`provider: ${charge.state} ${cents} cents${answerIsLost ? ', and lost the answer' : ''}`);
    if (answerIsLost) throw new Error('socket hang up');
    return charge;
  }

  async find(reference: string): Promise<Charge | undefined> {
    return this.charges.find((charge) => charge.reference === reference);
  }
}
