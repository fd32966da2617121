import { randomUUID } from 'node:crypto';
import { type Joined, type Savepoints, TxwireError, type Writes } from '@txwire/core/adapter';
import { explain, isLostRace, sqlState, transactionClosed } from './errors.ts';
import { markIn, markLost, markSql } from './operations/marks.ts';
import { writeCalls } from './operations/writes.ts';
import { recogniseDrizzle } from './orms/drizzle.ts';
import { recogniseKnex } from './orms/knex.ts';
import { recogniseKysely } from './orms/kysely.ts';
import type { Execute } from './orms/orm.ts';
import { recognisePg } from './orms/pg.ts';
import { recognisePrisma } from './orms/prisma-join.ts';
import { recogniseTypeorm } from './orms/typeorm.ts';
import type { Server } from './schema/prepare.ts';
import { type Call, call, inSchema } from './sql/call.ts';
import { asRole } from './sql/role.ts';

const ROLE = 'current_user::text as role';
const TRANSACTION = 'pg_current_xact_id_if_assigned()::text as transaction';
const RECOGNISERS = [recognisePg, recogniseKysely, recogniseDrizzle, recogniseKnex, recogniseTypeorm, recognisePrisma];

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

/** Each open join keeps its mark in a setting of its own, since several can share one transaction. */
const freeSettings: string[] = [];
let settings = 0;

function notInTransaction(reason: string): TxwireError {
  return new TxwireError('NOT_IN_TRANSACTION', `join: ${reason}`);
}

export async function join<Db>(handle: unknown, schema: string, server: Server): Promise<Joined<Db>> {
  const joined = new JoinedTransaction(handle as Db, schema, server.role);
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
  readonly #execute: Execute;
  readonly #schema: string;
  readonly #ownRole: string;
  readonly #setting: string;
  readonly #owner = randomUUID();
  #transaction: string | null = null;
  #role = '';
  #lastWrite: Promise<unknown> = Promise.resolve();
  /** Marks that are on their way, or whose answers came a moment ago. */
  #fresh = 0;

  constructor(db: Db, schema: string, ownRole: string) {
    this.db = db;
    this.#execute = executorOf(db);
    this.#schema = schema;
    this.#ownRole = ownRole;
    this.#setting = freeSettings.pop() ?? `txwire.join_${++settings}`;
  }

  /** The app cannot have made a savepoint since a fresh mark: its statement would be answered in a later turn of the event loop. */
  get moved(): boolean {
    return this.#fresh === 0;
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
    const gathered = number > 0 ? this.#execute.ahead : undefined;
    const answer = (gathered ?? this.#execute)(sql, []);
    // A tick that a microtask asks for comes after all the microtasks, and before any I/O.
    const expire = (): void => process.nextTick(() => this.#fresh--);
    this.#fresh++;
    void (gathered ? Promise.resolve() : answer).then(expire, expire);
    const [marked] = (await answer) as [Marked];
    this.#role = marked.role;
    return marked;
  }

  async #run({ sql, values }: Call): Promise<unknown> {
    return (await this.#execute(inSchema(sql, this.#schema), values))[0];
  }
}

function explainJoined(error: unknown): Error {
  // The app's own retry loop knows what to do about a lost race.
  if (isLostRace(error)) return error as Error;
  return hasEnded(error) ? transactionClosed() : explain(error);
}

function executorOf(handle: unknown): Execute {
  for (const recognise of RECOGNISERS) {
    const execute = recognise(handle);
    if (execute) return execute;
  }
  throw notInTransaction(
    'pass a pg client after BEGIN, or an open transaction of Kysely, Drizzle, Knex, TypeORM or Prisma',
  );
}

/** Kysely and Prisma refuse a finished transaction themselves. */
function hasEnded(error: unknown): boolean {
  const { code, message } = Object(error);
  return code === 'TRANSACTION_CLOSED' || code === 'P2028' || /^Transaction is (already|being) /.test(message);
}
