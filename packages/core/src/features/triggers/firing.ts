import type { Context } from '../../environment/context.ts';
import { requirePaths } from '../../environment/destinations.ts';
import { describeError, PermanentError, TxwireError } from '../../model/errors.ts';
import type { Message, Tx } from '../../model/message.ts';
import { digest } from '../../model/names.ts';
import { toBytes } from '../../model/wire/body.ts';
import { isFromPlain, type StoredMessage } from '../../model/wire/fragment.ts';
import { encodingIn } from '../../model/wire/headers.ts';
import type { Attempt } from '../../receive/attempt.ts';
import type { Processor } from '../../receive/context.ts';
import type { Positioned, Transaction } from '../../receive/transaction.ts';
import { carriable, encodeMessage } from '../../send/encode.ts';
import { endUnserved } from '../requests/ending.ts';
import { incomingOf, isAwaited } from '../requests/incoming.ts';
import { factsOf } from './cel.ts';
import type { CompiledRule } from './compile.ts';
import type { Passing } from './passing.ts';
import { type Program, runProgram } from './program.ts';
import type { Rulebook } from './rulebook.ts';
import { placeOf } from './trigger.ts';

/** All that a stored rule can name. */
export interface Abilities {
  readonly modules: ReadonlyMap<string, (message: Message, tx: Tx) => unknown>;
  readonly programs: ReadonlyMap<string, Program>;
}

/** One message in the middle of an attempt. */
interface Turn {
  readonly message: Message;
  readonly stored: StoredMessage;
  readonly transaction: Transaction;
  readonly attempt: Attempt;
}

export const notStartedWith = (kind: string, name: string): string =>
  `names the ${kind} "${name}", which the trigger service was not started with`;

/** Runs a destination's rules for each message of a transaction. Their effects and what is passed on are one commit. */
export class Firing implements Processor {
  /** Replaced when triggers change. A transaction keeps the one that it started with. */
  rulebook: Rulebook;
  /** An expired request fires no rule, and goes on so that its server can say that it expired. */
  readonly takesExpired = isAwaited;
  readonly #context: Context;
  readonly #destination: string;
  readonly #abilities: Abilities;
  readonly #passing: Passing;
  readonly #reported = new WeakSet<CompiledRule>();

  constructor(
    context: Context,
    destination: string,
    parts: { rulebook: Rulebook; abilities: Abilities; passing: Passing },
  ) {
    this.#context = context;
    this.#destination = destination;
    this.rulebook = parts.rulebook;
    this.#abilities = parts.abilities;
    this.#passing = parts.passing;
  }

  async run(transactions: readonly Transaction[], attempt: Attempt): Promise<void> {
    const [transaction] = transactions as [Transaction];
    const { rulebook } = this;
    if (rulebook.forward.length === 0) this.#passing.awaitHandover(transaction);
    const passed: Positioned[] = [];
    const awaited = isAwaited(transaction);
    const expired = awaited && transaction.isExpired(this.#context.runtime.now());
    let lacks = 0;
    for await (const messages of attempt.pages(transaction)) {
      for (const [index, message] of (await attempt.decode(transaction, messages)).entries()) {
        const positioned = messages[index] as Positioned;
        const turn = { message, stored: positioned.message, transaction, attempt };
        const facts = factsOf(message);
        const fired = expired
          ? []
          : rulebook.match(facts, (rule, lack) => {
              if (lack) lacks++;
              if (lack && !lack.missing) this.#reportOnce(rule, lack.why);
            });
        // Conditions and arguments come before any action, since a module may change the message that it is given.
        const args = fired.map((rule) => naming(rule, () => rule.args(facts)));
        for (const [position, rule] of fired.entries()) {
          await attempt.extend();
          await this.#act(rule, args[position] as string[], turn).catch((error) => {
            throw named(rule, error);
          });
        }
        if (fired.at(-1)?.consume) {
          if (awaited) await this.#endConsumed(turn);
          continue;
        }
        if (rulebook.forward.length === 0) passed.push(positioned);
        for (const destination of rulebook.forward) await this.#send(destination, turn, true);
      }
      await attempt.extend();
    }
    await this.#passing.pass(attempt, transaction, passed);
    attempt.open.onCommit(() => {
      this.#context.counters.of(this.#destination).missingFields += lacks;
    });
  }

  async #endConsumed({ stored, transaction, attempt: { open } }: Turn): Promise<void> {
    const request = incomingOf(this.#destination, transaction.id, stored);
    open.add({ records: await endUnserved(this.#context, open, [request], 'A trigger consumed the request.') });
  }

  async #act(rule: CompiledRule, args: string[], turn: Turn): Promise<void> {
    const { run } = rule;
    const { message, attempt } = turn;
    if (!run) return;
    if ('send' in run) return this.#send(run.send, turn, false);
    if ('program' in run)
      return this.#program(rule, find(this.#abilities.programs, 'program', run.program), args, turn);
    const module = find(this.#abilities.modules, 'module', run.module);
    await attempt.invoke([message], () => module(message, attempt.open.tx));
  }

  async #program(rule: CompiledRule, program: Program, args: string[], turn: Turn): Promise<void> {
    const { message, stored, transaction, attempt } = turn;
    const firing = digest(JSON.stringify([this.#destination, message.id, rule.identity]));
    // The notes outlive a failed attempt, which is what keeps a retry from running it again.
    transaction.notes.memo ??= {};
    const memo = transaction.notes.memo as { programs?: Record<string, true> };
    memo.programs ??= {};
    const succeeded = memo.programs;
    if (succeeded[firing]) return;
    const env = { TXWIRE_FIRING_ID: firing, TXWIRE_MESSAGE_ID: message.id, TXWIRE_ATTEMPT: String(message.attempt) };
    const invocation = { args, env, input: toBytes(stored), signal: attempt.open.tx.signal };
    await attempt.invoke([message], () => runProgram(this.#context.runtime, program, invocation));
    succeeded[firing] = true;
  }

  /** A forwarded message stays the same message. What a rule sends is a new one with the same content. */
  #send(name: string, { message, stored, transaction, attempt }: Turn, forwarded: boolean): Promise<void> {
    const destination = this.#context.destinations.named(name);
    requirePaths(destination.sendVia, 'A trigger that sends');
    const { key, type, contentType, encoding } = stored;
    const declared = encoding && encodingIn(stored.headers) === undefined;
    const headers = declared ? { ...stored.headers, 'Content-Encoding': encoding } : stored.headers;
    // The bytes cannot go as they are if an envelope has to come off, or to go on.
    const copy: StoredMessage =
      destination.envelope || this.#context.destinations.get(this.#destination).envelope
        ? encodeMessage(destination, message.body, { key, type, headers: carriable(withoutEncoding(stored.headers)) })
        : {
            ...encodeMessage(destination, toBytes(stored), { key, type, headers: carriable(headers) }),
            contentType,
            encoding,
            foreign: stored.foreign || isFromPlain(stored) || undefined,
          };
    if (!forwarded) return attempt.open.draft.add(destination, copy);
    const meta = { ...stored.meta, origin: message.sender ?? '' };
    const expiresAt = transaction.overrules('expired') ? undefined : transaction.commitRecord.expiresAt;
    return attempt.open.draft.add(destination, { ...copy, id: message.id, meta }, { expiresAt });
  }

  #reportOnce(rule: CompiledRule, why: string): void {
    if (this.#reported.has(rule)) return;
    this.#reported.add(rule);
    const place = placeOf(rule.trigger, rule.name);
    this.#context.report(new TxwireError('INVALID_TRIGGER', `The condition of ${place} counted as false: ${why}.`));
  }
}

function find<T>(known: ReadonlyMap<string, T>, kind: string, name: string): T {
  const found = known.get(name);
  if (found) return found;
  throw new TxwireError('INVALID_TRIGGER', `It ${notStartedWith(kind, name)}.`);
}

/** The same failure, with the rule's name for whoever finds it among the held. */
function named(rule: CompiledRule, cause: unknown): Error {
  const text = `In ${placeOf(rule.trigger, rule.name)}: ${describeError(cause)}`;
  return cause instanceof PermanentError ? new PermanentError(text, { cause }) : new Error(text, { cause });
}

function naming<T>(rule: CompiledRule, transaction: () => T): T {
  try {
    return transaction();
  } catch (error) {
    throw named(rule, error);
  }
}

function withoutEncoding(headers: StoredMessage['headers']): StoredMessage['headers'] {
  return headers && Object.fromEntries(Object.entries(headers).filter(([name]) => !/^content-encoding$/i.test(name)));
}
