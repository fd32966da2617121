import * as v from 'valibot';
import type { Context } from '../../environment/context.ts';
import { TxwireError } from '../../model/errors.ts';
import { checkName, namespaces, replyDestination } from '../../model/names.ts';
import { type SendOptions, sendSchema } from '../../model/options.ts';
import { validate } from '../../model/validate.ts';
import { decodeBody, encodeBody } from '../../model/wire/body.ts';
import { idSchema } from '../../model/wire/fragment.ts';
import { newId } from '../../ports/runtime.ts';
import type { RecordWrite } from '../../ports/store-writes.ts';
import type { Attempt } from '../../receive/attempt.ts';
import { DEFAULT_BATCH_SIZE, DEFAULT_SETTINGS, subscriptionOf } from '../../receive/settings.ts';
import type { Subscriptions } from '../../receive/subscriptions.ts';
import { Hold, type Transaction } from '../../receive/transaction.ts';
import { Draft } from '../../send/draft.ts';
import { GroupWriter } from '../../send/group-writer.ts';
import type { Ask } from '../../send/hooks.ts';
import type { OnCommit } from '../../send/open-transaction.ts';
import { GroupReader } from '../../storage/group-reader.ts';
import { type Records, won } from '../../storage/records.ts';
import { ensure } from '../../support/collections.ts';
import { Job } from '../../support/job.ts';
import { sleep } from '../../support/time.ts';
import { CatchUp } from './catch-up.ts';
import { Lapser } from './lapser.ts';
import { ask, type Expected, expectedOf, hasToken, requestMeta, sendOutcome } from './outcome.ts';
import {
  askedKey,
  askedOf,
  fingerprintOf,
  GRACE_MS,
  isOverdue,
  keepUntil,
  labelOfKey,
  notReady,
  type Progress,
  REMIND_MS,
  type RequestRecord,
  replay,
  replySchema,
  responseFor,
  reused,
  toThrow,
  UNANSWERED,
} from './record.ts';
import { findAsked, findServed, type RequestStatus, statusOf } from './status.ts';

export interface RequestOptions extends Omit<SendOptions, 'delayMs' | 'at'> {
  /** Repeats with one id run once, whoever makes them. Default: a new one, which `NOT_READY` names. */
  id?: string;
  /** How long to wait for the response before `NOT_READY`. Default 30 s; 0 does not wait. */
  timeoutMs?: number;
}

export const waitSchema = v.optional(v.pipe(v.number(), v.minValue(0), v.maxValue(2 ** 30)), 30_000);
const requestSchema = v.strictObject({ ...v.omit(sendSchema, ['delayMs', 'at']).entries, timeoutMs: waitSchema });

/** How often waiting callers look for a response that another replica has stored. */
const LOOK_MS = 25;
/** How long `status` waits for the catch-up, which starts afresh whenever a link reconnects. */
const STATUS_PATIENCE_MS = 30_000;

type Waiter = (outcome: RequestRecord | Error) => void;

/** Stage one: records what was dispatched and what came back, so that a repeat needs no broker. */
export class Caller {
  readonly #context: Context;
  readonly #subscriptions: Subscriptions;
  readonly #onCommit: OnCommit;
  readonly #records: Records<RequestRecord>;
  readonly #expected: Records<Expected>;
  readonly #reader: GroupReader<RequestRecord>;
  readonly #writer: GroupWriter;
  readonly #waiters = new Map<string, Set<Waiter>>();
  readonly #looker: Job;
  readonly #catchUp: CatchUp;
  #adopter: Job | undefined;
  #lapser: Lapser | undefined;
  #listening: Promise<unknown> | undefined;
  #quietLooks = 0;
  #stopped = false;

  constructor(context: Context, subscriptions: Subscriptions, onCommit: OnCommit) {
    this.#context = context;
    this.#subscriptions = subscriptions;
    this.#onCommit = onCommit;
    this.#records = askedOf(context);
    this.#expected = expectedOf(context);
    this.#reader = new GroupReader(context, this.#records);
    this.#writer = new GroupWriter(context);
    this.#catchUp = new CatchUp(context);
    this.#looker = new Job(context, () => this.#look());
  }

  /** Listens without waiting for a request, if another process has left responses held or outcomes to be sent. */
  adopt(): void {
    const { destinations, name, poller } = this.#context;
    if (destinations.paths.length === 0) return;
    const held = { table: 'held', namespace: namespaces.subscription(replyDestination(name), undefined) } as const;
    const adopter = new Job(this.#context, () => this.#listen().then(off));
    const off = poller.on(
      ...[held, this.#expected].map((rows) => ({ when: 'due' as const, rows, call: adopter.wake })),
    );
    this.#adopter = adopter;
  }

  readonly ask: Ask = (open, destination, body, options) => {
    const sent = ask(this.#context, open.draft, destination, body, options);
    if (this.#adopter && !this.#listening) open.onCommit(this.#adopter.wake);
    return sent;
  };

  async request(destination: string, body: unknown, given: RequestOptions): Promise<unknown> {
    const { runtime, destinations } = this.#context;
    const { id = newId(runtime), timeoutMs, ...options } = validate(requestSchema, given, 'request');
    const key = askedKey(id, destinations.named(destination).name);
    // Taken before the first await, since the caller may go on to change its object.
    const content = encodeBody(body);
    if (options.headers) options.headers = { ...options.headers };
    const fingerprint = fingerprintOf(content, options.type);
    const deadline = runtime.elapsed() + timeoutMs;
    const response = async (): Promise<unknown> =>
      replay(responseFor(await this.#wait(key, id, deadline), id, fingerprint));
    for (;;) {
      const now = this.#catchUp.now();
      const record = await this.#reader.get(key);
      const same = record?.value.fingerprint === fingerprint;
      if (same && record.value.response) return replay(record.value.response);
      // Where the server itself refused the id, this record is of the reuse, and the first content may still be asked for.
      if (record && !same && record.value.response?.error?.code !== 'ID_REUSED') return replay(reused(id));
      if (same && (await this.#catchUp.hasLapsed(record.value, now))) throw toThrow(UNANSWERED);
      await this.#listen();
      if (same) return response();
      const draft = new Draft(this.#context);
      draft.send(destination, decodeBody(content), options, requestMeta(this.#context, id, fingerprint, destination));
      const { enqueue } = await draft.finish();
      const { idsMs } = this.#context.retention;
      const lapsesAt = runtime.now() + (options.ttlMs === undefined ? idsMs : options.ttlMs + GRACE_MS);
      const write = this.#records.replace(
        key,
        record,
        { fingerprint, keyLabel: labelOfKey(options.key), lapsesAt },
        lapsesAt + idsMs,
      );
      if (!(await won(this.#writer.write(enqueue, [write])))) continue;
      this.#onCommit(draft);
      return response();
    }
  }

  /** What this bus knows as the request's caller, or else as its server. */
  async status(id: string, destination?: string): Promise<RequestStatus> {
    validate(idSchema, id, 'requests.status: the id');
    if (destination !== undefined) checkName(destination, 'destination');
    const { destinations, runtime } = this.#context;
    const deadline = runtime.elapsed() + STATUS_PATIENCE_MS;
    for (;;) {
      const now = this.#catchUp.now();
      const asked = await findAsked(this.#context, id, destination);
      if (!asked) return statusOf(await findServed(this.#context, id, destination), false);
      if (!asked.response && destinations.paths.length > 0) await this.#listen();
      // It waits out the catch-up, or a process that asks once and exits would never learn of a lapse.
      const undecided = isOverdue(asked, runtime.now()) && !isOverdue(asked, now);
      const mayLearn = !this.#stopped && runtime.elapsed() + this.#catchUp.remainingMs < deadline;
      if (!undecided || !mayLearn) return statusOf(asked, await this.#catchUp.hasLapsed(asked, now));
      await sleep(10 * LOOK_MS, undefined, runtime);
    }
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    for (const key of this.#waiters.keys()) this.#tell(key, closed());
    void this.#adopter?.stop();
    await Promise.all([this.#looker.stop(), this.#lapser?.stop()]);
  }

  #listen(): Promise<unknown> {
    const destination = this.#context.destinations.get(replyDestination(this.#context.name));
    this.#lapser ??= new Lapser(this.#context, this.#catchUp, this.#onCommit);
    this.#listening ??= this.#subscriptions
      .start(
        subscriptionOf(
          destination,
          { brief: true, run: (transactions, attempt) => this.#keep(transactions, attempt) },
          { ...DEFAULT_SETTINGS, isolation: 'read committed' },
          {
            batchSize: DEFAULT_BATCH_SIZE,
          },
        ),
      )
      .then(() => this.#catchUp.listening())
      .catch((error) => {
        this.#listening = undefined;
        throw error;
      });
    return this.#listening;
  }

  async #keep(transactions: readonly Transaction[], attempt: Attempt): Promise<void> {
    this.#catchUp.read(transactions);
    const replies = (await attempt.messages(transactions)).map(({ body }) => {
      if (v.is(replySchema, body)) return { ...body, key: askedKey(body.id, body.destination) };
      throw new Hold({ reason: 'unreadable', error: 'It is on a reply destination, and is not a response.' });
    });
    const keys = (among: typeof replies): string[] => [...new Set(among.map(({ key }) => key))];
    const expected = await this.#expected.getMany(
      attempt.reads,
      keys(replies.filter(({ destination }) => hasToken(destination))),
    );
    // A `tx.request` that has lapsed is among these, so that its status comes to show a late response.
    const known = await this.#records.getMany(attempt.reads, keys(replies.filter(({ key }) => !expected.has(key))));
    // By key, since a response takes the place of a notice that came in the same batch.
    const writes = new Map<string, RecordWrite[]>();
    const answered = new Map<string, RequestRecord>();
    for (const { key, id, destination, fingerprint, response, progress } of replies) {
      const [record, call] = [known.get(key), expected.get(key)];
      const waiting = call ?? record;
      if (answered.has(key) || waiting?.value.response) continue;
      if (progress) {
        if (!waiting || progress.since <= (waiting.value.progress?.since ?? 0)) continue;
        const lapsesAt = this.#lapseAfter(progress.state, waiting.value.lapsesAt);
        Object.assign(waiting.value, { progress, lapsesAt });
        const dueAt = call ? call.dueAt : lapsesAt + this.#context.retention.idsMs;
        const records: Records<RequestRecord> = call ? this.#expected : this.#records;
        writes.set(key, [records.replace(key, waiting, waiting.value, dueAt)]);
      } else if (waiting ? waiting.value.fingerprint === fingerprint : !hasToken(destination)) {
        const value = { fingerprint, keyLabel: record?.value.keyLabel ?? labelOfKey(call?.value.key), response };
        const write = this.#records.replace(
          key,
          record,
          value,
          keepUntil(this.#context, record?.value.lapsesAt ?? record?.dueAt ?? 0),
        );
        writes.set(key, call ? [write, this.#expected.delete(key, call.version)] : [write]);
        if (call) sendOutcome(this.#context, attempt.open.draft, id, call.value, response);
        answered.set(key, value);
      }
    }
    attempt.open.add({ records: [...writes.values()].flat() });
    attempt.open.onCommit(() => {
      for (const [key, record] of answered) this.#tell(key, record);
    });
  }

  /** A request that has started is past expiring, and has until its server's next reminder is well overdue. */
  #lapseAfter(state: Progress['state'], lapsesAt = keepUntil(this.#context)): number {
    if (state === 'held') return lapsesAt;
    return Math.max(lapsesAt, keepUntil(this.#context, this.#context.runtime.now() + 2 * REMIND_MS));
  }

  #wait(key: string, id: string, deadline: number): Promise<RequestRecord> {
    const timeoutMs = deadline - this.#context.runtime.elapsed();
    if (this.#stopped) throw closed();
    if (timeoutMs <= 0) throw notReady(id);
    return new Promise((resolve, reject) => {
      const waiters = ensure(this.#waiters, key, () => new Set<Waiter>());
      const waiter: Waiter = (outcome) => {
        cancel();
        waiters.delete(waiter);
        if (waiters.size === 0) this.#waiters.delete(key);
        if (outcome instanceof Error) reject(outcome);
        else resolve(outcome);
      };
      const cancel = this.#context.runtime.after(timeoutMs, () => waiter(notReady(id)));
      waiters.add(waiter);
      this.#quietLooks = 0;
      this.#looker.wakeIn(LOOK_MS);
    });
  }

  #tell(key: string, outcome: RequestRecord | Error): void {
    for (const waiter of this.#waiters.get(key) ?? []) waiter(outcome);
  }

  async #look(): Promise<void> {
    const now = this.#catchUp.now();
    for (const { key, value } of (
      await this.#records.getMany(this.#context.store, [...this.#waiters.keys()])
    ).values()) {
      if (value.response) this.#tell(key, value);
      else if (await this.#catchUp.hasLapsed(value, now)) this.#tell(key, toThrow(UNANSWERED));
    }
    if (this.#waiters.size > 0) this.#looker.wakeIn(Math.min(LOOK_MS + 5 * ++this.#quietLooks, 10 * LOOK_MS));
  }
}

const closed = (): TxwireError =>
  new TxwireError('CLOSED', 'The bus closed before the response came. Ask again with the same id.');
