import type { Reads } from '@txwire/core/adapter';
import { held, heldList, heldTally, parts, partsPage } from './operations/held-reads.ts';
import { lapsed, recorded } from './operations/ledger.ts';
import { outbox, outboxFind, outboxTally } from './operations/outbox.ts';
import { poll } from './operations/poll.ts';
import { ranges } from './operations/ranges.ts';
import { due, get, scan, tally } from './operations/records.ts';
import type { Query } from './sql/query.ts';

/** The port's reads, for the store and its sessions, which differ only in the connection that they ask. */
export abstract class Reader implements Reads {
  readonly outbox = this.#read(outbox);
  readonly outboxTally = this.#read(outboxTally);
  readonly outboxFind = this.#read(outboxFind);
  readonly get = this.#read(get);
  readonly scan = this.#read(scan);
  readonly due = this.#read(due);
  readonly tally = this.#read(tally);
  readonly recorded = this.#read(recorded);
  readonly lapsed = this.#read(lapsed);
  readonly ranges = this.#read(ranges);
  readonly held = this.#read(held);
  readonly heldList = this.#read(heldList);
  readonly heldTally = this.#read(heldTally);
  readonly parts = this.#read(parts);
  readonly partsPage = this.#read(partsPage);
  readonly poll = this.#read(poll);

  protected abstract ask<T>(query: Query<T>): Promise<T>;

  #read<A extends unknown[], T>(query: (...args: A) => Query<T>): (...args: A) => Promise<T> {
    return (...args) => this.ask(query(...args));
  }
}
