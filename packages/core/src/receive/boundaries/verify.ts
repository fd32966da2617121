import type { CommitRecord, Fault, StoredMessage } from '../../model/wire/fragment.ts';
import { senderOf } from '../../model/wire/stream.ts';
import type { Reads } from '../../ports/store-reads.ts';
import type { HeldRow } from '../../ports/store-rows.ts';
import { partPages, type ReadPart } from '../../storage/parts.ts';
import { Hold, type Positioned, type Transaction } from '../transaction.ts';

/** Concludes "whole" or "torn" from a transaction's parts, which it is given in order. It throws `Hold` for torn. */
export class Verifier {
  readonly #transaction: Transaction;
  #next = 1;

  constructor(transaction: Transaction) {
    this.#transaction = transaction;
    this.#refuse(transaction.commitRecord.fault);
  }

  read(parts: readonly ReadPart[]): Positioned[] {
    const { commitRecord } = this.#transaction;
    return parts.map(({ position, fragment }) => {
      const message = fragment.letters[0] as StoredMessage;
      this.#refuse(message.fault);
      if (position > commitRecord.count)
        this.#tear(`Message ${position} comes after the last, which is ${commitRecord.count}.`);
      if (position !== this.#next) this.#tear(`Message ${this.#next} of ${commitRecord.count} is missing.`);
      if (fragment.stream === commitRecord.stream && fragment.number !== commitRecord.number) {
        this.#tear(`Message ${position} has the counter ${fragment.number}, and the last has ${commitRecord.number}.`);
      }
      // Parts that came directly and parts that crossed a bridge can make up one transaction.
      const sender = fragment.stream && senderOf(fragment.stream);
      if (sender && sender !== this.#transaction.sender) message.meta = { origin: sender, ...message.meta };
      this.#next = position + 1;
      return { message, position };
    });
  }

  end(): void {
    if (this.#next <= this.#transaction.commitRecord.count)
      this.#tear(`Message ${this.#next} of ${this.#transaction.commitRecord.count} is missing.`);
  }

  #tear(error: string): void {
    this.#refuse({ reason: 'torn', error });
  }

  #refuse(fault: Fault | undefined): void {
    if (fault && !this.#transaction.overrules(fault.reason)) throw new Hold(fault);
  }
}

/** The messages of a held transaction that is too large for memory. */
export async function* verifiedPages(reads: Reads, transaction: Transaction): AsyncGenerator<Positioned[]> {
  const verifier = new Verifier(transaction);
  for await (const page of partPages(reads, transaction.row as HeldRow)) yield verifier.read(page);
  verifier.end();
}

/** What an incomplete transaction lacks. */
export async function whatIsMissing(
  reads: Reads,
  row: HeldRow,
  commitRecord: CommitRecord | undefined,
): Promise<string> {
  const [first] = await reads.scan('parts', { heldIds: [row.id], limit: 1, values: false });
  if (first?.position !== 1) return 'The first message never came.';
  return commitRecord
    ? `${commitRecord.count - row.parts} of its ${commitRecord.count} messages never came.`
    : 'The last message never came.';
}
