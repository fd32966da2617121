import * as v from 'valibot';
import type { Context } from '../context.ts';
import { hasCode, PermanentError } from '../errors.ts';
import type { Tx } from '../message.ts';
import { scopes } from '../names.ts';
import type { Sender } from '../outbox/sender.ts';
import { type Records, won } from '../support/records.ts';
import { sleep, within } from '../support/time.ts';
import { validate } from '../support/validate.ts';
import { encodeBody } from '../wire/body.ts';
import { idSchema } from '../wire/slice.ts';
import { waitSchema } from './caller.ts';
import {
  fingerprintOf,
  keepUntil,
  notReady,
  type RequestRecord,
  refusalOf,
  replay,
  requestsOf,
  responseFor,
  responseOf,
  reused,
} from './record.ts';

export interface OnceOptions {
  /** Any JSON value, string or bytes that stands for the content. The same id with another is `ID_REUSED`. */
  fingerprint?: unknown;
  /** How long to wait for a run that is in progress before `NOT_READY`. Default 30 s. */
  timeoutMs?: number;
}

const onceSchema = v.strictObject({ fingerprint: v.optional(v.unknown(), null), timeoutMs: waitSchema });
const BUSY_MS = 25;

/** The guarantee of a request, with no broker in between. */
export class Once {
  readonly #context: Context;
  readonly #sender: Sender;
  readonly #records: Records<RequestRecord>;
  /** Repeats in this process wait here, where they take none of the store's sessions. */
  readonly #running = new Map<string, { fingerprint: string; ended: Promise<unknown> }>();

  constructor(context: Context, sender: Sender) {
    this.#context = context;
    this.#sender = sender;
    this.#records = requestsOf(context, scopes.once(context.name));
  }

  async run(id: string, options: OnceOptions, work: (tx: Tx) => unknown): Promise<unknown> {
    const { runtime } = this.#context;
    validate(idSchema, id, 'once: the id');
    const { timeoutMs, fingerprint: content } = validate(onceSchema, options, 'once');
    const fingerprint = fingerprintOf(encodeBody(content));
    const deadline = runtime.now() + timeoutMs;
    for (;;) {
      // First, so that repeats of a finished id never take each other for a run in progress.
      const known = await this.#records.get(this.#context.store, id);
      if (known) return replay(responseFor(known.value, id, fingerprint));
      const other = this.#running.get(id);
      if (other) {
        const late = () => (other.fingerprint === fingerprint ? Promise.reject(notReady(id)) : replay(reused(id)));
        await within(deadline - runtime.now(), other.ended, late, runtime);
        continue;
      }
      const attempt = this.#attempt(id, fingerprint, work).finally(() => this.#running.delete(id));
      this.#running.set(id, { fingerprint, ended: attempt.catch(() => undefined) });
      const record = await attempt;
      if (record) return replay(responseFor(record, id, fingerprint));
      if (runtime.now() >= deadline) throw notReady(id);
      await sleep(BUSY_MS, undefined, runtime);
    }
  }

  /** Resolves to nothing while another process has the id open. */
  async #attempt(id: string, fingerprint: string, work: (tx: Tx) => unknown): Promise<RequestRecord | undefined> {
    const { store } = this.#context;
    const dueAt = keepUntil(this.#context);
    const keep = (record: RequestRecord) => ({ records: [this.#records.replace(id, undefined, record, dueAt)] });
    const session = await store.session();
    try {
      const begun = await session.begin({
        claim: { scope: this.#records.scope, entries: [{ id, keepUntil: dueAt }], probes: [], spans: [], held: [] },
      });
      if (begun === 'busy') return undefined;
      return await this.#sender.complete(session, begun.db, async (scope) => {
        // Another run may have ended between the first look and the claim.
        const raced = await this.#records.get(session, id);
        if (raced) return raced.value;
        const record = { fingerprint, response: responseOf(await work(scope.tx)) };
        scope.writes = keep(record);
        return record;
      });
    } catch (error) {
      session.release();
      if (error instanceof PermanentError) {
        const record = { fingerprint, response: refusalOf(error) };
        if (await won(store.write(keep(record)))) return record;
      } else if (!hasCode(error, 'CONFLICT')) throw error;
      // Another process's answer came first. A conflict with no such answer has some other cause, and would only repeat.
      const first = await this.#records.get(store, id);
      if (!first) throw error;
      return first.value;
    } finally {
      session.release();
    }
  }
}
