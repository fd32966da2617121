import { TxwireError } from '@txwire/core/adapter';

export const OWN_ENDING =
  'txwire ends this transaction itself. Return to commit, throw to roll back, or use a savepoint';

/** Refuses what a user passed to `call`. */
export function demand(condition: unknown, call: string, rule: string): asserts condition {
  if (!condition) throw new TxwireError('INVALID_OPTION', `${call}: ${rule}`);
}

export function transactionClosed(): TxwireError {
  return new TxwireError('TRANSACTION_CLOSED', 'This transaction has ended. Await all of its work before it does');
}

export function sessionReleased(): TxwireError {
  return new TxwireError('TRANSACTION_CLOSED', 'The session was released');
}

export function notInTransaction(reason: string): TxwireError {
  return new TxwireError('NOT_IN_TRANSACTION', `join: ${reason}`);
}

export function refuseRelease(): never {
  throw new TxwireError('UNSUPPORTED', 'tx.db cannot be released or ended: txwire gives the connection back itself');
}

export function schemaMismatch(subject: string, found: number, needed: number): TxwireError {
  const state = found ? `is at version ${found}` : 'is not installed';
  const advice = found > needed ? 'Upgrade txwire' : `Apply schemaSql(), or set migrate: 'auto'`;
  return new TxwireError('SCHEMA_MISMATCH', `${subject} ${state}, and this txwire needs version ${needed}. ${advice}`);
}
