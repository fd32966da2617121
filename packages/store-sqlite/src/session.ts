import { type BeginOptions, type Begun, type Session, TxwireError, type Writes } from '@txwire/core/adapter';
import type { Database } from 'better-sqlite3';
import type { Connection, Transaction } from './connection.ts';
import { unavailable, whenFree } from './failures.ts';
import { Guard } from './guard.ts';
import { claim } from './ledger.ts';
import { ownSavepoints } from './marks.ts';
import { reads } from './reads.ts';
import { applyInSavepoint, applyWrites } from './writes.ts';

const NO_CLAIM = { existing: [], found: [], taken: [], versions: [] };

export function openSession(connection: Connection, onRelease: () => void): Session<Database> {
  const { db, sql } = connection;
  let current: { transaction: Transaction; guard: Guard } | undefined;
  let released = false;
  /** The latest call that is still running. The next call waits for it. */
  let last: Promise<unknown> | undefined;

  function check(): void {
    if (released) throw new TxwireError('STORE_UNAVAILABLE', 'The session ended, and its transaction was rolled back.');
  }

  /** A step with none ahead of it runs at once, so that a write comes before the user's next statement. */
  async function inOrder<T>(step: () => T | Promise<T>): Promise<T> {
    const run = (): T | Promise<T> => {
      check();
      return step();
    };
    let mine: typeof last;
    try {
      const outcome = last ? last.then(run) : run();
      if (outcome instanceof Promise) last = mine = outcome.catch(() => {});
      return await outcome;
    } catch (error) {
      throw unavailable(error);
    } finally {
      if (mine && last === mine) last = undefined;
    }
  }

  function abandon(): void {
    const ending = current;
    current = undefined;
    ending?.guard.revoke();
    ending?.transaction.rollback();
  }

  /** The open transaction, unless SQLite or the user's own ROLLBACK has ended it. */
  function live(intact: () => boolean = () => true): NonNullable<typeof current> {
    if (!current) throw new TxwireError('TRANSACTION_CLOSED', 'The session has no open transaction.');
    if (db.inTransaction && intact()) return current;
    throw new TxwireError('COMMIT_REJECTED', 'A statement in the transaction rolled it back, so it cannot commit.');
  }

  async function begin(options: BeginOptions): Promise<Begun<Database>> {
    if (current) throw new TxwireError('INTERNAL', 'The session already has an open transaction.');
    const transaction = await connection.begin(options.lazy ?? false, check);
    const guard = new Guard(db, connection.userStatements);
    current = { transaction, guard };
    try {
      check();
      sql.run('insert into txwire_latch (id, missing) values (1, 2)');
      return {
        ...(options.claim ? claim(sql, options.claim) : NO_CLAIM),
        db: guard.db,
        savepoints: ownSavepoints(guard, sql),
      };
    } catch (error) {
      abandon();
      throw error;
    }
  }

  function commit(writes: Writes): void {
    try {
      current?.guard.revoke();
      const { transaction } = live(() => sql.run('delete from txwire_latch where id = 1') === 1);
      applyWrites(sql, writes);
      transaction.commit();
    } finally {
      abandon();
    }
  }

  return {
    ...reads((query) => inOrder(() => (current ? query(sql) : connection.read(check, query)))),
    begin: (options) => inOrder(() => begin(options)),
    write: (writes) =>
      inOrder(() =>
        whenFree(() => {
          live();
          applyInSavepoint(sql, writes, () => db.inTransaction);
        }),
      ),
    commit: (writes) => inOrder(() => commit(writes)),
    rollback: () => inOrder(abandon),
    release() {
      if (released) return;
      released = true;
      onRelease();
      abandon();
    },
  };
}
