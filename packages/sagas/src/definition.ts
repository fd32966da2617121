import type { Message, MessageOf, RequestOutcome, SubscribeOptions, Tx, TxRequestOptions } from '@txwire/core';
import { countSchema, durationSchema, matchesAny, nameSchema } from '@txwire/core/extension';
import * as v from 'valibot';

/** One run of a saga, as a step sees it. What the step does with it commits with the step, or not at all. */
export interface Instance<State = unknown, Bodies = Record<string, unknown>, Timeout = string, Request = string> {
  /** What `correlate` gave. */
  readonly id: string;
  /** A JSON value. Change it, or assign another. */
  state: State;
  /** Whether this step started it. */
  readonly isNew: boolean;
  readonly completed: boolean;
  /** Has `timeouts[name]` called then, once. It replaces a pending timeout of that name. */
  setTimeout(name: Timeout, when: { afterMs: number } | { at: Date }): void;
  /** That timeout will not run, even if it has fallen due. */
  clearTimeout(name: Timeout): void;
  /** Makes a request, and has `outcomes[name]` called with its outcome, once: even if the instance has completed by then. */
  request<D extends keyof Bodies & string>(
    name: Request,
    destination: D,
    body: Bodies[D],
    options?: RequestOptions,
  ): void;
  /** Clears its timeouts. Further messages for it go to `onLate`. */
  complete(): void;
}

export type RequestOptions = Omit<TxRequestOptions, 'replyTo' | 'replyHeaders'>;

/** What a step was called for. */
export type Cause<M = Message> =
  | { readonly kind: 'message'; readonly name: string; readonly message: M }
  | { readonly kind: 'timeout'; readonly name: string }
  | { readonly kind: 'outcome'; readonly name: string; readonly outcome: RequestOutcome };

/** A step that has failed for good. `name` is its message's type, or the name of its timeout or request. */
export type Failure<M = Message> = Cause<M> & { readonly error: Error };

export interface SagaDefinition<
  State = unknown,
  Bodies = Record<string, unknown>,
  Db = unknown,
  D extends keyof Bodies = keyof Bodies,
  Type extends string = string,
  Timeout extends string = string,
  Request extends string = string,
  It = Instance<State, Bodies, Timeout, Request>,
> {
  /** Its instances are stored under this name, so keep it. */
  name: string;
  /** Where its messages come. */
  destination: D;
  /** The destination for its own timeouts and outcomes, which nothing else may read. Default `BUS.saga.NAME`. */
  inbox?: string;
  /** The id of the instance that a message is for. If there is none, the message is held. */
  correlate(message: MessageOf<Bodies[D]>): string | number | undefined;
  /** The types, or patterns, that make an instance if there is none. Any other message waits for one of these. */
  startedBy: readonly string[];
  /** How long it waits, before it is held. Default 1 hour. */
  startWithinMs?: number;
  initial(): State;
  /** The steps for messages, by type or pattern. */
  on: { [T in Type]: (it: NoInfer<It>, message: MessageOf<Bodies[D], T>, tx: Tx<Bodies, Db>) => unknown };
  timeouts?: { [T in Timeout]: (it: NoInfer<It>, tx: Tx<Bodies, Db>) => unknown };
  outcomes?: { [R in Request]: (it: NoInfer<It>, outcome: RequestOutcome, tx: Tx<Bodies, Db>) => unknown };
  /** Runs in place of a step that has failed for good, to compensate. Without it, what the step was called for is held. */
  onFailure?(it: NoInfer<It>, failure: Failure<MessageOf<Bodies[D]>>, tx: Tx<Bodies, Db>): unknown;
  /** The step for any message that comes after `complete`. Without it, such a message is held. */
  onLate?(it: NoInfer<It>, message: MessageOf<Bodies[D]>, tx: Tx<Bodies, Db>): unknown;
  /** Of the state's shape. Default 1. */
  version?: number;
  /** Brings state that was stored under an earlier version to today's. */
  // biome-ignore lint/suspicious/noExplicitAny: only the caller knows the shapes that it once had.
  upgrade?(state: any, version: number): NoInfer<State>;
}

/** `group`, `types`, `partial` and `rateLimit` are for the destination alone, and the rest for the inbox too. */
export type SagaOptions = Omit<SubscribeOptions, 'onFailure'>;

const stepsSchema = v.record(v.string(), v.function());

export const definitionSchema = v.pipe(
  v.strictObject({
    name: v.pipe(nameSchema, v.maxBytes(100, 'must be at most 100 bytes')),
    destination: nameSchema,
    inbox: v.optional(nameSchema),
    correlate: v.function(),
    startedBy: v.pipe(v.array(v.string()), v.minLength(1, 'must name a type')),
    startWithinMs: v.optional(durationSchema, 3_600_000),
    initial: v.function(),
    on: stepsSchema,
    timeouts: v.optional(stepsSchema, {}),
    outcomes: v.optional(stepsSchema, {}),
    onFailure: v.optional(v.function()),
    onLate: v.optional(v.function()),
    version: v.optional(countSchema, 1),
    upgrade: v.optional(v.function()),
  }),
  v.check(
    (definition) => startWithNoStep(definition) === undefined,
    ({ input }) => `"startedBy" has "${startWithNoStep(input)}", for which "on" has no step`,
  ),
  v.check(({ version, upgrade }) => version === 1 || !!upgrade, 'a "version" above 1 needs "upgrade"'),
  v.check(({ destination, inbox }) => destination !== inbox, '"inbox" must differ from "destination"'),
);

export const optionsSchema = v.looseObject({
  onFailure: v.optional(v.never('belongs in the definition, where it gets the instance')),
});

function startWithNoStep({ startedBy, on }: { startedBy: string[]; on: object }): string | undefined {
  const types = Object.keys(on);
  return startedBy.find((start) => !matchesAny(types, start) && !types.some((type) => matchesAny([start], type)));
}

type Defaulted = 'inbox' | 'startWithinMs' | 'timeouts' | 'outcomes' | 'version';

/** A definition that has been checked, with its defaults filled in. */
export type Definition = SagaDefinition & Required<Pick<SagaDefinition, Defaulted>>;
