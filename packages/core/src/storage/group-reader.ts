import type { Reads } from '../ports/store-reads.ts';
import { Job, type JobContext } from '../support/job.ts';
import type { Entry, Records } from './records.ts';

interface Waiting<T> {
  readonly key: string;
  resolve(entry: Entry<T> | undefined): void;
  reject(error: unknown): void;
}

const GROUP_KEYS = 256;

/** Reads records for callers that come together, in one round trip. Each sees all that committed before it asked. */
export class GroupReader<T> {
  readonly #waiting: Waiting<T>[] = [];
  readonly #job: Job;

  constructor(context: JobContext & { readonly store: Reads }, records: Records<T>) {
    this.#job = new Job(context, async () => {
      const group = this.#waiting.splice(0, GROUP_KEYS);
      if (this.#waiting.length > 0) this.#job.wake();
      try {
        const found = await records.getMany(context.store, [...new Set(group.map(({ key }) => key))]);
        for (const { key, resolve } of group) resolve(found.get(key));
      } catch (error) {
        for (const { reject } of group) reject(error);
      }
    });
  }

  get(key: string): Promise<Entry<T> | undefined> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ key, resolve, reject });
      this.#job.wake();
    });
  }
}
