import type { Fault, Letter, Seal } from '../../model/wire/slice.ts';
import { senderOf } from '../../model/wire/stream.ts';
import type { Reads } from '../../ports/store.ts';
import type { HeldRow } from '../../ports/store-held.ts';
import { partPages, type ReadPart } from '../../storage/held-row.ts';
import { Hold, type Placed, type Work } from '../work.ts';

/** Concludes "whole" or "torn" from a transaction's parts, which it is given in order. It throws `Hold` for torn. */
export class Verifier {
  readonly #work: Work;
  #next = 1;

  constructor(work: Work) {
    this.#work = work;
    this.#refuse(work.seal.fault);
  }

  read(parts: readonly ReadPart[]): Placed[] {
    const { seal } = this.#work;
    return parts.map(({ position, slice }) => {
      const letter = slice.letters[0] as Letter;
      this.#refuse(letter.fault);
      if (position > seal.count) this.#tear(`Message ${position} comes after the last, which is ${seal.count}.`);
      if (position !== this.#next) this.#tear(`Message ${this.#next} of ${seal.count} is missing.`);
      if (slice.stream === seal.stream && slice.number !== seal.number) {
        this.#tear(`Message ${position} has the counter ${slice.number}, and the last has ${seal.number}.`);
      }
      // Parts that came directly and parts that crossed a bridge can make up one transaction.
      const sender = slice.stream && senderOf(slice.stream);
      if (sender && sender !== this.#work.sender) letter.meta = { origin: sender, ...letter.meta };
      this.#next = position + 1;
      return { letter, position };
    });
  }

  end(): void {
    if (this.#next <= this.#work.seal.count)
      this.#tear(`Message ${this.#next} of ${this.#work.seal.count} is missing.`);
  }

  #tear(error: string): void {
    this.#refuse({ reason: 'torn', error });
  }

  #refuse(fault: Fault | undefined): void {
    if (fault && !this.#work.overrules(fault.reason)) throw new Hold(fault);
  }
}

/** The letters of a held transaction that is too large for memory. */
export async function* verifiedPages(reads: Reads, work: Work): AsyncGenerator<Placed[]> {
  const verifier = new Verifier(work);
  for await (const page of partPages(reads, work.row as HeldRow)) yield verifier.read(page);
  verifier.end();
}

/** What an incomplete transaction lacks. */
export async function whatIsMissing(reads: Reads, row: HeldRow, seal: Seal | undefined): Promise<string> {
  const [first] = await reads.partsPage(row.id, 0, 1, 0);
  if (first?.position !== 1) return 'The first message never came.';
  return seal ? `${seal.count - row.parts} of its ${seal.count} messages never came.` : 'The last message never came.';
}
