import { randomUUID } from 'node:crypto';
import { describeError, type IsolationLevel, type Savepoints, type Writes } from '@txwire/core/adapter';
import { commitRejected, conflict, explain, isLostRace, unavailable } from '../errors.ts';
import { type Bound, encode, places } from '../parameters.ts';
import type { Link } from '../pool/link.ts';
import { markReport, markSql, NO_MARK, RESTORE_INSERT_ID, SAVE_INSERT_ID } from '../tables/marks.ts';
import { applyWrites } from '../writes.ts';
import { Guard, type Rules } from './guard.ts';

/** One open transaction of a session, which txwire's statements share with the user's. */
export class Transaction implements Savepoints {
  readonly link: Link;
  readonly guard: Guard;
  /** Nothing for the connection's default. */
  readonly isolation: IsolationLevel | undefined;
  #owner: string | undefined;
  #mark = NO_MARK;

  constructor(link: Link, isolation: IsolationLevel | undefined, rules: Rules) {
    this.link = link;
    this.guard = new Guard(link, rules);
    this.isolation = isolation;
  }

  get moved(): boolean {
    return this.guard.moved;
  }

  mark(number: number): Promise<number | undefined> {
    this.guard.moved = false;
    return this.guard.inTurn(async () => {
      if (this.guard.doom) return undefined;
      const expected = this.#mark;
      this.#mark = number;
      this.#owner ??= randomUUID();
      const previous = await this.link.rows(markSql(0, this.#owner, number, expected)).then(
        () => expected,
        (error) => {
          const report = markReport(error);
          return typeof report === 'number' ? report : this.fail(error);
        },
      );
      return previous === NO_MARK ? 0 : previous;
    });
  }

  write(writes: Writes): Promise<void> {
    return this.guard.inTurn(async () => {
      this.check();
      try {
        await this.link.rows(SAVE_INSERT_ID);
        await applyWrites(this.link, writes);
        await this.link.rows(RESTORE_INSERT_ID);
      } catch (error) {
        this.fail(error, writes);
      }
    });
  }

  /** Keeps the server from ending the transaction for being idle. */
  keepAlive(): void {
    if (!this.guard.busy) this.guard.inTurn(() => this.link.probe()).catch(() => {});
  }

  /** Throws if the transaction can no longer commit. */
  check(): void {
    if (this.link.lost) throw unavailable(this.link.lost);
    if (this.guard.doom) throw this.guard.doom;
  }

  /** A statement that makes these writes and commits, if they are the commonest kind: one short row for the outbox. */
  sendSql({ enqueue = [], ...rest }: Writes): Bound | undefined {
    const [row] = enqueue;
    const alone = enqueue.length === 1 && Object.values(rest).every((list) => !list || Object(list).length === 0);
    if (!row || !alone || row.payload.length * 3 > this.link.pieceBytes) return undefined;
    const values = [row.sender, row.destination, row.payload, row.dueAt, row.createdAt, row.messages];
    return [`call @_send(${places(values)})`, values.map(encode)];
  }

  /** Dooms the transaction after one of txwire's statements failed, and throws the explanation. */
  fail(error: unknown, { records, held }: Writes = {}): never {
    if (!isLostRace(error)) this.guard.doom ??= explain(error);
    else {
      this.guard.lostRace = true;
      // Writers that race for one row can deadlock where they would otherwise find that its version had changed.
      this.guard.doom ??= (records?.length || held?.length ? conflict : commitRejected)(describeError(error));
    }
    throw this.guard.doom;
  }
}
