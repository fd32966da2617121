import type { Claim, ClaimResult, Reserver } from '@txwire/core/adapter';
import { explain } from '../errors.ts';
import { beginCalls, claimResult, reservationCalls } from '../operations/claims.ts';
import { BEGIN_READ_COMMITTED, type Call, COMMIT } from '../sql/call.ts';
import type { Link } from '../wire/link.ts';

/**
 * Keeps reservations as advisory locks on a connection of its own. It stays in one transaction, which has no snapshot
 * between calls, so that the server ends it and frees the locks if this process freezes.
 */
export class PostgresReserver implements Reserver {
  /** Two connections' share of the server's lock table, by default. The sessions that it serves use next to none. */
  readonly capacity = 128;
  readonly #link: Link;
  readonly #scope: string;
  readonly #leave: () => void;
  readonly #locked = new Set<string>();
  readonly #opening: Call[];
  #closing: Promise<void> | undefined;

  constructor(link: Link, scope: string, idleMs: number, leave: () => void) {
    this.#link = link;
    this.#scope = scope;
    this.#leave = leave;
    this.#opening = [BEGIN_READ_COMMITTED, ...beginCalls({ idleMs }).slice(1)];
  }

  async exchange(ending: readonly string[], claim: Claim): Promise<ClaimResult> {
    const unlock = ending.filter((id) => this.#locked.delete(id));
    const ids = new Set(claim.entries.map(({ id }) => id));
    const twice = [...ids].filter((id) => this.#locked.has(id));
    const lock = [...ids].filter((id) => !this.#locked.has(id));
    const { results, error } = await this.#link.run([
      ...this.#opening.splice(0),
      ...reservationCalls(unlock, lock, claim),
    ]);
    if (error) throw explain(error);
    const { existing: refused, found, ...rest } = claimResult(results);
    for (const id of lock) if (!refused.includes(id)) this.#locked.add(id);
    return {
      ...rest,
      existing: [...new Set([...twice, ...refused, ...found.filter((id) => ids.has(id))])],
      found: found.filter((id) => !ids.has(id)),
    };
  }

  /** Unless this leaves the connection outside any transaction, and so with no locks, it is destroyed. */
  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  async #close(): Promise<void> {
    const nothing = { scope: this.#scope, entries: [], probes: [], spans: [], held: [] };
    if (this.#link.inTransaction) await this.#link.run([...reservationCalls([...this.#locked], [], nothing), COMMIT]);
    await this.#link.release();
    this.#leave();
  }
}
