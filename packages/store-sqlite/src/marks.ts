import { type Savepoints, TxwireError } from '@txwire/core/adapter';
import type { Database } from 'better-sqlite3';
import { isOccupied, unavailable } from './failures.ts';
import type { Guard } from './guard.ts';
import type { Sql } from './sql.ts';

// A mark is a row of a temporary table: a rollback to a savepoint restores it, and it takes no lock on the file. It is
// written with RETURNING, since better-sqlite3 runs only statements that give rows while an iterator is open.

/** For a transaction that the store began. Its mark is in its row of txwire_latch. */
export function ownSavepoints(guard: Guard, sql: Sql): Savepoints {
  return {
    get moved() {
      return guard.usedSavepoint;
    },
    mark: (number) =>
      explained(() => {
        const latch = guard.active ? sql.get<{ mark: number }>('select mark from txwire_latch') : undefined;
        if (latch) sql.get('update txwire_latch set mark = ? returning 1', number);
        guard.usedSavepoint = false;
        return latch?.mark;
      }),
  };
}

const TABLE = 'create temp table if not exists txwire_marks (id integer primary key, mark integer)';
const SET = 'replace into temp.txwire_marks values (?, ?) returning 1';

let joins = 0;

/** For a transaction of the app's. Its statements cannot be watched, so every send looks at the mark. */
export class JoinedSavepoints implements Savepoints {
  readonly moved = true;
  readonly #id = ++joins;
  readonly #db: Database;
  readonly #sql: Sql;
  readonly #check: () => void;

  constructor(db: Database, sql: Sql, check: () => void) {
    this.#db = db;
    this.#sql = sql;
    this.#check = check;
    this.#replace(0);
  }

  mark(number: number): Promise<number> {
    return explained(() => {
      this.#check();
      return this.#replace(number);
    });
  }

  release(): void {
    try {
      if (this.#db.open && this.#hasTable())
        this.#sql.get('delete from temp.txwire_marks where id = ? returning 1', this.#id);
    } catch {
      // The row does no harm, and goes with the connection.
    }
  }

  #replace(number: number): number {
    // A rollback takes the table too, if it was made since.
    if (!this.#hasTable()) this.#sql.run(TABLE);
    const row = this.#sql.get<{ mark: number }>('select mark from temp.txwire_marks where id = ?', this.#id);
    this.#sql.get(SET, this.#id, number);
    return row?.mark ?? -1;
  }

  #hasTable(): boolean {
    return this.#sql.exists(`select 1 from temp.sqlite_master where name = 'txwire_marks'`);
  }
}

/** Runs `step` at once, ahead of the user's next statement. */
async function explained<T>(step: () => T): Promise<T> {
  try {
    return step();
  } catch (error) {
    if (!isOccupied(error)) throw unavailable(error);
    const message =
      'tx.send was called from inside a running SQL statement, so txwire cannot tell which savepoint it belongs to. Send after the statement returns.';
    throw new TxwireError('UNSUPPORTED', message, { cause: error });
  }
}
