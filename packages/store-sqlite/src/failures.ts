import { describeError, sleep, TxwireError } from '@txwire/core/adapter';

/** How often a waiter tries a lock again. SQLite's own waiting would block the event loop. */
const RETRY_MS = 1;

export function sqliteCode(error: unknown): string {
  return String(Object(error).code ?? '');
}

/** better-sqlite3 refuses writes while an iterator is open, and all statements inside a user-defined function. */
export function isOccupied(error: unknown): boolean {
  return /connection is busy executing a query/.test(Object(error).message);
}

/** Writes at once, or else as soon as the user's code that occupies the connection has yielded. */
export function whenFree(write: () => void): Promise<void> | undefined {
  try {
    write();
    return undefined;
  } catch (error) {
    if (isOccupied(error)) return Promise.resolve().then(write);
    throw error;
  }
}

export function unavailable(error: unknown): TxwireError {
  if (error instanceof TxwireError) return error;
  return new TxwireError('STORE_UNAVAILABLE', `SQLite failed: ${describeError(error)}`, { cause: error });
}

/** What a failed COMMIT says about the transaction. */
export function commitFailure(error: unknown): TxwireError {
  const code = sqliteCode(error);
  const failure = (kind: 'COMMIT_REJECTED' | 'COMMIT_UNKNOWN', what: string): TxwireError =>
    new TxwireError(kind, `${what}: ${describeError(error)}`, { cause: error });
  if (code.startsWith('SQLITE_CONSTRAINT')) return failure('COMMIT_REJECTED', 'SQLite refused the commit');
  // The log may hold the whole transaction although syncing it failed.
  if (code.startsWith('SQLITE_IOERR')) return failure('COMMIT_UNKNOWN', 'SQLite may or may not have committed');
  return unavailable(error);
}

export function conflict(what: string): TxwireError {
  return new TxwireError('CONFLICT', `${what} is not as expected, so nothing was written.`);
}

/** Runs `attempt`, and again for as long as it fails only because another connection holds a lock. */
export async function whenUnlocked<T>(timeoutMs: number, attempt: () => T | Promise<T>): Promise<T> {
  let deadline: number | undefined;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!sqliteCode(error).startsWith('SQLITE_BUSY')) throw unavailable(error);
      deadline ??= performance.now() + timeoutMs;
      if (performance.now() > deadline) {
        const message = `Another connection kept the SQLite file locked for more than lockTimeoutMs (${timeoutMs}).`;
        throw new TxwireError('STORE_UNAVAILABLE', message, { cause: error });
      }
    }
    await sleep(RETRY_MS);
  }
}
