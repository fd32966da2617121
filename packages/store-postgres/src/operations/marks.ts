import { commitRejected } from '../errors.ts';

// A mark is kept in a setting that is local to the transaction, so a rollback to a savepoint restores the one before.

/** Sets the mark, and gives the one that it replaced as the first column. `owner` must need no escaping. */
export function markSql(setting: string, owner: string, number: number): string {
  return `select current_setting('${setting}', true) as previous, set_config('${setting}', '${owner}:${number}', true) as mark`;
}

/** The number in a mark, if this owner set it. */
export function markIn(value: string | null | undefined, owner: string): number | undefined {
  return value?.startsWith(`${owner}:`) ? Number(value.slice(owner.length + 1)) : undefined;
}

export function markLost(cause: string): Error {
  return commitRejected(
    `${cause} has left no way to tell which sends stand, so none was written. Do that before or after sending`,
  );
}
