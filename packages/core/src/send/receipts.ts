import type { Context } from '../environment/context.ts';
import type { RecordWrite, Writes } from '../ports/store-writes.ts';
import { Job } from '../support/job.ts';

type Needs = Pick<Context, 'report' | 'runtime' | 'store'>;

/** A crash sends this much again. It saves a durable write for each confirmation. */
const GATHER_MS = 25;

/** Deletes the dispatches that paths have confirmed: with the next round of numbering, or else soon by itself. */
export class Receipts {
  readonly #context: Needs;
  readonly #confirmed = new Map<string, RecordWrite>();
  readonly #job: Job;
  #writtenAt = Number.NEGATIVE_INFINITY;

  constructor(context: Needs) {
    this.#context = context;
    this.#job = new Job(context, () => this.#run());
  }

  confirmed(deletion: RecordWrite): void {
    this.#job.gather(GATHER_MS);
    this.#confirmed.set(idOf(deletion), deletion);
  }

  /** Whether it is confirmed, and still in the store. */
  pending(dispatch: Pick<RecordWrite, 'namespace' | 'key'>): boolean {
    return this.#confirmed.has(idOf(dispatch));
  }

  /** Makes these writes, and the deletions with them. */
  async writeWith(writes: Writes = {}): Promise<void> {
    const deletions = [...this.#confirmed.values()];
    await this.#context.store.write({ ...writes, records: deletions.concat(writes.records ?? []) });
    for (const deletion of deletions) this.#confirmed.delete(idOf(deletion));
    this.#writtenAt = this.#context.runtime.elapsed();
  }

  async stop(): Promise<void> {
    await this.#job.stop();
    if (this.#confirmed.size > 0) await this.writeWith();
  }

  async #run(): Promise<void> {
    if (this.#confirmed.size === 0) return;
    if (this.#context.runtime.elapsed() - this.#writtenAt < GATHER_MS - 1) this.#job.gather(GATHER_MS);
    else await this.writeWith();
  }
}

const idOf = ({ namespace, key }: Pick<RecordWrite, 'namespace' | 'key'>): string => `${namespace} ${key}`;
