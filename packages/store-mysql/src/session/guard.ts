import { describeError, TxwireError } from '@txwire/core/adapter';
import { Line, OWN_ENDING, refuseRelease, transactionClosed } from '@txwire/sql';
import type { PoolConnection, Query } from 'mysql2';
import { commitRejected, isLostRace, unavailable } from '../errors.ts';
import type { Link } from '../pool/link.ts';
import { type Effects, effectsOf } from './scan.ts';
import { Variables } from './variables.ts';

export interface Rules {
  readonly procedures: boolean;
  /** The tables that cannot roll back, in small letters. */
  readonly irreversible: readonly string[];
}

type Done = (error: unknown, results: unknown[]) => void;

const ENDS_CONNECTION = new Set<unknown>([
  'release',
  'end',
  'destroy',
  'close',
  'changeUser',
  'reset',
  Symbol.dispose,
  Symbol.asyncDispose,
]);

/**
 * Stands between the user and the connection for one transaction. Statements go one at a time, because a deadlock ends
 * the transaction, and any statement that was queued behind it would then commit by itself.
 */
export class Guard implements ProxyHandler<PoolConnection> {
  /** The user's handle, in mysql2's callback form. */
  readonly connection: PoolConnection;
  /** Whether the user may have made a savepoint, or rolled back to one, since this was last cleared. */
  moved = false;
  lostRace = false;
  /** Why the transaction cannot commit. No more statements are sent. */
  doom: Error | undefined;
  readonly variables: Variables;
  readonly #link: Link;
  readonly #rules: Rules;
  #closed = false;
  #onEnd: (() => void) | undefined;
  readonly #line = new Line();

  constructor(link: Link, rules: Rules) {
    this.variables = new Variables(link);
    this.#rules = rules;
    this.#link = link;
    this.connection = new Proxy(link.connection, this);
  }

  get busy(): boolean {
    return this.#line.busy;
  }

  /** Runs a step after all earlier statements, and before any later one. */
  inTurn<T>(step: () => Promise<T>): Promise<T> {
    return this.#line.add(step);
  }

  /** Called as soon as the end is asked for, so that no later query can land in the next transaction. */
  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#onEnd?.();
  }

  onEnd(listener: () => void): void {
    if (this.#closed) listener();
    else this.#onEnd = listener;
  }

  get(connection: PoolConnection, property: string | symbol): unknown {
    if (property === 'query' || property === 'execute') return (...args: unknown[]) => this.#take(property, args);
    if (property === 'prepare') return refusePrepare;
    return ENDS_CONNECTION.has(property) ? refuseRelease : Reflect.get(connection, property);
  }

  /** Takes every form of mysql2's call, and reports a refusal in the way that each form reports any error. */
  #take(method: 'query' | 'execute', args: unknown[]): Query | undefined {
    const { connection } = this.#link;
    const sql = String(Object(args[0]).sql ?? args[0]);
    const callback = args.at(-1);
    const values =
      method === 'query'
        ? ((typeof args[1] === 'function' ? undefined : args[1]) ?? Object(args[0]).values)
        : undefined;
    if (typeof callback === 'function') {
      const start = (done: Done): void =>
        Reflect.apply(connection[method], connection, [
          ...args.slice(0, -1),
          (error: unknown, ...results: unknown[]) => done(error, results),
        ]);
      this.#submit(sql, values, start).then(
        (results) => process.nextTick(callback, null, ...results),
        (error) => process.nextTick(callback, error),
      );
      return undefined;
    }
    if (method === 'execute')
      throw new TxwireError('UNSUPPORTED', 'tx.db streams rows from query(), not from execute()');
    const query: Query = Object(connection.constructor).createQuery(args[0], args[1], undefined, connection.config);
    let reported: unknown;
    const start = (done: Done): void => {
      query.once('error', (error) => (reported = error)).once('end', () => done(reported, []));
      connection.query(query as never);
    };
    this.#submit(sql, values, start).catch(
      (error) => error === reported || process.nextTick(() => query.emit('error', error)),
    );
    return query;
  }

  /** `values` are those that mysql2 will write into the text. */
  #submit(sql: string, values: unknown, start: (done: Done) => void): Promise<unknown[]> {
    if (this.#closed) return Promise.reject(transactionClosed());
    const effects = effectsOf(sql, this.#link.backslashEscapes, this.#rules.irreversible);
    const reason = this.#objection(sql, values, effects);
    if (reason) {
      this.doom ??= commitRejected(reason);
      return Promise.reject(new TxwireError('UNSUPPORTED', reason));
    }
    this.moved ||= effects.savepoint === true;
    return this.inTurn(() => this.#run(start, effects));
  }

  #objection(sql: string, values: unknown, { refused, calls, irreversible }: Effects): string | undefined {
    const { connection, backslashEscapes } = this.#link;
    if (refused?.startsWith('SET') && /sql_mode/i.test(sql))
      return 'tx.db refuses SET sql_mode, which changes how later statements are read. Set it on the server or the pool';
    if (refused) {
      const isDdl = /^(CREATE|ALTER|DROP|RENAME|TRUNCATE)\b/.test(refused);
      const advice = isDdl ? 'MySQL commits before DDL. Run it on a connection of your own' : OWN_ENDING;
      return `tx.db refuses ${refused}, which could end the transaction: ${advice}`;
    }
    if (irreversible)
      return `tx.db refuses to change the table "${irreversible}", which cannot roll back, so a retry would repeat the change. Convert it to InnoDB, and restart`;
    if (calls && !this.#rules.procedures)
      return `tx.db refuses CALL, as a procedure could end the transaction. Give mysql() the option "procedures: true"`;
    if (backslashEscapes || values === undefined || connection.config.queryFormat) return undefined;
    if (backslashes(connection.format(sql, values)) === backslashes(sql)) return undefined;
    return 'mysql2 escapes these values with backslashes, which the SQL mode NO_BACKSLASH_ESCAPES would misread. Use execute(), or turn that mode off';
  }

  async #run(start: (done: Done) => void, { calls, sets }: Effects): Promise<unknown[]> {
    const link = this.#link;
    if (link.lost) throw unavailable(link.lost);
    if (this.doom) throw this.doom;
    if (sets) await this.variables.save(sets);
    let failure: unknown;
    const results = await link.await(start, true).catch((error) => {
      failure = error;
      return [];
    });
    this.lostRace ||= isLostRace(failure);
    if (calls || failure) await this.#checkStillOpen(failure);
    if (failure) throw failure;
    if (calls && this.doom) throw this.doom;
    return results;
  }

  /** Most errors undo only their statement. Which undo the transaction depends on the server's settings, so it is asked. */
  async #checkStillOpen(failure: unknown): Promise<void> {
    const link = this.#link;
    const { autocommits } = link;
    try {
      const open = await link.probe();
      // A procedure has changed the setting.
      if (link.autocommits !== autocommits) link.retire();
      if (open) return;
      this.lostRace ||= !failure;
      this.doom ??= commitRejected(failure ? describeError(failure) : 'a procedure swallowed a deadlock');
    } catch (error) {
      this.doom ??= unavailable(error);
    }
  }
}

const backslashes = (text: string): number => text.split('\\').length;

function refusePrepare(): never {
  throw new TxwireError(
    'UNSUPPORTED',
    'A statement from prepare() would outlive tx.db. Use execute(), which keeps its own',
  );
}
