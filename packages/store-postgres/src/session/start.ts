import type { BeginOptions, ClaimResult, IsolationLevel } from '@txwire/core/adapter';
import { explain, sqlState } from '../errors.ts';
import {
  beginSql,
  claimResult,
  isBusy,
  type Opening,
  openingOf,
  questionsOf,
  timeoutOf,
} from '../operations/claims.ts';
import type { QuickClaim } from '../operations/quick-claim.ts';
import type { Link, Result } from '../pool/link.ts';
import type { Runner } from '../runner.ts';
import { statementOf } from '../sql/call.ts';

export interface StartParts {
  readonly runner: Runner;
  readonly quickClaim: QuickClaim;
  readonly schema: string;
  /** The level for transactions that ask for none. Without it, the connection's default. */
  readonly isolation: IsolationLevel | undefined;
  /** Whether the server can notice a closed connection in the middle of a statement. */
  readonly noticesClose: boolean;
}

/** Begins one transaction and makes its claim. If that fails or is busy, the caller rolls back. */
export class Start {
  readonly link: Link;
  readonly #parts: StartParts;
  readonly #options: BeginOptions;
  readonly #isolation: IsolationLevel;
  #quick: string | undefined;
  #full: Opening | undefined;

  constructor(parts: StartParts, link: Link, options: BeginOptions) {
    const { claim, lazy, idleMs } = options;
    this.link = link;
    this.#parts = parts;
    this.#options = options;
    this.#isolation = options.isolation ?? parts.isolation ?? link.profile.isolation;
    if (claim && lazy && idleMs && this.readCommitted)
      this.#quick = parts.quickClaim.statements(link, claim, timeoutOf(idleMs));
  }

  get readCommitted(): boolean {
    return this.#isolation === 'read committed';
  }

  get beginSql(): string {
    return beginSql(this.#isolation);
  }

  async run(): Promise<ClaimResult | 'busy'> {
    const askFirst = this.readCommitted ? undefined : this.#opening.askFirst;
    if (!askFirst) return this.finish(this.send(this.beginSql));
    const { runner } = this.#parts;
    const earlier = await runner.ask(questionsOf(askFirst));
    const result = await this.finish(this.send(this.beginSql), earlier);
    // Whoever has committed one of the entries since the questions may have changed their answers.
    if (result === 'busy' || result.existing.length > earlier.existing.length) return 'busy';
    if (earlier.versions.length === 0) return result;
    // An operator who discards a row waits only for the claims that are already made.
    const { versions } = await runner.ask(questionsOf({ ...askFirst, entries: [], probes: [], spans: [] }));
    return { ...result, versions };
  }

  /** Sends the statements that begin the transaction, and as much of the claim as can go with them, in one query. */
  send(begin: string): Promise<Result[]> {
    const text = `${begin}; ${this.#quick ?? this.#opening.setUp}`;
    this.link.inTransaction = true;
    return this.link.query(this.#quick || !this.#options.claim ? text : { text });
  }

  /** Takes the outcome of `send`, and does the rest. */
  async finish(sent: Result[] | Promise<Result[]>, earlier?: ClaimResult): Promise<ClaimResult | 'busy'> {
    const { link } = this;
    const { quickClaim, schema } = this.#parts;
    try {
      let results = await sent;
      if (this.#quick) {
        quickClaim.succeeded(link);
        const found = this.#options.claim?.probes ?? [];
        if (results.at(-2)?.rowCount === 1) return { existing: [], found, taken: [], versions: [] };
        results = await link.query({ text: this.#opening.setUp });
      }
      for (const call of this.#opening.rest) results.push(...(await link.query(statementOf(call, schema))));
      return claimResult(results, earlier);
    } catch (error) {
      if (isBusy(error)) return 'busy';
      if (!this.#quick || sqlState(error) !== '26000') throw explain(error);
      quickClaim.giveUp();
      this.#quick = undefined;
      return this.finish(this.send(`rollback; ${this.beginSql}`));
    }
  }

  get #opening(): Opening {
    this.#full ??= openingOf(this.#options, this.#isolation, this.#parts);
    return this.#full;
  }
}
