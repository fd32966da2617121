import { type Driver, type Execute, hasMethods, type Recognise } from './orm.ts';
import { expectShape } from './shape.ts';

/** Set on the transaction clients of those releases that can nest transactions. */
const SCOPE = Symbol.for('prisma.client.transaction.scope_context');

interface RawClient {
  $queryRawUnsafe(sql: string, ...values: unknown[]): Promise<unknown[]>;
}

interface Engine {
  transaction(action: string, headers: unknown, about?: { id?: string; newTxId?: string }): Promise<unknown>;
}

/** For each engine, and by transaction, the statements that its next savepoint must wait for. */
const awaited = new WeakMap<Engine, Map<string | undefined, Promise<unknown>>>();

export const recognisePrisma: Recognise = (driver, handle) => {
  if (!hasMethods<RawClient>(handle, '$queryRawUnsafe')) return undefined;
  const execute: Execute = (sql, values) =>
    handle.$queryRawUnsafe(sql, ...values).catch((error) => Promise.reject(asDriverError(driver, error)));
  const ahead: Execute = async (sql, values) => {
    const answer = execute(sql, values);
    if (Object(handle)[SCOPE]) holdSavepoints(handle, answer);
    return answer;
  };
  return Object.assign(execute, { ahead });
};

/** Prisma keeps a query until the next tick, but makes and ends a nested transaction at once, which would overtake it. */
function holdSavepoints(handle: unknown, answer: Promise<unknown>): void {
  const { _engine: engine, [SCOPE]: scope } = Object(handle);
  expectShape(hasMethods<Engine>(engine, 'transaction') && scope.txId, 'Prisma', 'it hides its nested transactions');
  const pending = awaited.get(engine) ?? watch(engine);
  const settled = Promise.allSettled([pending.get(scope.txId), answer]).then(() => {
    if (pending.get(scope.txId) === settled) pending.delete(scope.txId);
  });
  pending.set(scope.txId, settled);
}

function watch(engine: Engine): Map<string | undefined, Promise<unknown>> {
  const pending = new Map<string | undefined, Promise<unknown>>();
  const transaction = engine.transaction.bind(engine);
  engine.transaction = (...args) =>
    pending.get(args[2]?.newTxId ?? args[2]?.id)?.then(() => transaction(...args)) ?? transaction(...args);
  awaited.set(engine, pending);
  return pending;
}

function asDriverError(driver: Driver<unknown>, error: { meta?: { driverAdapterError?: Error } }): unknown {
  const { originalCode: code, originalMessage } = Object(error.meta?.driverAdapterError?.cause);
  return code ? driver.prisma.error(code, originalMessage) : error;
}
