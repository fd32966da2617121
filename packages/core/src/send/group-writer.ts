import type { Context } from '../environment/context.ts';
import { hasCode } from '../model/errors.ts';
import type { NewOutboxRow } from '../ports/store-rows.ts';
import type { RecordWrite } from '../ports/store-writes.ts';
import { Job } from '../support/job.ts';
import { shareRows } from './share-rows.ts';

type Needs = Pick<Context, 'report' | 'runtime' | 'store'>;

interface Waiting {
  readonly rows: readonly NewOutboxRow[];
  readonly records: readonly RecordWrite[];
  resolve(): void;
  reject(error: unknown): void;
}

const GROUP_ROWS = 2000;
const GROUP_LENGTH = 4 * 1024 * 1024;

/** Writes to the outbox for callers that have no transaction of their own. Those that come together share one commit. */
export class GroupWriter {
  readonly #context: Needs;
  readonly #waiting: Waiting[] = [];
  readonly #job: Job;

  constructor(context: Needs) {
    this.#context = context;
    this.#job = new Job(context, () => this.#commit(this.#takeGroup()));
  }

  /** Commits the rows and the records together. Rejects with `CONFLICT` only if one of these records is not as expected. */
  write(rows: readonly NewOutboxRow[], records: readonly RecordWrite[] = []): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ rows, records, resolve, reject });
      this.#job.wake();
    });
  }

  /** Resolves once every commit that is visible now is also durable. */
  flush(): Promise<void> {
    return this.write([]);
  }

  #takeGroup(): Waiting[] {
    const keys = new Set<string>();
    let length = 0;
    const overflow = this.#waiting.findIndex(({ rows, records }, index) => {
      if (index >= GROUP_ROWS || length >= GROUP_LENGTH) return true;
      for (const record of records) {
        const key = `${record.namespace} ${record.key}`;
        // One write may name a record only once.
        if (keys.has(key)) return true;
        keys.add(key);
        if (record.op === 'put') length += record.value.length;
      }
      length += rows[0]?.payload.length ?? 0;
      return false;
    });
    if (overflow >= 0) this.#job.wake();
    return this.#waiting.splice(0, overflow < 0 ? this.#waiting.length : overflow);
  }

  async #commit(group: readonly Waiting[]): Promise<void> {
    if (group.length === 0) return;
    const records = group.flatMap((each) => each.records);
    try {
      await this.#context.store.write({ records, enqueue: shareRows(group.flatMap(({ rows }) => rows)) });
      for (const { resolve } of group) resolve();
    } catch (error) {
      if (group.length === 1 || !hasCode(error, 'CONFLICT')) for (const { reject } of group) reject(error);
      else {
        // Halving finds whose record it was, and keeps the order.
        await this.#commit(group.slice(0, group.length >> 1));
        await this.#commit(group.slice(group.length >> 1));
      }
    }
  }
}
