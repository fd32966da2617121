import { type Joined, TxwireError } from '@txwire/core/adapter';
import { explain, sqlState, transactionClosed } from './errors.ts';
import { writeCalls } from './operations/writes.ts';
import { recogniseDrizzle } from './orms/drizzle.ts';
import { recogniseKnex } from './orms/knex.ts';
import { recogniseKysely } from './orms/kysely.ts';
import type { Execute } from './orms/orm.ts';
import { recognisePg } from './orms/pg.ts';
import { recognisePrisma } from './orms/prisma.ts';
import { recogniseTypeorm } from './orms/typeorm.ts';
import { inSchema } from './sql/call.ts';

const RECOGNISERS = [recognisePg, recogniseKysely, recogniseDrizzle, recogniseKnex, recogniseTypeorm, recognisePrisma];

/** The two times are equal only in a transaction's first statement, which is BEGIN if the app opened one. */
const IDENTIFY = `
  select current_database()::text as database,
    case when transaction_timestamp() <> statement_timestamp() then pg_current_xact_id()::text end as transaction`;

interface Identity {
  readonly database: string;
  readonly transaction: string | null;
}

function notInTransaction(reason: string): TxwireError {
  return new TxwireError('NOT_IN_TRANSACTION', `join: ${reason}`);
}

export async function join<Db>(handle: unknown, schema: string, database: string): Promise<Joined<Db>> {
  const execute = executorOf(handle);
  const [identity] = (await execute(IDENTIFY, []).catch((error) => {
    if (hasEnded(error)) throw notInTransaction('the transaction has already ended');
    if (sqlState(error) === '25P02') throw notInTransaction('the transaction has failed, and can only roll back');
    throw explain(error);
  })) as [Identity];
  if (!identity.transaction) {
    throw notInTransaction(`the handle is not in a transaction. Pass a client after BEGIN, or an ORM's transaction`);
  }
  if (identity.database !== database) {
    throw notInTransaction(`the transaction is in database "${identity.database}", but the store is in "${database}"`);
  }
  return {
    db: handle as Db,
    async write(writes) {
      for (const { sql, values } of writeCalls(writes)) {
        // Checked in the same statement: after the app's ROLLBACK, a write would otherwise commit by itself.
        const guarded = `${inSchema(`${sql}::text where @.still_in`, schema)}($${values.length + 1}::text)`;
        await execute(guarded, [...values, identity.transaction]).catch((error) => {
          throw hasEnded(error) ? transactionClosed() : explain(error);
        });
      }
    },
  };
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
