import type { Context } from '../environment/context.ts';
import type { NewOutboxRow } from '../ports/store-rows.ts';
import type { RecordWrite } from '../ports/store-writes.ts';
import { delayedOf } from './delayed.ts';
import type { OutboxTransaction } from './sent.ts';
import { shareRows } from './share-rows.ts';

type Needs = Pick<Context, 'name' | 'runtime' | 'store'>;

/** The relay finds any further times by polling. */
const MOST_DUE_TIMES = 1000;

/** A draft's messages that are each a transaction of their own, because they are delayed or were sent separately. */
export class LoneMessages {
  readonly #context: Needs;
  /** Delayed messages and cancellations, by key. */
  readonly #delayed = new Map<string, RecordWrite>();
  readonly #separate: NewOutboxRow[] = [];
  /** When each delayed message falls due. */
  readonly dueTimes = new Set<number>();
  /** Of those that have not been taken. */
  weight = 0;

  constructor(context: Needs) {
    this.#context = context;
  }

  delay(key: string, transaction: OutboxTransaction, dueAt: number, weight: number): void {
    this.#delayed.set(key, delayedOf(this.#context).put(key, transaction, { dueAt, size: weight }));
    if (this.dueTimes.size < MOST_DUE_TIMES) this.dueTimes.add(dueAt);
    this.weight += weight;
  }

  cancel(key: string): void {
    this.#delayed.set(key, delayedOf(this.#context).delete(key));
  }

  separate(row: NewOutboxRow, weight: number): void {
    this.#separate.push(row);
    this.weight += weight;
  }

  /** Gives the writes for all that has been added since the last call. */
  take(): { enqueue: NewOutboxRow[]; records: RecordWrite[] } {
    const writes = { enqueue: shareRows(this.#separate.splice(0)), records: [...this.#delayed.values()] };
    this.#delayed.clear();
    this.weight = 0;
    return writes;
  }
}
