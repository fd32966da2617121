import type { BeginOptions, Claim, LedgerEntry } from '@txwire/core/adapter';
import { chunks, compare } from '@txwire/sql';
import { ERRNO, errnoOf, isLostRace } from '../errors.ts';
import type { Connections } from '../pool/connections.ts';
import type { Link } from '../pool/link.ts';
import { literals, number, type Row, text, type Value } from '../sql.ts';
import { ledger } from '../tables/ledger.ts';

/** Few and short enough for one statement, which goes in whole or not at all. */
const ENTRY_CHUNK = { items: 900, characters: 2 ** 15 };

function entryValues(namespace: string, { id, stream, number, keepUntil }: LedgerEntry): Value[] {
  return [namespace, id, stream, number, keepUntil];
}

/** When a holder rolls back, those that were waiting for its entry deadlock with each other. That is busy too. */
export function isBusy(error: unknown): boolean {
  return errnoOf(error) === ERRNO.lockTimeout || isLostRace(error);
}

/** The statement that makes a claim of one entry. It can first start a transaction, or commit one and chain the next. */
export function claimOneSql(link: Link, options: BeginOptions, start: 'start' | 'chain' | 'open'): string {
  const { namespace, entries } = options.claim as Claim;
  return `call @_claim(${literals([start, link.idleSeconds(options.idleMs), ...entryValues(namespace, entries[0] as LedgerEntry)])})`;
}

/** Takes the answer to `claimOneSql`, and gives the ids that were in the ledger already. */
export function existingOf({ entries }: Claim, results: readonly unknown[]): string[] {
  const [[errno, message] = []] = (results[0] ?? []) as Row[];
  if (!errno) return [];
  if (number(errno) === ERRNO.duplicate) return entries.map(({ id }) => id);
  throw Object.assign(new Error(text(message)), { errno: number(errno), sqlState: '' });
}

/** Makes a claim of any size in the open transaction, and gives the ids that were in the ledger already. */
export async function claimMany(link: Link, options: BeginOptions, connections: Connections): Promise<string[]> {
  const { namespace = '', entries = [] } = options.claim ?? {};
  const idle = link.idleSeconds(options.idleMs);
  if (entries.length === 0) {
    if (link.idleChanged) await link.rows(`set session wait_timeout = ${idle}`);
    return [];
  }
  const existing = new Set<string>();
  await link.rows(`set session innodb_lock_wait_timeout = 1, session wait_timeout = ${idle}`);
  try {
    const sorted = entries.toSorted((a, b) => compare(a.id, b.id));
    for (const chunk of chunks(sorted, ({ id, stream = '' }) => id.length + stream.length, ENTRY_CHUNK)) {
      const ids = chunk.map(({ id }) => id);
      while (
        !(await insert(
          link,
          namespace,
          chunk.filter(({ id }) => !existing.has(id)),
        ))
      ) {
        // On another connection, as a read here would fix the snapshot or lock gaps.
        for (const { id } of await connections.read((sql) => ledger.get(sql, namespace, ids))) existing.add(id);
      }
    }
  } finally {
    await link.rows(`set session innodb_lock_wait_timeout = ${link.target.lockTimeout}`);
  }
  return [...existing];
}

/** Inserts all of the entries, or none if one of them exists. */
async function insert(link: Link, namespace: string, entries: readonly LedgerEntry[]): Promise<boolean> {
  const rows = entries.map((entry) => literals(entryValues(namespace, entry)));
  try {
    if (rows.length > 0) await link.rows(`insert into @_ledger values (${rows.join('),(')})`);
    return true;
  } catch (error) {
    if (errnoOf(error) === ERRNO.duplicate) return false;
    throw error;
  }
}
