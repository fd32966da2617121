import { describeError, TxwireError } from '@txwire/core/adapter';

// mysql2's errors hold the whole statement, with the messages in it, so none is kept as a cause.

export const ERRNO = {
  duplicate: 1062,
  lockTimeout: 1205,
  subqueryRows: 1242,
  /** No such savepoint, or no such procedure. */
  missing: 1305,
  /** The server has as many prepared statements as it allows, so this one has not run. */
  tooManyPrepared: 1461,
  signal: 1644,
} as const;

/** The server is closing the connection, and may have stopped at any point. */
const ENDING = new Set([1053, 1152, 1153, 1158, 1159, 1160, 1161, 1927, 4031]);
/** A table, column, procedure or privilege is missing. */
const NO_SCHEMA = new Set([1044, 1054, 1142, 1143, 1146, ERRNO.missing, 1370]);
const READ_ONLY = new Set([1290, 1792, 1836]);

/** The error's number if the server sent it, and otherwise 0. */
export function errnoOf(error: unknown): number {
  const { errno, sqlState } = Object(error);
  return sqlState === undefined ? 0 : errno;
}

/** Whether the server refused a statement and is still there. */
export function isRefusal(error: unknown): boolean {
  return errnoOf(error) > 0 && !ENDING.has(errnoOf(error)) && !Object(error).fatal;
}

/** A deadlock, or MariaDB's refusal to change a row that is newer than the snapshot. Both undo the whole transaction. */
export function isLostRace(error: unknown): boolean {
  return errnoOf(error) === 1213 || errnoOf(error) === 1020;
}

/** The server has become a replica. A new connection may reach the one that took over. */
export function isReadOnly(error: unknown): boolean {
  return READ_ONLY.has(errnoOf(error));
}

export function unavailable(error: unknown): TxwireError {
  return new TxwireError('STORE_UNAVAILABLE', `MySQL is unavailable: ${describeError(error)}`);
}

export function closed(): TxwireError {
  return new TxwireError('CLOSED', 'The MySQL store is closed');
}

export function conflict(what: string): TxwireError {
  return new TxwireError('CONFLICT', `Another writer came first: ${what}`);
}

export function commitRejected(reason: string): TxwireError {
  return new TxwireError('COMMIT_REJECTED', `The transaction was rolled back: ${reason}`);
}

export function commitUnknown(error: unknown): TxwireError {
  const message = `MySQL did not confirm a COMMIT, which may have succeeded: ${describeError(error)}`;
  return new TxwireError('COMMIT_UNKNOWN', message);
}

/** Explains why one of the store's statements failed, when nothing can have committed. */
export function explain(error: unknown): TxwireError {
  if (error instanceof TxwireError) return error;
  const reason = describeError(error);
  if (NO_SCHEMA.has(errnoOf(error))) {
    const advice = 'Apply schemaSql(), and grant SELECT, INSERT, UPDATE, DELETE and EXECUTE';
    return new TxwireError('SCHEMA_MISMATCH', `txwire cannot use its tables: ${reason}. ${advice}`);
  }
  // These classes mean that the statement itself is wrong, so that waiting cannot help.
  if (errnoOf(error) === 1064 || /^(0A|21|22|23)/.test(Object(error).sqlState)) {
    return new TxwireError('INTERNAL', `MySQL refused a statement of txwire's: ${reason}`);
  }
  return unavailable(error);
}
