import { type Savepoints, type Writes, within } from '@txwire/core/adapter';
import { OWN_ENDING } from '@txwire/sql';
import { commitRejected, explain, explainCommit, isLostRace, isRefusal, sqlState, unavailable } from '../errors.ts';
import { markIn, markLost, markSql } from '../operations/marks.ts';
import { SYNCHRONOUSLY } from '../operations/transactions.ts';
import { plainInsert, writeCalls } from '../operations/writes.ts';
import type { Link, Result } from '../pool/link.ts';
import { type Call, call, combine, type Statement, statementOf } from '../sql/call.ts';
import { asRole } from '../sql/role.ts';
import { Guard } from './guard.ts';

/** How long a rollback waits for a statement of the user's, before it closes the connection instead. */
const STATEMENT_GRACE_MS = 50;
const CURRENT_ROLE = call('select current_user');
const NO_WORK = call('select');

interface Settings {
  readonly schema: string;
  readonly timeoutMs: number;
  readonly lazy: boolean;
  readonly readCommitted: boolean;
}

/** One open transaction of a session, which txwire's statements share with the user's. */
export class Transaction implements Savepoints {
  readonly guard: Guard;
  readonly link: Link;
  readonly #schema: string;
  readonly #timeoutMs: number;
  readonly #lazy: boolean;
  readonly #readCommitted: boolean;
  #lostRace = false;

  constructor(link: Link, { schema, timeoutMs, lazy, readCommitted }: Settings) {
    this.#timeoutMs = timeoutMs;
    this.guard = new Guard(link);
    this.link = link;
    this.#schema = schema;
    this.#lazy = lazy;
    this.#readCommitted = readCommitted;
  }

  get moved(): boolean {
    return this.guard.moved;
  }

  get lostRace(): boolean {
    return this.#lostRace || this.guard.lostRace;
  }

  /** Whether a read here has txwire's privileges, and sees all that has committed. */
  get canRead(): boolean {
    return this.#readCommitted && !this.guard.roleMayDiffer;
  }

  /** Whether COMMIT, if the server does not refuse it, surely commits, and nothing need go before it. */
  get commitsPlainly(): boolean {
    return this.#lazy && !this.guard.mayHaveFailed;
  }

  /** Whether it is still READ COMMITTED and read-write, which AND CHAIN would pass on. That costs less than a BEGIN. */
  get mayChain(): boolean {
    return this.#readCommitted && !this.guard.roleMayDiffer && !this.guard.mayHaveFailed;
  }

  get commitSql(): string {
    return this.#lazy ? 'commit' : `${SYNCHRONOUSLY.sql}; commit`;
  }

  mark(number: number): Promise<number | undefined> {
    const { hasReset } = this.guard;
    this.guard.moved = false;
    return this.guard
      .inTurn(() => this.#query({ text: markSql('txwire.mark', '', number) }))
      .then(
        (result) => {
          const mark = markIn(result.rows[0]?.[0], '');
          if (mark === undefined && hasReset && number > 1) throw markLost('RESET ALL between savepoints');
          return mark ?? 0;
        },
        (error) => (sqlState(error) === '25P02' ? undefined : Promise.reject(explain(error))),
      );
  }

  read(call: Call = NO_WORK): Promise<Result> {
    return this.guard.inTurn(() => this.#run(call));
  }

  write(writes: Writes): Promise<void> {
    return this.guard.inTurn(() => this.#write(writes));
  }

  /** Does all that must come before COMMIT. Nothing has committed if it rejects. */
  prepareCommit(writes: Writes): Promise<void> | undefined {
    const { guard, link } = this;
    const nothing = Object.keys(writes).length === 0;
    if (nothing && !guard.busy && !guard.triedToEnd && !link.lost) return undefined;
    return this.#commitWrites(writes);
  }

  /** Resolves to whether the connection is free for a ROLLBACK. If not, it has been closed, which rolls back too. */
  prepareRollback(): Promise<boolean> {
    return this.#free(STATEMENT_GRACE_MS);
  }

  /** Explains why COMMIT itself failed. It runs the user's deferred constraints and triggers. */
  explainCommit(error: unknown): Error {
    if (sqlState(error) === '25P02') return explain(error);
    this.#lostRace ||= isLostRace(error);
    // These classes are the server's own troubles.
    const usersWork = isRefusal(error) && !/^(53|58)/.test(sqlState(error) ?? '');
    return usersWork ? commitRejected((error as Error).message, error) : explainCommit(error);
  }

  async #commitWrites(writes: Writes): Promise<void> {
    const { guard } = this;
    if (!(await this.#free(this.#timeoutMs)))
      throw commitRejected(`a query that it did not await was still running after ${this.#timeoutMs} ms`);
    if (guard.triedToEnd) throw commitRejected(`a COMMIT or ROLLBACK was sent through tx.db. ${OWN_ENDING}`);
    await this.#write(writes);
  }

  /** Waits for the statements that are under way. If they take too long, it closes the connection, which rolls back. */
  async #free(timeoutMs: number): Promise<boolean> {
    const { guard, link } = this;
    const free =
      !guard.busy ||
      (await within(
        timeoutMs,
        guard.inTurn(async () => true),
        () => false,
      ));
    if (link.lost) throw unavailable(link.lost);
    if (!free) link.release();
    return free;
  }

  async #write(writes: Writes): Promise<void> {
    const { role } = this.link.profile;
    const insert = plainInsert(writes);
    const calls = insert ? [insert] : combine(writeCalls(writes));
    const switched = calls.length > 0 && this.guard.roleMayDiffer && (await this.#role()) !== role;
    for (const each of switched ? combine(writeCalls(writes)).flatMap((one) => asRole(role, one)) : calls)
      await this.#run(each);
  }

  async #role(): Promise<unknown> {
    return (await this.#run(CURRENT_ROLE)).rows[0]?.[0];
  }

  /** Every statement of txwire's in this transaction goes through here, since any failure dooms the COMMIT. */
  async #query(statement: Statement): Promise<Result> {
    try {
      return (await this.link.query(statement))[0] as Result;
    } catch (error) {
      this.guard.mayHaveFailed = true;
      throw error;
    }
  }

  async #run(call: Call): Promise<Result> {
    try {
      return await this.#query(statementOf(call, this.#schema));
    } catch (error) {
      this.#lostRace ||= isLostRace(error);
      // The user's choice of isolation, or of a read-only transaction, applies to txwire's statements too.
      const usersDoing = isLostRace(error) || sqlState(error) === '25006';
      throw usersDoing ? commitRejected((error as Error).message, error) : explain(error);
    }
  }
}
