import {
  type BeginOptions,
  type Claim,
  type ClaimResult,
  type Runtime,
  TxwireError,
  type Writes,
} from '@txwire/core/adapter';
import { Data, path, revert, type Undo } from './memory-store-data.ts';
import { get, overlapping } from './memory-store-reads.ts';
import { applyWrites } from './memory-store-writes.ts';

/** The user's side of a transaction: named lists that can only grow. Values are copied as by `structuredClone`. */
export interface MemoryDb {
  append(list: string, value: unknown): void;
  /** What has committed by now, and then what this transaction has appended. */
  read<T = unknown>(list: string): T[];
  /** Makes the commit fail with `COMMIT_REJECTED`, as a broken deferred constraint would. */
  spoil(): void;
}

/** The part of the store that outlives its clients. */
export class Server {
  data = new Data();
  /** Rises at each crash. */
  life = 0;
  readonly runtime: Runtime;
  readonly transactions = new Map<MemoryDb, Transaction>();
  /** Who has inserted which ledger entry, and not yet committed. */
  readonly claims = new Map<string, Transaction>();
  /** Lazy commits that no durable one has covered, oldest first. */
  #unflushed: Undo[] = [];

  constructor(runtime: Runtime) {
    this.runtime = runtime;
  }

  commit(lazy: boolean, change: (data: Data) => void): void {
    const undo = this.data.atomically(() => change(this.data));
    if (lazy) this.#unflushed.push(undo);
    else this.#unflushed = [];
  }

  crash(lose = Math.floor(this.runtime.random() * (this.#unflushed.length + 1))): number {
    const lost = this.#unflushed.toReversed().slice(0, lose);
    for (const undo of lost) revert(undo);
    this.#unflushed = [];
    this.life++;
    for (const open of [...this.transactions.values()]) open.end();
    return lost.length;
  }

  committed<T>(list: string): T[] {
    return this.data.rows('lists', '').flatMap((row) => (row.list === list ? [structuredClone(row.value) as T] : []));
  }

  holderOf(claim: Claim | undefined): Transaction | undefined {
    return claim?.entries.map(({ id }) => this.claims.get(path(claim.namespace, id))).find(Boolean);
  }
}

export function answersTo({ data }: Server, { namespace, entries, probes, spans, held }: Claim): ClaimResult {
  const recorded = (ids: readonly string[]): string[] => get(data, 'ledger', namespace, ids).map(({ id }) => id);
  return {
    existing: recorded(entries.map(({ id }) => id)),
    found: recorded(probes),
    taken: spans.flatMap((span) => overlapping(data, namespace, 'taken', span)).map((span) => ({ ...span })),
    versions: get(data, 'held', namespace, held).map(({ transaction, version }) => ({ transaction, version })),
  };
}

/** Keeps its changes to itself until it commits. Only its claims can be noticed before that. */
export class Transaction {
  readonly db: MemoryDb;
  readonly answers: ClaimResult;
  readonly ended: Promise<void>;
  readonly #server: Server;
  readonly #options: BeginOptions;
  readonly #inserted: (Claim['entries'][number] & { namespace: string })[];
  readonly #appended: { list: string; value: unknown }[] = [];
  readonly #writes: Writes[] = [];
  #spoiled = false;
  #cancelIdle: (() => void) | undefined;
  #onEnd = (): void => {};

  /** No other open transaction may have one of the claim's entries. */
  constructor(server: Server, options: BeginOptions) {
    this.#server = server;
    this.#options = options;
    this.ended = new Promise((resolve) => {
      this.#onEnd = resolve;
    });
    const claim = options.claim ?? { namespace: '', entries: [], probes: [], spans: [], held: [] };
    const { namespace, entries } = claim;
    this.answers = answersTo(server, claim);
    const existing = new Set(this.answers.existing);
    this.#inserted = entries.filter(({ id }) => !existing.has(id)).map((entry) => ({ ...entry, namespace }));
    for (const { id } of this.#inserted) server.claims.set(path(namespace, id), this);
    this.db = this.#userSide();
    server.transactions.set(this.db, this);
    this.touch();
  }

  /** Throws if the transaction has ended, and otherwise starts its idle time again. */
  touch(code: 'STORE_UNAVAILABLE' | 'TRANSACTION_CLOSED' = 'STORE_UNAVAILABLE'): void {
    if (!this.#server.transactions.has(this.db)) throw new TxwireError(code, 'The transaction has ended.');
    this.#cancelIdle?.();
    const { idleMs } = this.#options;
    if (idleMs !== undefined) this.#cancelIdle = this.#server.runtime.after(idleMs, () => this.end());
  }

  write(writes: Writes): void {
    this.touch();
    this.#writes.push(structuredClone(writes));
  }

  commit(writes: Writes): void {
    this.touch();
    this.end();
    if (this.#spoiled) throw new TxwireError('COMMIT_REJECTED', 'The transaction was spoiled.');
    this.#server.commit(this.#options.lazy ?? false, (data) => {
      for (const entry of this.#inserted) data.set('ledger', entry.namespace, entry.id, entry);
      const commit = data.next('commit');
      for (const row of this.#appended) data.set('lists', '', data.next('appended'), { ...row, commit });
      for (const each of [...this.#writes, writes]) applyWrites(data, each);
    });
  }

  rollback(): void {
    this.touch();
    this.end();
  }

  end(): void {
    if (!this.#server.transactions.delete(this.db)) return;
    for (const { namespace, id } of this.#inserted) this.#server.claims.delete(path(namespace, id));
    this.#cancelIdle?.();
    this.#onEnd();
  }

  #userSide(): MemoryDb {
    return {
      append: (list, value) => {
        this.touch('TRANSACTION_CLOSED');
        this.#appended.push({ list, value: structuredClone(value) });
      },
      read: <T>(list: string) => {
        this.touch('TRANSACTION_CLOSED');
        const own = this.#appended.filter((row) => row.list === list).map((row) => structuredClone(row.value) as T);
        return [...this.#server.committed<T>(list), ...own];
      },
      spoil: () => {
        this.touch('TRANSACTION_CLOSED');
        this.#spoiled = true;
      },
    };
  }
}
