import type { Context } from '../../environment/context.ts';
import type { Path } from '../../environment/destinations.ts';
import { replyDestination } from '../../model/names.ts';
import type { Transaction } from '../../receive/transaction.ts';
import { isOverdue, type RequestRecord } from './record.ts';

type Needs = Pick<Context, 'destinations' | 'name' | 'runtime'>;

const QUIET_MS = 5000;

/**
 * Decides when silence counts. Replies gather in the queue while nobody listens, so a process tells of no lapse until it has
 * listened for a while, has found no more of those, and still reaches a broker.
 */
export class CatchUp {
  readonly #context: Needs;
  /** These two are on the monotonic clock. */
  #listenedAt = Number.POSITIVE_INFINITY;
  #behindAt = Number.NEGATIVE_INFINITY;

  constructor(context: Needs) {
    this.#context = context;
  }

  /** Infinite while it is not listening. */
  get remainingMs(): number {
    return Math.max(this.#since, this.#behindAt) + QUIET_MS - this.#context.runtime.elapsed();
  }

  /** The time by which to judge lapses. Take it before reading the records, or they may lack a reply that it counts on. */
  now(): number {
    return this.remainingMs > 0 ? Number.NEGATIVE_INFINITY : this.#context.runtime.now();
  }

  async hasLapsed(record: Partial<RequestRecord>, now: number): Promise<boolean> {
    if (!isOverdue(record, now)) return false;
    const ping = Promise.any(this.#paths.map(({ link }) => link.ping()));
    // The link may only just have come back.
    return ping.then(() => this.remainingMs <= 0).catch(() => false);
  }

  listening(): void {
    this.#listenedAt = this.#context.runtime.elapsed();
  }

  read(replies: readonly Transaction[]): void {
    const { runtime } = this.#context;
    const since = runtime.now() - (runtime.elapsed() - this.#since);
    if (replies.some(({ sentAt = since }) => sentAt < since)) this.#behindAt = runtime.elapsed();
  }

  get #since(): number {
    return Math.max(this.#listenedAt, Math.min(...this.#paths.map((path) => path.connectedAt())));
  }

  get #paths(): readonly Path[] {
    const { destinations, name } = this.#context;
    return this.#listenedAt < Number.POSITIVE_INFINITY ? destinations.get(replyDestination(name)).receiveVia : [];
  }
}
