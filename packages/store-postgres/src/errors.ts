import { describeError, TxwireError } from '@txwire/core/adapter';

/** SQLSTATEs that txwire's own routines raise. */
export const CONFLICT_STATE = 'TX409';
export const REPLACED_STATE = 'TX410';

export function raiseConflict(what: string): string {
  return `raise exception '${what}' using errcode = '${CONFLICT_STATE}';`;
}

/** The SQLSTATE, if the server sent this error. Errors of the socket have a `code` too, but no severity. */
export function sqlState(error: unknown): string | undefined {
  const { code, severity } = Object(error);
  return severity ? code : undefined;
}

/** Whether the server refused a statement and is still there, so that the outcome is certain. */
export function isRefusal(error: unknown): boolean {
  const state = sqlState(error);
  // Poolers report a lost server in class 08, and not always as fatal.
  return state !== undefined && !/^(08|57P|25P0[34])/.test(state) && !/FATAL|PANIC/.test(Object(error).severity);
}

/** A serialization failure or a deadlock: the same work may well succeed when it runs again. */
export function isLostRace(error: unknown): boolean {
  const state = sqlState(error);
  return state === '40001' || state === '40P01';
}

/**
 * Whether only a statement that was running can have raised this: a lock, a lost race, a read-only transaction, or a
 * missing object or privilege. A cancel, a timeout or a lack of memory can also come before or between statements.
 */
export function isFromStatement(error: unknown): boolean {
  return /^(55P03|40|25006|26000|3F000|42(?!601))/.test(sqlState(error) ?? '');
}

/** A cancel, a statement timeout, or the server's lack of a resource. */
export function isInterruption(error: unknown): boolean {
  return /^(53|57)/.test(sqlState(error) ?? '');
}

export function unavailable(error: unknown): TxwireError {
  return new TxwireError('STORE_UNAVAILABLE', `PostgreSQL is unavailable: ${describeError(error)}`, causedBy(error));
}

export function closed(): TxwireError {
  return new TxwireError('CLOSED', 'The PostgreSQL store is closed');
}

export function commitRejected(reason: string, error?: unknown): TxwireError {
  return new TxwireError('COMMIT_REJECTED', `The transaction was rolled back: ${reason}`, causedBy(error));
}

export function errorSwallowed(error?: unknown): TxwireError {
  return commitRejected('one of its statements failed, and the error was swallowed', error);
}

/** Explains why one of the store's statements failed, when nothing can have committed. */
export function explain(error: unknown): TxwireError {
  if (error instanceof TxwireError) return error;
  const state = sqlState(error) ?? '';
  const reason = describeError(error);
  if (state === CONFLICT_STATE) return new TxwireError('CONFLICT', `Another writer came first: ${reason}`);
  if (state === REPLACED_STATE) return new TxwireError('TRANSACTION_CLOSED', `Nothing was written: ${reason}`);
  if (state === '25P02') return errorSwallowed(error);
  if (/^(3F000|42P01|42883|42703|42501)/.test(state)) {
    const advice = 'Apply schemaSql({ schema, role }) as a role that may run DDL';
    return new TxwireError('SCHEMA_MISMATCH', `txwire cannot use its schema: ${reason}. ${advice}`, causedBy(error));
  }
  // These classes mean that the statement itself is wrong, so that waiting cannot help.
  if (/^(0A|21|22|23|42|54|P0)/.test(state)) {
    return new TxwireError('INTERNAL', `PostgreSQL refused a statement of txwire's: ${reason}`);
  }
  return unavailable(error);
}

/** Explains a failure of statements that were sent together with their COMMIT. */
export function explainCommit(error: unknown): TxwireError {
  // The server ends an idle transaction before it reads the next statement.
  if (isRefusal(error) || sqlState(error) === '25P03') return explain(error);
  return commitUnknown(error);
}

export function commitUnknown(error: unknown): TxwireError {
  const message = `PostgreSQL did not confirm a COMMIT, which may have succeeded: ${describeError(error)}`;
  return new TxwireError('COMMIT_UNKNOWN', message, causedBy(error));
}

/** Only the server's errors are kept as causes. The driver's can hold the client or the URL, with the password. */
function causedBy(error: unknown): ErrorOptions | undefined {
  return sqlState(error) && !Object(error).client ? { cause: error } : undefined;
}
