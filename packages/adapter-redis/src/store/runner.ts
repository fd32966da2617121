import { randomUUID } from 'node:crypto';
import { describeError, type ErrorCode, hasCode, sleep, TxwireError, within } from '@txwire/core/adapter';
import { type Connection, isReply, type RedisClient } from '../connection.ts';
import { FORMAT } from './lua/common.ts';
import { SCRIPTS, type ScriptName, USED_COMMANDS } from './scripts.ts';

/** Large or binary values, which travel beside a script's JSON input. */
export class Blobs {
  readonly values: (string | Buffer)[] = [];

  /** Returns the value's index in ARGV, where the prefix and the input come first. */
  add(value: string | Buffer): number {
    return this.values.push(value) + 2;
  }
}

/** The most rows that one script reads during a long scan. Redis does nothing else meanwhile. */
export const PAGE_ROWS = 500;

/** The part of a `Runner` that reads need. */
export type Asker = Pick<Runner, 'ask'>;

const RESEND_EVERY_MS = 50;

/** How much of `timeoutMs` is set aside for sending a commit again, on a new connection, if its answer did not come. */
export function resendMsOf(timeoutMs: number): number {
  return Math.min(1000, Math.floor(timeoutMs / 4));
}

/** The answers with which Redis turns a script down before it starts. */
const NOT_RUN =
  /^(OOM|LOADING|BUSY|READONLY|MISCONF|MASTERDOWN|CLUSTERDOWN|NOREPLICAS|NOPERM|TRYAGAIN) (?!.*script: \w{40})/;

const OUTCOMES: Record<string, [ErrorCode, (detail: string) => string]> = {
  conflict: ['CONFLICT', (what) => `${what} is not as expected, so nothing was written.`],
  lapsed: ['STORE_UNAVAILABLE', () => "The transaction's claim lapsed or was lost, so nothing was written."],
  rejected: ['COMMIT_REJECTED', (problem) => `Nothing was written, because of ${problem}`],
  torn: ['COMMIT_TORN', (problem) => `Redis cannot undo the commands that ran before ${problem}`],
  stale: ['COMMIT_UNKNOWN', () => 'A later call overtook this one.'],
  format: [
    'SCHEMA_MISMATCH',
    (found) =>
      `The Redis store has format ${found}, and this release reads ${FORMAT}. Upgrade, or choose another prefix.`,
  ],
};

/** A script ran, and said no. Unlike a lost connection, this leaves no claim behind. */
export class ScriptRefusal extends TxwireError {}

function failure(outcome: string, detail = ''): TxwireError {
  const [code, explain] = OUTCOMES[outcome] ?? ['INTERNAL', () => `A script answered "${outcome}".`];
  return new ScriptRefusal(code, explain(describeError(detail)));
}

export function wasTurnedDown(error: unknown): boolean {
  return isReply(error) && NOT_RUN.test(error.message);
}

/** Runs the store's scripts, in the order of the calls, and turns what goes wrong into the port's errors. */
export class Runner {
  readonly #connection: Connection;
  readonly #prefix: string;
  readonly #resendMs: number;
  readonly #freeTickets: { id: string; turn: number }[] = [];

  constructor(connection: Connection, prefix: string, resendMs: number) {
    this.#connection = connection;
    this.#prefix = prefix;
    this.#resendMs = resendMs;
  }

  /** A command that is denied halfway through a commit would tear it, so all are checked at the start. */
  async checkServer(): Promise<void> {
    const [format, denied] = await this.ask<[string, string[]]>('open', { commands: USED_COMMANDS });
    if (format !== FORMAT) throw failure('format', format);
    if (denied.length === 0) return;
    const problem = `the Redis user may not run ${denied.join(', ')} on keys that start with "${this.#prefix}"`;
    throw new TxwireError('INVALID_OPTION', `redisStore: ${problem}. Change its ACL.`);
  }

  /** Runs work that is safe to repeat, so that any failure can be reported as `STORE_UNAVAILABLE`. */
  async use<T>(work: (client: RedisClient) => Promise<T>): Promise<T> {
    try {
      return await this.#connection.run(work);
    } catch (error) {
      throw hasCode(error, 'CLOSED') ? error : new TxwireError('STORE_UNAVAILABLE', describeError(error));
    }
  }

  ask<Reply>(name: ScriptName, input: object): Promise<Reply> {
    return this.use((client) => this.#evaluate(client, name, input, []) as Promise<Reply>);
  }

  /** Runs a script that keeps a receipt, and rejects unless its outcome is `ok`. */
  async change(name: 'commit' | 'commitEvenIfFull' | 'rollback', input: object, blobs = new Blobs()): Promise<void> {
    const ticket = this.#freeTickets.pop() ?? { id: randomUUID(), turn: 0 };
    ticket.turn++;
    const send = (client: RedisClient) => this.#evaluate(client, name, { ...input, ticket }, blobs.values);
    try {
      const answer = await (name === 'rollback' ? this.use(send) : this.#untilAnswered(send));
      const [outcome, detail] = JSON.parse(answer as string) as [string, string?];
      if (outcome !== 'ok') throw failure(outcome, detail);
    } finally {
      this.#freeTickets.push(ticket);
    }
  }

  /** When an answer is lost, sends the script again for a short while: its receipt knows what happened. */
  async #untilAnswered(send: (client: RedisClient) => Promise<unknown>): Promise<unknown> {
    let deadline: number | undefined;
    for (; ; await sleep(RESEND_EVERY_MS)) {
      let sent = false;
      let reply: Error | undefined;
      try {
        const attempt = this.use((client) => {
          const answer = send(client);
          sent = true;
          return answer.catch((error) => {
            if (isReply(error)) reply = error;
            throw error;
          });
        });
        if (deadline === undefined) return await attempt;
        return await within(deadline - performance.now(), attempt, () => {
          throw new Error('Redis gave no answer.');
        });
      } catch (error) {
        const ranNow = sent && !wasTurnedDown(reply);
        if (deadline === undefined && !ranNow) throw error;
        deadline ??= performance.now() + this.#resendMs;
        // A script that failed halfway left no receipt, and must not run again.
        if ((ranNow && reply) || hasCode(error, 'CLOSED') || performance.now() + RESEND_EVERY_MS > deadline) {
          throw new TxwireError(
            'COMMIT_UNKNOWN',
            `The writes may or may not have been applied. ${describeError(error)}`,
          );
        }
      }
    }
  }

  #evaluate(client: RedisClient, name: ScriptName, input: object, blobs: readonly unknown[]): Promise<unknown> {
    const command = `txwire_${name}`;
    // The one declared key takes the script to the right node of a cluster. All the others share its slot.
    if (!(command in client)) client.defineCommand(command, { lua: SCRIPTS[name], numberOfKeys: 1 });
    const run = Reflect.get(client, command) as (...values: unknown[]) => Promise<unknown>;
    return run.call(client, `${this.#prefix}format`, this.#prefix, JSON.stringify(input), blobs);
  }
}
