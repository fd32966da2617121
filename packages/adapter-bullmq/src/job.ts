import { isUtf8 } from 'node:buffer';
import { unescape as percentDecode } from 'node:querystring';
import type { Item } from '@txwire/adapter-redis/shared';
import { type Original, type Outgoing, validate, type WireMessage } from '@txwire/core/adapter';
import { type JobJson, type JobsOptions, PRIORITY_LIMIT } from 'bullmq';
import * as v from 'valibot';

/** What txwire adds to a job, as `job.opts.txwire`. */
export interface JobEnvelope {
  readonly id: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly contentType?: string | undefined;
  /** Set when the body is not JSON, and `job.data` is a string that holds it. */
  readonly encoding?: 'utf8' | 'base64' | undefined;
  /** Set when the message has no type, and `job.name` only stands in for one. */
  readonly untyped?: true | undefined;
}

export type StoredJob = Pick<JobJson, 'name' | 'data' | 'timestamp' | 'attemptsStarted' | 'attemptsMade'> & {
  readonly opts: JobsOptions & { readonly txwire?: JobEnvelope };
};

const UNTYPED_NAME = 'message';
const JOB_PREFIX = 'txw-';
const JSON_TYPE = /^application\/([\w.-]+\+)?json\b/i;
/** How much base64 grows a body. A text must grow no more as JSON, which needs six bytes for a control character. */
const MAX_GROWTH = 4 / 3;
const SHORT_TEXT_BYTES = 2 ** 16;

const count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
const retention = v.union([v.boolean(), count, v.strictObject({ age: v.optional(count), count: v.optional(count) })]);

/** Leaves out the options that would drop, replace or withhold a committed message, such as `deduplication`. */
const nativeSchema = v.partial(
  v.strictObject({
    priority: v.pipe(count, v.maxValue(PRIORITY_LIMIT)),
    lifo: v.boolean(),
    attempts: count,
    backoff: v.union([
      count,
      v.strictObject({
        type: v.string(),
        delay: v.optional(count),
        jitter: v.optional(v.pipe(v.number(), v.minValue(0), v.maxValue(1))),
      }),
    ]),
    removeOnComplete: retention,
    removeOnFail: retention,
    keepLogs: count,
    stackTraceLimit: count,
  }),
);

export function checkNative(native: WireMessage['native']): JobsOptions {
  return native ? (validate(nativeSchema, native, 'native', 'INVALID_MESSAGE') as JobsOptions) : {};
}

export function encodeJob(
  message: Outgoing,
  keepCompleted: number | undefined,
  timestamp: number,
): { job: JobJson; jobId: string } {
  const { data, encoding, reformatted } = encodeBody(message);
  const original = message.original?.system === 'bullmq' ? message.original : undefined;
  const headers = reformatted ? unchecked(message.headers) : message.headers;
  const txwire: { -readonly [K in keyof JobEnvelope]: JobEnvelope[K] } = { id: message.id, headers };
  if (message.contentType !== undefined) txwire.contentType = message.contentType;
  if (encoding) txwire.encoding = encoding;
  if (message.type === undefined) txwire.untyped = true;
  const given = original ? restored(original) : checkNative(message.native);
  const opts = { attempts: 0, removeOnComplete: keepCompleted || true, ...given, txwire };
  if (typeof opts.backoff === 'number') opts.backoff = { type: 'fixed', delay: opts.backoff };
  const job: Partial<JobJson> = { name: message.type ?? UNTYPED_NAME, data, opts, timestamp };
  // The prefix keeps the id from being a number or the name of a queue's key, and the encoding removes colons.
  return { job: job as JobJson, jobId: JOB_PREFIX + encodeURIComponent(message.copyId) };
}

/** A bridged job's options, of those that `native` may set. */
function restored({ native }: Original): JobsOptions {
  const opts = Object(native?.opts);
  const settable = Object.entries(nativeSchema.entries).filter(
    ([name, schema]) => opts[name] !== undefined && v.is(schema, opts[name]),
  );
  return Object.fromEntries(settable.map(([name]) => [name, opts[name]]));
}

/**
 * Leaves out the body's checksum. An app's own Worker sees only parsed data, which may be written again as other text,
 * and the mismatch would make the message look like another one with copied headers.
 */
function unchecked({ 'txw-check': _, ...headers }: Outgoing['headers']): Outgoing['headers'] {
  return headers;
}

interface Data {
  readonly data: string;
  readonly encoding?: JobEnvelope['encoding'];
  /** Parsing it and writing it again gives other text. */
  readonly reformatted?: boolean;
}

function encodeBody({ body, contentType = '' }: Outgoing): Data {
  if (JSON_TYPE.test(contentType) && isUtf8(body)) {
    const data = body.toString();
    const value = parse(data);
    // A Worker cannot even fail a job whose data it cannot parse, so no such job may be added.
    if (value !== undefined) return { data, reformatted: JSON.stringify(value) !== data };
  } else if (contentType.startsWith('text/') && isUtf8(body)) {
    const data = JSON.stringify(body.toString());
    const fits = body.length < SHORT_TEXT_BYTES || Buffer.byteLength(data) <= body.length * MAX_GROWTH;
    if (fits) return { data, encoding: 'utf8' };
  }
  return { data: `"${body.toString('base64')}"`, encoding: 'base64' };
}

function decodeBody(data: string, encoding: 'utf8' | 'base64'): Buffer | undefined {
  const text = parse(data);
  if (typeof text !== 'string') return undefined;
  const bytes = Buffer.from(text, encoding);
  // Node skips what is not base64.
  return encoding === 'utf8' || bytes.toString('base64') === text ? bytes : undefined;
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

class JobMessage implements WireMessage {
  /** A job id is no message id: producers name jobs after entities, and reuse the name once a job is gone. */
  readonly id: string | undefined;
  readonly copyId: string | undefined;
  readonly body: Buffer;
  readonly contentType: string | undefined;
  readonly type: string | undefined;
  readonly headers: Readonly<Record<string, string>>;
  readonly #jobId: string;
  readonly #job: Omit<StoredJob, 'data' | 'attemptsStarted'>;

  constructor(jobId: string, brokerId: string, job: StoredJob) {
    const envelope = v.is(envelopeSchema, job.opts.txwire) ? job.opts.txwire : undefined;
    // A service may have copied the envelope to a job of its own, so it counts only where it fits the job.
    const decoded = envelope?.encoding && decodeBody(job.data, envelope.encoding);
    this.id = envelope?.id;
    this.copyId = envelope && (jobId.startsWith(JOB_PREFIX) ? percentDecode(jobId.slice(JOB_PREFIX.length)) : brokerId);
    this.body = decoded ?? Buffer.from(job.data);
    this.contentType = envelope && (decoded || !envelope.encoding) ? envelope.contentType : 'application/json';
    this.type = envelope?.untyped && job.name === UNTYPED_NAME ? undefined : job.name;
    this.headers = envelope?.headers ?? {};
    this.#jobId = jobId;
    // Not the job itself, which would keep its data in the heap beside the body.
    this.#job = { name: job.name, timestamp: job.timestamp, attemptsMade: job.attemptsMade, opts: job.opts };
  }

  get native(): Record<string, unknown> {
    const { name, timestamp, attemptsMade } = this.#job;
    const { txwire: _, ...opts } = this.#job.opts;
    return { jobId: this.#jobId, name, timestamp, attemptsMade, opts };
  }
}

const envelopeSchema = v.object({
  id: v.string(),
  headers: v.custom((headers) => Object.values(headers ?? [0]).every((value) => typeof value === 'string')),
  contentType: v.optional(v.string()),
  encoding: v.optional(v.picklist(['utf8', 'base64'])),
});

export class TakenJob implements Item {
  readonly id: string;
  readonly opts: JobsOptions;
  readonly message: WireMessage;
  readonly redelivered: boolean;
  readonly #timestamp: number;

  constructor(id: string, job: StoredJob) {
    this.id = id;
    this.opts = job.opts;
    this.redelivered = job.attemptsStarted > 1;
    this.#timestamp = job.timestamp;
    this.message = new JobMessage(id, this.brokerId, job);
  }

  /** Job ids start again at 1 after a wipe, and a custom one is free again once its job is removed. */
  get brokerId(): string {
    return `${this.id}/${this.#timestamp}`;
  }
}
