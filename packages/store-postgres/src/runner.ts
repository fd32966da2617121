import { explain, explainCommit } from './errors.ts';
import type { Connections } from './pool/connections.ts';
import type { Link, Result } from './pool/link.ts';
import { type Call, statementOf } from './sql/call.ts';
import type { Query } from './sql/query.ts';

/** Runs the store's own statements on any free connection. */
export class Runner {
  readonly #connections: Connections;
  readonly #schema: string;

  constructor(connections: Connections, schema: string) {
    this.#connections = connections;
    this.#schema = schema;
  }

  async ask<T>({ call, parse }: Query<T>): Promise<T> {
    const link = await this.#connections.link();
    try {
      // Under SERIALIZABLE even a read can be refused, or have one of the app's transactions refused.
      const result = await (link.profile.isolation === 'serializable'
        ? this.#inTransaction(link, [call], explain)
        : this.#run(link, call, explain));
      return parse(result.rows);
    } finally {
      link.release();
    }
  }

  /** Runs the calls as one READ COMMITTED transaction. */
  async commit(calls: readonly Call[]): Promise<void> {
    const link = await this.#connections.link();
    try {
      const [only] = calls;
      await (only && calls.length === 1 && link.profile.isolation === 'read committed'
        ? this.#run(link, only, explainCommit)
        : this.#inTransaction(link, calls, explainCommit));
    } finally {
      link.release();
    }
  }

  /** Runs a statement that no transaction may contain. */
  async maintain(call: Call): Promise<void> {
    const link = await this.#connections.link();
    await this.#run(link, call, explain).finally(() => link.release());
  }

  async #inTransaction(link: Link, calls: readonly Call[], explainEnd: (error: unknown) => Error): Promise<Result> {
    link.inTransaction = true;
    try {
      let result = await this.#run(link, BEGIN, explain);
      for (const call of calls) result = await this.#run(link, call, explain);
      await this.#run(link, COMMIT, explainEnd);
      link.inTransaction = false;
      return result;
    } finally {
      await link.reset();
    }
  }

  async #run(link: Link, call: Call, explainFailure: (error: unknown) => Error): Promise<Result> {
    if (link.lost) throw explain(link.lost);
    try {
      return (await link.query(statementOf(call, this.#schema))).at(-1) as Result;
    } catch (error) {
      throw explainFailure(error);
    }
  }
}

/** Merging ranges and changing held rows both need each statement to see what has just committed. */
const BEGIN: Call = { sql: 'begin isolation level read committed', values: [] };
const COMMIT: Call = { sql: 'commit', values: [] };
