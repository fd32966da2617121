import { explain, explainCommit } from './errors.ts';
import { BEGIN_READ_COMMITTED, type Call, COMMIT } from './sql/call.ts';
import type { Query } from './sql/query.ts';
import type { Result } from './wire/batch.ts';
import type { Connections } from './wire/connections.ts';

/** Runs the store's own statements, each time in one round trip on any free connection. */
export class Runner {
  readonly #connections: Connections;

  constructor(connections: Connections) {
    this.#connections = connections;
  }

  async ask<T>({ call, parse }: Query<T>): Promise<T> {
    const [result] = await this.#run([call], explain);
    return parse(result?.rows ?? []);
  }

  /** Runs the calls as one transaction, and resolves to their results. */
  async commit(calls: readonly Call[]): Promise<readonly Result[]> {
    const results = await this.#run([BEGIN_READ_COMMITTED, ...calls, COMMIT], explainCommit);
    return results.slice(1, -1);
  }

  async #run(calls: readonly Call[], explainFailure: (error: Error) => Error): Promise<readonly Result[]> {
    const link = await this.#connections.link();
    try {
      if (link.lost) throw explain(link.lost);
      const { results, error } = await link.run(calls);
      if (!error) return results;
      await link.reset();
      throw explainFailure(error);
    } finally {
      void link.release();
    }
  }
}
