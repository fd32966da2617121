import type { Database, Statement } from 'better-sqlite3';

interface PageSize {
  readonly limit: number;
  readonly maxBytes?: number | undefined;
}

/** Runs the store's own statements on one connection, preparing each once. */
export class Sql {
  readonly #db: Database;
  readonly #prepared = new Map<string, Statement>();

  constructor(db: Database) {
    this.#db = db;
  }

  /** Returns how many rows changed. */
  run(text: string, ...values: unknown[]): number {
    return this.#statement(text).run(...values).changes;
  }

  get<Row>(text: string, ...values: unknown[]): Row | undefined {
    return this.#statement(text).get(...values) as Row | undefined;
  }

  all<Row>(text: string, ...values: unknown[]): Row[] {
    return this.#statement(text).all(...values) as Row[];
  }

  iterate<Row>(text: string, ...values: unknown[]): IterableIterator<Row> {
    return this.#statement(text).iterate(...values) as IterableIterator<Row>;
  }

  /** Stops after `limit` rows, or after the row whose payload takes the total past `maxBytes`. */
  page<Row extends { payload: string }>({ limit, maxBytes }: PageSize, query: string, ...values: unknown[]): Row[] {
    if (maxBytes === undefined) return this.all(`${query} ${LIMIT}`, ...values, limit);
    const rows: Row[] = [];
    let bytes = 0;
    for (const row of this.iterate<Row>(`${query} ${LIMIT}`, ...values, limit)) {
      rows.push(row);
      bytes += Buffer.byteLength(row.payload);
      if (bytes > maxBytes) break;
    }
    return rows;
  }

  exists(query: string, ...values: unknown[]): boolean {
    return this.get(query, ...values) !== undefined;
  }

  #statement(text: string): Statement {
    let statement = this.#prepared.get(text);
    if (!statement) {
      // A joined connection may be set to read integers as BigInt.
      statement = this.#db.prepare(text).safeIntegers(false);
      this.#prepared.set(text, statement);
    }
    return statement;
  }
}

/** Tests membership of a list that is bound as one JSON array, so its length has no limit. */
export const IN_LIST = 'in (select value from json_each(?))';

/** The sum keeps SQLite from planning the statement again for each limit that is bound. */
export const LIMIT = 'limit ? + 0';
