import * as v from 'valibot';
import type { Context } from '../../environment/context.ts';
import { describeError, PermanentError, RetryLater, TxwireError } from '../../model/errors.ts';
import type { Message, Tx } from '../../model/message.ts';
import { durationSchema, timeoutSchema } from '../../model/options.ts';
import { Detour, Hold } from '../../receive/transaction.ts';
import type { Notes } from '../../storage/held-row.ts';
import { type Entry, untilWon, won } from '../../storage/records.ts';
import { Semaphore } from '../../support/semaphore.ts';
import { aborted, withDeadline } from '../../support/time.ts';
import { hasCaller } from './incoming.ts';
import { type RequestRecord, type Response, refusalOf, replay, responseOf, servedOf } from './record.ts';
import { EXPIRED, type Responder, type Serving } from './server.ts';

type Needs = Pick<Context, 'retention' | 'runtime' | 'store' | 'timing'>;

/** Return this from `dispatch` when the processor has taken the request, and will answer through `requests.respond`. */
export const ACCEPTED: unique symbol = Symbol.for('txwire.accepted');

/** The longest that an accepted request goes without a look at its record, in case the wake that follows an answer is lost. */
const LONGEST_LOOK_MS = 60_000;

export type QueryAnswer<Result = unknown> =
  | { readonly state: 'processed'; readonly result?: Result }
  | { readonly state: 'processing' }
  /** The processor never got the request, and no earlier dispatch can still reach it. */
  | { readonly state: 'never-seen' };

/** A processor that cannot join the transaction, such as a payment provider. Pass it `request.id` as its reference. */
export interface OutsideProcessor<Body = unknown, Result = unknown, T = Tx> {
  /** Resolves to the response, or `ACCEPTED`. A `PermanentError` is the response too; after any other error the outcome is unknown. */
  dispatch(
    request: Message<Body>,
    options: { signal: AbortSignal },
  ): Result | typeof ACCEPTED | Promise<Result | typeof ACCEPTED>;
  /** Says what became of a dispatch that gave no response by its deadline. A `PermanentError` says that it was refused. */
  query(request: Message<Body>, options: { signal: AbortSignal }): QueryAnswer<Result> | Promise<QueryAnswer<Result>>;
  /** How long a dispatch may take, and the wait before each query. */
  deadlineMs: number;
  /** For an accepted request: the wait for its answer before each query. Default `deadlineMs`. */
  answerMs?: number;
  /** Writes that commit with a successful response, once. */
  commit?(request: Message<Body>, result: Result, tx: T): unknown;
}

/** What one attempt leaves for the next, about the record of that version. */
interface Memo {
  readonly version: string | undefined;
  readonly response?: Response;
  readonly queryAt?: number;
}

/** What the processor has answered, through `respond` or to an earlier attempt, and no commit has made the response yet. */
export function uncommittedAnswer(record: Entry<RequestRecord> | undefined, notes: Notes): Response | undefined {
  const memo = notes.memo as Memo | undefined;
  // "Expired" holds only while nobody else has dispatched it since that was decided.
  const outdated = memo?.response?.error?.code === 'EXPIRED' && memo.version !== record?.version;
  return record?.value.answer ?? (outdated ? undefined : memo?.response);
}

const members = {
  dispatch: v.function(),
  query: v.function(),
  deadlineMs: timeoutSchema,
  answerMs: v.optional(durationSchema),
  commit: v.optional(v.function()),
};

/** A misspelt `commit` would lose writes without a word. Only an instance of a class may have other members. */
export const outsideSchema = v.lazy((given) =>
  Object(given).constructor === Object ? v.strictObject(members) : v.object(members),
);

const answerSchema = v.object({
  state: v.picklist(['processed', 'processing', 'never-seen']),
  result: v.optional(v.unknown()),
});

/** Records each dispatch before making it, and makes another only when the processor says that it never saw the last. */
export function outside(context: Needs, processor: OutsideProcessor, concurrency: number): Responder {
  const { store, runtime } = context;
  const { deadlineMs, answerMs = deadlineMs } = processor;
  const records = servedOf(context);
  const places = new Semaphore(concurrency);
  const wait = (waitMs: number, error: string): Hold => new Hold({ reason: 'waiting', waitMs, error });

  const limited = <T>(
    what: string,
    timeoutMs: number,
    call: (options: { signal: AbortSignal }) => T,
  ): Promise<Awaited<T>> =>
    withDeadline(timeoutMs, runtime, (signal) => {
      const late = aborted(signal).then(() =>
        Promise.reject(new TxwireError('HANDLER_TIMEOUT', `${what} gave no answer in ${deadlineMs} ms.`)),
      );
      return Promise.race([(async () => call({ signal }))(), late]);
    });

  async function dispatch(serving: Serving): Promise<Response | undefined> {
    const { request, incoming, record, transaction } = serving;
    const { key, fingerprint, keyLabel } = incoming;
    const queryAt = runtime.now() + deadlineMs;
    // The record has no due time: a dispatch with an unknown outcome must never be forgotten.
    if (
      !(await won(
        store.write({
          records: [records.replace(key, record, { fingerprint, keyLabel, queryAt, transaction: transaction.id })],
        }),
      ))
    )
      return undefined;
    // Past the deadline another replica may query, and be told that the request was never seen.
    if (runtime.now() >= queryAt) return undefined;
    try {
      const result = await limited('dispatch', queryAt - runtime.now(), (options) =>
        processor.dispatch(request, options),
      );
      if (result !== ACCEPTED) return responseOf(result);
    } catch (error) {
      if (error instanceof PermanentError || error instanceof RetryLater) throw error;
      // This spends an attempt, or a dispatch that can never work would be repeated for ever with nobody told.
      throw new Error(`The outcome of the dispatch is unknown: ${describeError(error)}`, { cause: error });
    }
    return awaitAnswer(serving);
  }

  /** Records that the processor has the request, and when to ask it next. Its answer may have come already. */
  async function awaitAnswer({ incoming, reporter }: Serving): Promise<undefined> {
    await untilWon(async () => {
      const record = await records.get(store, incoming.key);
      if (!record || record.value.response || record.value.answer) return;
      const value = { acceptedAt: runtime.now(), ...record.value, queryAt: runtime.now() + answerMs };
      await store.write({ records: [records.replace(incoming.key, record, value)] });
    });
    reporter.tell(incoming, { state: 'outside' });
  }

  /** With no caller, a refusal fails one attempt and is not the response. It leaves the record, so that a retry asks again. */
  async function takeRefusal({ transaction }: Serving, record: Entry<RequestRecord>): Promise<void> {
    const { answer, ...rest } = record.value;
    const write = records.replace(record.key, record, { acceptedAt: runtime.now(), ...rest, queryAt: 0 });
    if (await won(store.write({ records: [write] })))
      transaction.notes.memo = { response: answer, version: write.version };
  }

  async function step(serving: Serving): Promise<Response | undefined> {
    const { request, incoming, record, expired, reporter } = serving;
    if (record) {
      const answer: unknown = await limited('query', deadlineMs, (options) => processor.query(request, options));
      if (!v.is(answerSchema, answer))
        throw new TxwireError(
          'INVALID_OPTION',
          'query must answer with a state of processed, processing or never-seen.',
        );
      if (answer.state === 'processed') return responseOf(answer.result);
      if (record.value.acceptedAt !== undefined) {
        if (answer.state === 'processing') return awaitAnswer(serving);
        throw new Error('The processor accepted the request, and now says that it never saw it.');
      }
      if (answer.state === 'processing') {
        reporter.tell(incoming, { state: 'outside' });
        throw wait(deadlineMs, 'The processor is still working on it.');
      }
    }
    return expired ? EXPIRED : dispatch(serving);
  }

  return async (serving) => {
    const { request, incoming, record, transaction, attempt, reporter } = serving;
    const memo = transaction.notes.memo as Memo | undefined;
    if (record?.value.answer?.error && !hasCaller(incoming)) throw new Detour(() => takeRefusal(serving, record));
    const response = uncommittedAnswer(record, transaction.notes);
    if (response) {
      if (!response.error)
        await attempt.invoke([request], () => processor.commit?.(request, replay(response), attempt.open.tx));
      return response;
    }
    let queryAt = (memo?.version === record?.version && memo?.queryAt) || record?.value.queryAt || 0;
    const { acceptedAt } = record?.value ?? {};
    const patienceMs = acceptedAt === undefined ? deadlineMs : answerMs;
    // The clock has been set back. A whole deadline from now is surely late enough.
    if (queryAt > runtime.now() + 2 * patienceMs) {
      queryAt = runtime.now() + patienceMs;
      transaction.notes.memo = { queryAt, version: record?.version };
    }
    // It looks again before the deadline, since the dispatch may be another copy's, and answered at any moment.
    const acceptedMs = runtime.now() - (acceptedAt ?? runtime.now());
    const lookMs = Math.max(context.timing.pollMs, Math.min(acceptedMs, LONGEST_LOOK_MS));
    const waitMs = Math.min(queryAt - runtime.now(), lookMs);
    if (waitMs > 0) {
      // Every caller's copy comes by here, while only one of them makes each query.
      reporter.tell(incoming, { state: 'outside' });
      throw wait(
        waitMs,
        acceptedAt
          ? 'The processor has accepted it, and will answer.'
          : 'It was dispatched, and its deadline has not passed.',
      );
    }
    throw new Detour(async () => {
      const release = await places.acquire();
      try {
        const found = await reporter
          .during(incoming, 'outside', () => step(serving))
          .catch((error) => (error instanceof PermanentError ? refusalOf(error) : Promise.reject(error)));
        transaction.notes.memo = found && { response: found, version: record?.version };
      } finally {
        release();
      }
    });
  };
}
