import { randomUUID } from 'node:crypto';
import type { Joined, Savepoints, Writes } from '@txwire/core/adapter';
import { AppHandle, hasEnded, notInTransaction, transactionClosed } from '@txwire/sql';
import { driver } from './driver.ts';
import { explain, isLostRace, sqlState } from './errors.ts';
import { markIn, markLost, markSql } from './operations/marks.ts';
import { awaitEnd } from './operations/transactions.ts';
import { writeCalls } from './operations/writes.ts';
import type { Runner } from './runner.ts';
import type { Server } from './schema/prepare.ts';
import { type Call, call, inSchema } from './sql/call.ts';
import { json } from './sql/query.ts';
import { asRole } from './sql/role.ts';

const ROLE = 'current_user::text as role';
const TRANSACTION = 'pg_current_xact_id_if_assigned()::text as transaction';

/** The two times are equal only in a transaction's first statement, which is BEGIN if the app opened one. */
const IDENTITY = `current_database()::text as database,
  case when transaction_timestamp() <> statement_timestamp() then pg_current_xact_id()::text end as transaction`;

interface Marked {
  readonly previous: string | null;
  readonly role: string;
  readonly transaction: string | null;
}

interface Identity extends Marked {
  readonly database: string;
}

interface Parts {
  readonly schema: string;
  readonly server: Server;
  readonly runner: Runner;
}

/** Each open join keeps its mark in a setting of its own, since several can share one transaction. */
const freeSettings: string[] = [];
let settings = 0;

export async function join<Db>(handle: unknown, { schema, server, runner }: Parts): Promise<Joined<Db>> {
  const joined = new JoinedTransaction(handle as Db, schema, server.role, runner);
  try {
    const { transaction, database } = await joined.identify();
    if (!transaction)
      throw notInTransaction(`the handle is not in a transaction. Pass a client after BEGIN, or an ORM's transaction`);
    if (database !== server.database)
      throw notInTransaction(`the transaction is in database "${database}", but the store is in "${server.database}"`);
    return joined;
  } catch (error) {
    joined.release();
    if (hasEnded(error)) throw notInTransaction('the transaction has already ended');
    if (sqlState(error) === '25P02') throw notInTransaction('the transaction has failed, and can only roll back');
    throw explain(error);
  }
}

/** A transaction of the app's, whose statements txwire does not see. */
class JoinedTransaction<Db> implements Joined<Db>, Savepoints {
  readonly db: Db;
  readonly savepoints = this;
  readonly #app: AppHandle;
  readonly #schema: string;
  readonly #ownRole: string;
  readonly #runner: Runner;
  readonly #setting: string;
  readonly #owner = randomUUID();
  #transaction: string | null = null;
  #role = '';
  #lastWrite: Promise<unknown> = Promise.resolve();

  constructor(db: Db, schema: string, ownRole: string, runner: Runner) {
    this.db = db;
    this.#runner = runner;
    this.#app = new AppHandle(driver, db);
    this.#schema = schema;
    this.#ownRole = ownRole;
    this.#setting = freeSettings.pop() ?? `txwire.join_${++settings}`;
  }

  get moved(): boolean {
    return this.#app.moved;
  }

  async identify(): Promise<Identity> {
    const identity = (await this.#mark(0, IDENTITY)) as Identity;
    this.#transaction = identity.transaction;
    return identity;
  }

  mark(number: number): Promise<number | undefined> {
    return this.#mark(number, TRANSACTION).then(
      ({ previous, transaction }) => {
        if (transaction !== this.#transaction) throw transactionClosed();
        const mark = markIn(previous, this.#owner);
        if (mark === undefined) throw markLost('RESET ALL, or a rollback to a savepoint from before the join,');
        return mark;
      },
      (error) => (sqlState(error) === '25P02' ? undefined : Promise.reject(explainJoined(error))),
    );
  }

  write(writes: Writes): Promise<void> {
    const written = this.#lastWrite.then(() => this.#write(writes));
    this.#lastWrite = written.catch(() => undefined);
    return written;
  }

  readonly ended = (withinMs: number): Promise<boolean> =>
    this.#runner.ask(json<boolean>(awaitEnd({ transaction: this.#transaction, withinMs }))).catch(() => false);

  release(): void {
    freeSettings.push(this.#setting);
  }

  async #write(writes: Writes): Promise<void> {
    try {
      const role = this.moved ? ((await this.#run(call(`select ${ROLE}`))) as Marked).role : this.#role;
      for (const { sql, values } of writeCalls(writes)) {
        // Checked in the same statement: after the app's ROLLBACK, a write would otherwise commit by itself.
        const guarded = call(
          `${sql}::text where @.still_in($${values.length + 1}::text)`,
          ...values,
          this.#transaction,
        );
        for (const each of role === this.#ownRole ? [guarded] : asRole(this.#ownRole, guarded, this.#setting))
          await this.#run(each);
      }
    } catch (error) {
      throw explainJoined(error);
    }
  }

  async #mark(number: number, columns: string): Promise<Marked> {
    const sql = `${markSql(this.#setting, this.#owner, number)}, ${ROLE}, ${columns}`;
    const [marked] = (await this.#app.mark(sql, number > 0)) as [Marked];
    this.#role = marked.role;
    return marked;
  }

  async #run({ sql, values }: Call): Promise<unknown> {
    return (await this.#app.execute(inSchema(sql, this.#schema), values))[0];
  }
}

function explainJoined(error: unknown): Error {
  // The app's own retry loop knows what to do about a lost race.
  if (isLostRace(error)) return error as Error;
  return hasEnded(error) ? transactionClosed() : explain(error);
}
