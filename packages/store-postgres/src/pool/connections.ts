import type { IsolationLevel } from '@txwire/core/adapter';
import { type Borrower, PoolUser } from '@txwire/sql';
import type pg from 'pg';
import { closed, sqlState, unavailable } from '../errors.ts';
import { Link } from './link.ts';
import { SharedPool } from './shared-pool.ts';

/** The two times are equal only in a transaction's first statement, so they show a transaction that was left open. */
const INSPECT = {
  text: `select transaction_timestamp() = statement_timestamp(), current_user,
    replace(current_setting('default_transaction_isolation'), 'uncommitted', 'committed'), current_setting('lock_timeout')`,
};

export class Connections extends PoolUser<Link, SharedPool> {
  constructor(source: string | pg.Pool, timeoutMs: number) {
    super(SharedPool.enter(source, timeoutMs), timeoutMs);
  }

  protected async connect({ wanted, queue }: Borrower): Promise<Link> {
    for (;;) {
      const leave = await queue();
      const connecting = wanted() ? this.shared.pool.connect() : Promise.reject(closed());
      const client = await connecting.catch((error) => {
        leave();
        throw unavailable(error);
      });
      const link: Link = new Link(client, () => {
        this.links.delete(link);
        leave();
      });
      this.links.add(link);
      const profile = this.shared.profileOf(client);
      if (profile) link.profile = profile;
      if (profile || !wanted() || (await this.#inspect(link))) return link;
    }
  }

  /** Destroys a connection that the app gave back inside a transaction, which a COMMIT of ours must not complete. */
  async #inspect(link: Link): Promise<boolean> {
    link.inTransaction = true;
    try {
      const [result] = await link.query(INSPECT);
      const [idle, role, isolation, lockTimeout] = (result?.rows[0] ?? []) as [string, string, IsolationLevel, string];
      link.inTransaction = idle !== 't';
      link.profile = { role, isolation, lockTimeout };
      this.shared.remember(link.client, link.profile);
    } catch (error) {
      if (sqlState(error) !== '25P02') throw unavailable(error);
    } finally {
      if (link.inTransaction) link.release();
    }
    return !link.inTransaction;
  }

  protected leavePool(): Promise<void> {
    return this.shared.leave();
  }

  protected closedError(): Error {
    return closed();
  }

  protected noConnection(timeoutMs: number): Error {
    const { totalCount, idleCount, options } = this.shared.pool;
    const use = `${totalCount - idleCount} of the pool's ${options.max} are in use or connecting`;
    return unavailable(`no connection in ${timeoutMs} ms; ${use}`);
  }
}
