import { randomUUID } from 'node:crypto';
import type { Joined, Savepoints, Writes } from '@txwire/core/adapter';
import { AppHandle, hasEnded, notInTransaction, transactionClosed } from '@txwire/sql';
import { driver } from './driver.ts';
import { commitRejected, ERRNO, errnoOf, explain, isLostRace } from './errors.ts';
import { type Bound, inline, type Parameter } from './parameters.ts';
import { type Row, Sql, type Target } from './sql.ts';
import { CHECK_TRANSACTION, fenceOf, markReport, markSql, NO_MARK, RESTORE_INSERT_ID } from './tables/marks.ts';
import { applyWrites } from './writes.ts';

/** Each open join keeps its mark in a slot of its own, since several can share one transaction. Slot 0 is a session's. */
const freeSlots: number[] = [];
let slots = 0;

export async function join<Db>(handle: unknown, target: Target): Promise<Joined<Db>> {
  const joined = new JoinedTransaction(handle as Db, target);
  try {
    await joined.enter();
    return joined;
  } catch (error) {
    joined.release();
    if (markReport(error) === 'outside')
      throw notInTransaction(
        `the handle is not in a transaction. Pass a connection after BEGIN, or an ORM's transaction`,
      );
    throw hasEnded(error) ? notInTransaction('the transaction has already ended') : explainJoined(error);
  }
}

/** A transaction of the app's, whose statements txwire does not see. */
class JoinedTransaction<Db> extends Sql implements Joined<Db>, Savepoints {
  readonly db: Db;
  readonly savepoints = this;
  protected readonly target: Target;
  /** After a deadlock in a statement of the app's, a write would otherwise commit by itself. */
  protected override readonly fence: Bound;
  readonly #app: AppHandle;
  readonly #slot: number;
  readonly #owner = randomUUID();
  #mark = 0;
  #lastWrite: Promise<unknown> = Promise.resolve();

  constructor(db: Db, target: Target) {
    super();
    this.db = db;
    this.target = target;
    this.#app = new AppHandle(driver, db);
    this.#slot = freeSlots.pop() ?? ++slots;
    this.fence = fenceOf(this.#slot, this.#owner);
  }

  get moved(): boolean {
    return this.#app.moved;
  }

  enter(): Promise<unknown> {
    return this.#app.mark(this.render(markSql(this.#slot, this.#owner, 0, NO_MARK)), false);
  }

  mark(number: number): Promise<number> {
    const expected = this.#mark;
    this.#mark = number;
    return this.#app.mark(this.render(markSql(this.#slot, this.#owner, number, expected)), true).then(
      () => expected,
      (error) => {
        const report = markReport(error);
        if (report === NO_MARK) throw markLost();
        if (typeof report === 'number') return report;
        throw explainJoined(error);
      },
    );
  }

  write(writes: Writes): Promise<void> {
    const written = this.#lastWrite.then(() => this.#write(writes));
    this.#lastWrite = written.catch(() => undefined);
    return written;
  }

  release(): void {
    freeSlots.push(this.#slot);
  }

  protected async send(sql: string, parameters: readonly Parameter[]): Promise<readonly Row[]> {
    const { execute } = this.#app;
    // mysql2's `query` would write them in too, by rules that the app's `queryFormat` or SQL mode can break.
    const rows = await (execute.onlyQueries ? execute(inline(sql, parameters), []) : execute(sql, parameters));
    if (!Array.isArray(rows)) return [];
    return rows.map((row) => Object.values<Uint8Array>(row).map((cell) => Buffer.from(cell)));
  }

  async #write(writes: Writes): Promise<void> {
    try {
      if (this.moved) await this.rows(CHECK_TRANSACTION);
      await applyWrites(this, writes);
      if (writes.enqueue?.length) await this.rows(RESTORE_INSERT_ID);
    } catch (error) {
      throw explainJoined(error);
    }
  }
}

function markLost(): Error {
  return commitRejected(
    'a rollback from before the join has left no way to tell which sends stand, so none was written',
  );
}

function explainJoined(error: unknown): Error {
  // The app's own retry loop knows what to do about a lost race. The statement that mysql2 attaches holds messages.
  if (isLostRace(error)) return Object.assign(error as Error, { sql: undefined });
  const ended = hasEnded(error) || markReport(error) !== undefined || errnoOf(error) === ERRNO.subqueryRows;
  return ended ? transactionClosed() : explain(error);
}
