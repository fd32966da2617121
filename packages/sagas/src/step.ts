import { AsyncResource } from 'node:async_hooks';
import { type Runtime, type Tx, TxwireError } from '@txwire/core';
import { copyBody, validate, watchUndo } from '@txwire/core/extension';
import * as v from 'valibot';
import type { Definition, Instance, RequestOptions } from './definition.ts';
import { ADDRESS, type Address, type Inbox } from './inbox.ts';
import type { Loaded } from './instances.ts';

const CENTURY_MS = 100 * 366 * 24 * 3_600_000;

const whenSchema = v.pipe(
  v.strictObject({
    afterMs: v.optional(v.pipe(v.number(), v.minValue(0), v.maxValue(CENTURY_MS))),
    at: v.optional(v.date('must be a valid Date')),
  }),
  v.check(({ afterMs, at }) => (afterMs === undefined) !== (at === undefined), 'give either "afterMs" or "at"'),
);

const ownOption = v.optional(v.never('is set by the saga'));
const requestSchema = v.looseObject({ replyTo: ownOption, replyHeaders: ownOption });

export interface StepContext {
  readonly definition: Definition;
  readonly runtime: Runtime;
  readonly inbox: Inbox;
}

/** Calls a user's step with its `it`, and applies what it did to `loaded`. The caller saves that. */
export async function runStep(
  { definition, runtime, inbox }: StepContext,
  tx: Tx,
  { id, stored }: Loaded,
  step: (it: Instance) => unknown,
): Promise<void> {
  const isNew = stored.status === 'unstarted';
  /** The timeouts that it set, with their times, or cleared. Only the last word on each counts. */
  const changes = new Map<string, number | undefined>();
  /** What it asked for. That is done after it ends, unless a rollback to a savepoint has undone the call. */
  const calls: { wasUndone(): Promise<boolean>; apply(): unknown }[] = [];
  const later = (apply: () => unknown): unknown => calls.push({ wasUndone: watchUndo(tx), apply });
  const hadCompleted = stored.status === 'completed';
  let completed = hadCompleted;
  let ended = false;

  function check(call: string, steps?: 'timeouts' | 'outcomes', name?: string): void {
    if (ended)
      throw new TxwireError('TRANSACTION_CLOSED', `${call} was called after its step ended. Await all work inside it.`);
    if (steps && !Object.hasOwn(definition[steps], name as string))
      throw new TxwireError('INVALID_OPTION', `${call}: saga "${definition.name}" has no "${name}" in "${steps}".`);
  }

  const it: Instance = {
    id,
    state: isNew ? definition.initial() : upgraded(definition, stored).state,
    isNew,
    get completed() {
      return completed;
    },
    setTimeout(name, when) {
      check('setTimeout', 'timeouts', name);
      const { afterMs = 0, at } = validate(whenSchema, when, 'setTimeout: its { afterMs } or { at }');
      const dueAt = at ? at.getTime() : runtime.now() + Math.ceil(afterMs);
      later(() => {
        // Only now is it known whether an earlier call of `complete` stands.
        if (completed) throw new TxwireError('INVALID_OPTION', 'setTimeout: the instance has completed.');
        changes.set(name, dueAt);
      });
    },
    clearTimeout(name) {
      check('clearTimeout', 'timeouts', name);
      later(() => changes.set(name, undefined));
    },
    request(name, destination, body, options: RequestOptions = {}) {
      check('request', 'outcomes', name);
      validate(requestSchema, options, 'request');
      const token = runtime.uuid();
      const requestId = options.id ?? token;
      const replyHeaders = { [ADDRESS]: JSON.stringify({ instance: id, token } satisfies Address) };
      const copy = copyBody(body);
      const settings = { ...structuredClone(options), id: requestId, replyTo: inbox.name, replyHeaders };
      // Middleware sees the context that the step has now.
      const send = AsyncResource.bind(() => tx.request(destination, copy, settings));
      later(() => {
        send();
        stored.requests.push({ token, name, destination, id: requestId, sentAt: runtime.now() });
      });
    },
    complete() {
      check('complete');
      completed = true;
      later(() => {
        completed = true;
      });
    },
  };

  try {
    await step(it);
  } finally {
    ended = true;
  }

  completed = hadCompleted;
  for (const { wasUndone, apply } of calls) if (!(await wasUndone())) apply();
  Object.assign(stored, { status: completed ? 'completed' : 'running', state: it.state, version: definition.version });
  const outdated = stored.timeouts.filter(({ name }) => completed || changes.has(name));
  for (const timer of outdated) inbox.cancelTimer(tx, timer);
  stored.timeouts = stored.timeouts.filter((timer) => !outdated.includes(timer));
  for (const [name, dueAt] of completed ? [] : changes)
    if (dueAt !== undefined) stored.timeouts.push({ name, ...inbox.setTimer(tx, id, name, dueAt) });
}

/** State of an earlier version, brought to the definition's. Any other stays as it is. */
export function upgraded<T extends { state?: unknown; version?: number | undefined }>(
  definition: Definition,
  had: T,
): T {
  const { version, upgrade } = definition;
  if (!upgrade || had.version === undefined || had.version >= version) return had;
  const state = upgrade(had.state, had.version);
  if (state === undefined) throw new TxwireError('INVALID_OPTION', 'upgrade must return the new state.');
  return { ...had, state, version };
}
