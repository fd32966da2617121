import { type Message, OUTCOME_TYPE, type RequestOutcome, RetryLater, type Tx } from '@txwire/core';
import { describeError, type Extension, lookUpByType, matchesAny } from '@txwire/core/extension';
import * as v from 'valibot';
import { Blame, NO_STEP_FAILED, Refusal, Suspects } from './blame.ts';
import type { Cause, Definition, Instance } from './definition.ts';
import { EarlyMessages } from './early.ts';
import { ADDRESS, type Address, Inbox, STRAY, type Stray, TIMER } from './inbox.ts';
import { type Instances, idSchema, type Loaded } from './instances.ts';
import { keep, restore } from './kept-message.ts';
import { NewerVersions } from './newer.ts';
import { runStep, type StepContext } from './step.ts';

/** The handling of one message that a subscription gave. */
interface Call {
  readonly given: Message;
  readonly tx: Tx;
  /** Set once its transaction has failed for good. `onFailure` stands in for the step of the message whose id is `step`. */
  readonly failed?: { readonly step: string; readonly error: Error; readonly isGuess: boolean } | undefined;
}

type Route = (call: Call) => Promise<void>;

export interface Handlers {
  handle(message: Message, tx: Tx): Promise<void>;
  onFailure(messages: Message[], error: Error, tx: Tx): Promise<'discard' | undefined>;
}

const isBehindStray = ({ stored }: Loaded, { key }: Message): boolean =>
  stored.astray?.some((each) => each.key === key) ?? false;

/** Finds the instance and the step for each message. Every path that acts on an instance saves it, so only one of two commits. */
export class Runner {
  readonly destination = this.#handlers((call) => this.#onMessage(call));
  readonly inbox = this.#handlers((call) => this.#onInbox(call));
  readonly #definition: Definition;
  readonly #context: StepContext;
  readonly #instances: Instances;
  readonly #early: EarlyMessages;
  readonly #stepFor: (type: string | undefined) => Definition['on'][string] | undefined;
  readonly #blame = new Blame();
  readonly #suspects = new Suspects();
  readonly #newer: NewerVersions;

  constructor(extension: Extension, definition: Definition, instances: Instances) {
    const { runtime } = extension;
    const inbox = new Inbox(definition.inbox, runtime);
    this.#definition = definition;
    this.#context = { definition, runtime, inbox };
    this.#instances = instances;
    this.#early = new EarlyMessages(extension, definition, inbox);
    this.#stepFor = lookUpByType(definition.on);
    this.#newer = new NewerVersions(runtime);
  }

  /** Completes an instance with no step, and leaves its state alone. Returns whether it was waiting for anything. */
  async abort(tx: Tx, id: string): Promise<boolean> {
    const instance = await this.#instances.load(tx, id);
    const { stored, place } = instance;
    if (place === undefined) return false;
    if (stored.status === 'unstarted') {
      await this.#stopWaiting(tx, instance);
      return true;
    }
    for (const timer of stored.timeouts) this.#context.inbox.cancelTimer(tx, timer);
    stored.status = 'completed';
    stored.timeouts = [];
    stored.requests = stored.requests.map((request) => ({ ...request, abandoned: true }));
    await this.#instances.save(tx, instance);
    return true;
  }

  #handlers(route: Route): Handlers {
    return {
      handle: (given, tx) => route({ given, tx }),
      onFailure: (messages, error, tx) => this.#compensate(route, messages, error, tx),
    };
  }

  /**
   * The whole transaction was rolled back, so its other steps run again beside the compensation. It is then done, and not
   * held, since an operator's retry would run a step that has been compensated.
   */
  async #compensate(route: Route, messages: Message[], error: Error, tx: Tx): Promise<'discard' | undefined> {
    if (error.name === NO_STEP_FAILED) return undefined;
    const [first] = messages as [Message];
    const known = this.#blame.of(first);
    const step = known ?? (messages.length === 1 ? first.id : undefined);
    // With several steps and none known to have failed, they run as usual, which shows the one that does.
    const failed = step === undefined ? undefined : { step, error, isGuess: known === undefined };
    try {
      for (const given of messages) await route({ given, tx, failed });
      return 'discard';
    } catch (cause) {
      throw known === undefined && this.#blame.of(first) !== undefined ? new RetryLater({ afterMs: 0, cause }) : cause;
    }
  }

  async #onMessage(call: Call): Promise<void> {
    const { given: message, tx } = call;
    const instance = await this.#load(call, this.#correlate(message));
    if (isBehindStray(instance, message) && this.#messageStep(instance, message)) {
      this.#divert(tx, instance, message);
      return this.#instances.save(tx, instance);
    }
    if (instance.stored.status !== 'unstarted') return this.#deliver(call, instance, message, message.id);
    if (matchesAny(this.#definition.startedBy, message.type)) return this.#start(call, instance);
    await this.#early.add(tx, instance, message);
    await this.#instances.save(tx, instance);
  }

  async #start({ given, tx, failed }: Call, instance: Loaded): Promise<void> {
    instance.stored.key = given.key;
    const tokens = this.#early.detach(tx, instance);
    // With early messages, a start is several steps, and any of them may be the one that failed.
    const call = { given, tx, failed: failed?.isGuess && tokens.length > 0 ? undefined : failed };
    await this.#deliver(call, instance, given, given.id);
    let astray = false;
    for (const token of tokens) {
      const message = restore(await this.#early.take(tx, token));
      const deliver = () => this.#deliver(call, instance, message, message.id);
      // Those behind one that failed go with it, to keep their order.
      astray ||= this.#suspects.has(given, token);
      // One that has no step, or whose step fails with nothing to compensate it, is held apart from the start.
      if (astray || isBehindStray(instance, message) || !this.#messageStep(instance, message)) {
        this.#divert(tx, instance, message);
        await this.#instances.save(tx, instance);
      } else if (this.#definition.onFailure && instance.stored.status !== 'completed') await deliver();
      else await this.#suspects.watch(given, token, deliver);
    }
  }

  /**
   * Has the inbox handle it, and its key's later messages too until it is done. There they are in order, and an operator's retry,
   * discard or skip works as it would on the destination. The caller saves the instance.
   */
  #divert(tx: Tx, { id, stored }: Loaded, message: Message): void {
    const { inbox, runtime } = this.#context;
    const { key } = message;
    const last = key === undefined ? undefined : { key, token: runtime.uuid() };
    if (last) stored.astray = [...(stored.astray ?? []).filter((each) => each.key !== key), last];
    inbox.sendStray(tx, { instance: id, message: keep(message), token: last?.token });
  }

  #messageStep({ stored }: Loaded, { type }: Message): Definition['onLate'] {
    if (stored.erased) return undefined;
    return stored.status === 'completed' ? this.#definition.onLate : this.#stepFor(type);
  }

  /** `id` is the one to blame, if the step fails. */
  async #deliver(call: Call, instance: Loaded, message: Message, id: string): Promise<void> {
    const step = this.#messageStep(instance, message);
    const name = message.type ?? '';
    if (step)
      return this.#step(call, instance, id, { kind: 'message', name, message }, (it) => step(it, message, call.tx));
    if (instance.stored.erased) throw new Refusal(`Saga "${this.#definition.name}" has erased "${instance.id}".`);
    if (instance.stored.status !== 'completed') throw this.#noStep('on', name);
    throw new Refusal(
      `Saga "${this.#definition.name}" has completed "${instance.id}", and has no onLate for a message that comes after that.`,
    );
  }

  async #onInbox(call: Call): Promise<void> {
    const { type, body, headers } = call.given;
    const address = headers[ADDRESS];
    if (type === TIMER) return this.#onTimer(call, body as Address);
    if (type === STRAY) return this.#onStray(call, body as Stray);
    if (type === OUTCOME_TYPE && address) return this.#onOutcome(call, JSON.parse(address), body as RequestOutcome);
    const { name, destination } = this.#definition;
    throw new Refusal(`This is the inbox of saga "${name}". Send its messages to "${destination}".`);
  }

  async #onTimer(call: Call, { instance: id, token }: Address): Promise<void> {
    const { given, tx } = call;
    const instance = await this.#load(call, id);
    const { stored } = instance;
    if (stored.early?.token === token) return this.#stopWaiting(tx, instance);
    const timer = stored.timeouts.find((each) => each.token === token);
    // It was cleared or replaced after its message had left.
    if (!timer) return;
    const { name } = timer;
    const step = this.#definition.timeouts[name];
    if (!step) throw this.#noStep('timeouts', name);
    stored.timeouts = stored.timeouts.filter((each) => each !== timer);
    await this.#step(call, instance, given.id, { kind: 'timeout', name }, (it) => step(it, tx));
  }

  async #onOutcome(call: Call, { instance: id, token }: Address, outcome: RequestOutcome): Promise<void> {
    const { given, tx } = call;
    const instance = await this.#load(call, id);
    const { stored } = instance;
    if (stored.erased) return;
    const request = stored.requests.find((each) => each.token === token);
    if (!request) throw new Refusal(`Saga "${this.#definition.name}" expects no such outcome for "${id}".`);
    const { name } = request;
    const step = this.#definition.outcomes[name];
    if (!step) throw this.#noStep('outcomes', name);
    stored.requests = stored.requests.filter((each) => each !== request);
    await this.#step(call, instance, given.id, { kind: 'outcome', name, outcome }, (it) => step(it, outcome, tx));
  }

  /** No start has come. The messages go round once more, to be held where an operator can retry or discard them. */
  async #stopWaiting(tx: Tx, instance: Loaded): Promise<void> {
    for (const token of this.#early.detach(tx, instance))
      this.#context.inbox.sendStray(tx, { instance: instance.id, message: await this.#early.take(tx, token) });
    await this.#instances.delete(tx, instance);
  }

  async #onStray(call: Call, stray: Stray): Promise<void> {
    const instance = await this.#load(call, stray.instance);
    const { stored } = instance;
    stored.astray = stored.astray?.filter(({ token }) => token !== stray.token);
    if (stored.status !== 'unstarted') return this.#deliver(call, instance, restore(stray.message), call.given.id);
    throw new Refusal(
      `Saga "${this.#definition.name}" got this for "${instance.id}", whose start has not come. Retry it after the start.`,
    );
  }

  async #step(call: Call, instance: Loaded, id: string, cause: Cause, step: (it: Instance) => unknown): Promise<void> {
    const { given, tx, failed } = call;
    const { onFailure } = this.#definition;
    const { stored } = instance;
    // What has completed may have been compensated already.
    const compensable = stored.status !== 'completed';
    if (onFailure && compensable && failed?.step === id) {
      const { error } = failed;
      const { kind, name } = cause;
      stored.failure = { kind, name, error: describeError(error), at: this.#context.runtime.now() };
      await runStep(this.#context, tx, instance, (it) => onFailure(it, { ...cause, error }, tx));
      return this.#instances.save(tx, instance);
    }
    await runStep(this.#context, tx, instance, (it) => {
      if (compensable && !failed) this.#blame.set(given, id);
      return step(it);
    });
    await this.#instances.save(tx, instance);
    if (!failed) this.#blame.clear(given);
  }

  async #load({ given, tx }: Call, id: string): Promise<Loaded> {
    const instance = await this.#instances.load(tx, id, given);
    const { name, version } = this.#definition;
    const { version: found = version } = instance.stored;
    if (found <= version) return instance;
    const message = `Saga "${name}" has "${id}" at version ${found}, and this replica knows only ${version}.`;
    throw this.#newer.errorFor(given, message);
  }

  #correlate(message: Message): string {
    const refusal = (why: string, cause?: unknown) =>
      new Refusal(`Saga "${this.#definition.name}" cannot correlate the message: ${why}`, { cause });
    let given: unknown;
    try {
      given = this.#definition.correlate(message);
    } catch (error) {
      throw refusal(describeError(error), error);
    }
    if (given === undefined || given === null) throw refusal(`correlate returned ${given}.`);
    const id = v.safeParse(idSchema, given);
    if (id.success) return id.output;
    throw refusal(`an id that is not a whole number ${id.issues[0].message}.`);
  }

  /** It is tried again, since during a deploy another replica may have the step. */
  #noStep(steps: string, name: string): Error {
    const error = new Error(`Saga "${this.#definition.name}" has no "${name}" in "${steps}".`);
    return Object.assign(error, { name: NO_STEP_FAILED });
  }
}
