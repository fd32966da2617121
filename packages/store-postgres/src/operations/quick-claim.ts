import { createHash } from 'node:crypto';
import type { Claim } from '@txwire/core/adapter';
import pg from 'pg';
import type { Link } from '../pool/link.ts';
import { inSchema } from '../sql/call.ts';

export const BUSY_AFTER_MS = 100;

/** A claim of one entry, with perhaps its own number, its own held row and one predecessor to ask about. */
export function isSmall({ entries, probes, spans, held }: Claim): boolean {
  const [entry] = entries;
  if (!entry || entries.length > 1 || probes.length > 1) return false;
  const { id, stream, number } = entry;
  const ownNumber = spans.every((span) => span.stream === stream && span.from === number && span.to === number);
  return ownNumber && held.every((transaction) => transaction === id);
}

/** The namespace, id, stream, number, time to keep and predecessor of a small claim, as SQL. */
export function argumentsOf({ namespace, entries: [entry], probes: [probe] }: Claim): string {
  const { id, stream, number, keepUntil = 0 } = entry ?? {};
  const numbers = `${number === undefined ? null : Number(number)}, ${Math.min(keepUntil, Number.MAX_SAFE_INTEGER)}`;
  return `${literal(namespace)}, ${literal(id)}, ${literal(stream)}, ${numbers}, ${literal(probe)}`;
}

function literal(text: string | undefined): string {
  if (text === undefined) return 'null';
  return /['\\]/.test(text) ? pg.escapeLiteral(text) : `'${text}'`;
}

/**
 * The path of nearly every message: a prepared insert that takes effect only if the claim's answers are the usual ones,
 * which are a number that is not taken and a predecessor that is done. It costs the server a third less than a routine,
 * whose call is planned, and whose expressions are compiled, in each transaction.
 *
 * It is prepared with SQL, since only a query with no parameters can share a round trip with a COMMIT.
 */
export class QuickClaim {
  readonly #name: string;
  readonly #prepare: string;
  readonly #prepared = new WeakSet<pg.PoolClient>();
  #usable = true;

  constructor(schema: string, noticesClose: boolean) {
    const setting = (name: string, value: string): string => `set_config('${name}', ${value}, true) is not null`;
    const insert = (condition: string): string =>
      inSchema(
        `insert into @.ledger (scope, id, stream, number, keep_until) select $1, $2, $3, $4, $5
        where ${setting('lock_timeout', `'${BUSY_AFTER_MS}'`)} and ${setting('synchronous_commit', `'off'`)}
          and ${setting('idle_in_transaction_session_timeout', '$7')}
          ${noticesClose ? `and ${setting('client_connection_check_interval', `'${NOTICE_CLOSE_MS}'`)}` : ''}
          and (select low <= $4 from @.ranges
            where scope = $1 and stream = $3 and kind = 'taken' and high >= $4 order by high limit 1) is not true
          ${condition}
        on conflict do nothing`,
        schema,
      );
    // The server sets a function up for each run of a statement, even where it is not called.
    const statements = [insert(''), insert('and @.has_entry($1, $6)')];
    this.#name = `txwire_${createHash('sha256').update(statements.join()).digest('hex').slice(0, 16)}`;
    const prepares = statements.map(
      (statement, probes) => `begin
        prepare ${this.#name}_${probes} (text, text, text, bigint, bigint, text, text) as ${statement};
        exception when duplicate_prepared_statement then end;`,
    );
    this.#prepare = `do $txwire$ begin ${prepares.join(' ')} end $txwire$`;
  }

  /** The statements that follow BEGIN. The last but one inserts a row if all went as usual. */
  statements(link: Link, claim: Claim, idleMs: number): string | undefined {
    if (!this.#usable || claim.spans.length === 0 || claim.held.length > 0 || !isSmall(claim)) return undefined;
    const execute = `execute ${this.#name}_${claim.probes.length}(${argumentsOf(claim)}, '${idleMs}'); set local lock_timeout = '${link.profile.lockTimeout}'`;
    return this.#prepared.has(link.client) ? execute : `${this.#prepare}; ${execute}`;
  }

  succeeded({ client }: Link): void {
    this.#prepared.add(client);
  }

  /** A connection has lost the statement: it leads to a pooler, or the app discards what its connections have prepared. */
  giveUp(): void {
    this.#usable = false;
  }
}

/** How often the server looks for a closed connection during a statement, which it then stops. */
export const NOTICE_CLOSE_MS = 250;
