import { type Claim, type ClaimResult, type Span, union } from '@txwire/core/adapter';
import { groups } from '@txwire/sql';
import type { Connections } from '../pool/connections.ts';
import { literal, number, type Sql, text } from '../sql.ts';
import { near, setOf } from '../tables/ranges.ts';

export type Answers = Omit<ClaimResult, 'existing'>;

interface Asker {
  readonly claim: Claim;
  resolve(answers: Answers): void;
  reject(error: unknown): void;
}

/** Spans that lie this close together are searched as one. */
const SPAN_SLACK = 1000;

/**
 * Answers claims' questions, for many sessions in one query. It uses a connection of its own: a read in the session would
 * fix the REPEATABLE READ snapshot, and a handler that locks a row and then reads would see data from before its lock.
 */
export class Questions {
  readonly #connections: Connections;
  readonly #waiting: Asker[] = [];
  #working = false;

  constructor(connections: Connections) {
    this.#connections = connections;
  }

  /** Call it once the claim's entries are in, so that the answers reflect all that had committed by then. */
  ask(claim: Claim): Answers | Promise<Answers> {
    if (claim.probes.length + claim.spans.length + claim.held.length === 0)
      return { found: [], taken: [], versions: [] };
    return new Promise((resolve, reject) => {
      this.#waiting.push({ claim, resolve, reject });
      if (!this.#working) void this.#work();
    });
  }

  async #work(): Promise<void> {
    this.#working = true;
    while (this.#waiting.length > 0) {
      // Lets the event loop read the answers to other sessions' claims first.
      await new Promise(setImmediate);
      const askers = this.#waiting.splice(0);
      try {
        await this.#connections.read(async (sql) => {
          for (const [namespace, group] of groups(askers, ({ claim }) => claim.namespace))
            await answer(sql, namespace, group);
        });
      } catch (error) {
        for (const { reject } of askers) reject(error);
      }
    }
    this.#working = false;
  }
}

async function answer(sql: Sql, namespace: string, askers: readonly Asker[]): Promise<void> {
  const lookUp = (columns: string, table: string, key: string, field: 'probes' | 'held'): string[] =>
    sql
      .lists(askers.flatMap(({ claim }) => claim[field].map(literal)))
      .map(
        (list) =>
          `(select ${columns} from @_${table} force index (primary) where namespace = ${literal(namespace)} and ${key} in (${list}))`,
      );
  const streams = groups(
    askers.flatMap(({ claim }) => claim.spans),
    ({ stream }) => stream,
  );
  const selects = [
    ...lookUp(`'ledger', id, null, null`, 'ledger', 'id', 'probes'),
    ...lookUp(`'held', transaction_id, version, null`, 'held', 'transaction_id', 'held'),
    ...streams.flatMap(([stream, spans]) =>
      union(spans, SPAN_SLACK).map((span) =>
        near(`'ranges', stream, low, high`, setOf(namespace, stream, 'taken'), span, Number.MAX_SAFE_INTEGER),
      ),
    ),
  ];
  const recorded = new Set<string>();
  const versions = new Map<string, string>();
  const taken = new Map<string, Span[]>(streams.map(([stream]) => [stream, []]));
  for (const query of sql.lists(selects, ' union all ')) {
    for (const [table, name, first, second] of await sql.rows(query)) {
      if (text(table) === 'ledger') recorded.add(text(name));
      else if (text(table) === 'held') versions.set(text(name), text(first));
      else taken.get(text(name))?.push({ stream: text(name), from: number(first), to: number(second) });
    }
  }
  for (const { claim, resolve } of askers) {
    resolve({
      found: claim.probes.filter((id) => recorded.has(id)),
      taken: claim.spans.flatMap(
        ({ stream, from, to }) => taken.get(stream)?.filter((range) => range.from <= to && range.to >= from) ?? [],
      ),
      versions: claim.held.flatMap((transaction) =>
        versions.has(transaction) ? { transaction, version: versions.get(transaction) as string } : [],
      ),
    });
  }
}
