import { isUtf8 } from 'node:buffer';
import type { Item } from '@txwire/adapter-redis/shared';
import { type Outgoing, validate, type WireMessage } from '@txwire/core/adapter';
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
const JSON_TYPE = /^application\/([\w.-]+\+)?json\b/i;
/** JSON needs six bytes for a control character, which could take a text past the size that base64 keeps to. */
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
  keepCompleted: number,
  timestamp: number,
): { job: JobJson; jobId: string } {
  const { data, encoding } = encodeBody(message);
  const txwire: { -readonly [K in keyof JobEnvelope]: JobEnvelope[K] } = { id: message.id, headers: message.headers };
  if (message.contentType !== undefined) txwire.contentType = message.contentType;
  if (encoding) txwire.encoding = encoding;
  if (message.type === undefined) txwire.untyped = true;
  const opts = { attempts: 0, removeOnComplete: keepCompleted || true, ...checkNative(message.native), txwire };
  if (typeof opts.backoff === 'number') opts.backoff = { type: 'fixed', delay: opts.backoff };
  const job: Partial<JobJson> = { name: message.type ?? UNTYPED_NAME, data, opts, timestamp };
  // The prefix keeps the id from being a number or the name of a queue's key, and the encoding removes colons.
  return { job: job as JobJson, jobId: `txw-${encodeURIComponent(message.copyId)}` };
}

function encodeBody({ body, contentType = '' }: Outgoing): { data: string; encoding?: JobEnvelope['encoding'] } {
  if (JSON_TYPE.test(contentType) && isUtf8(body)) {
    const data = body.toString();
    if (isJson(data)) return { data };
  } else if (contentType.startsWith('text/') && isUtf8(body)) {
    const data = JSON.stringify(body.toString());
    const fits = body.length < SHORT_TEXT_BYTES || Buffer.byteLength(data) <= body.length * MAX_GROWTH;
    if (fits) return { data, encoding: 'utf8' };
  }
  return { data: `"${body.toString('base64')}"`, encoding: 'base64' };
}

/** A Worker cannot even fail a job whose data it cannot parse, so no such job may be added. */
function isJson(text: string): boolean {
  return parse(text) !== undefined;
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
  readonly body: Buffer;
  readonly contentType: string | undefined;
  readonly type: string | undefined;
  readonly headers: Readonly<Record<string, string>>;
  readonly #jobId: string;
  readonly #job: StoredJob;

  constructor(jobId: string, job: StoredJob) {
    const envelope = v.is(envelopeSchema, job.opts.txwire) ? job.opts.txwire : undefined;
    const text = envelope?.encoding && parse(job.data);
    this.id = envelope?.id;
    this.body = typeof text === 'string' ? Buffer.from(text, envelope?.encoding) : Buffer.from(job.data);
    this.contentType = envelope ? envelope.contentType : 'application/json';
    this.type = envelope?.untyped ? undefined : job.name;
    this.headers = envelope?.headers ?? {};
    this.#jobId = jobId;
    this.#job = job;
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
    this.message = new JobMessage(id, job);
    this.redelivered = job.attemptsStarted > 1;
    this.#timestamp = job.timestamp;
  }

  /** Job ids start again at 1 after a wipe, and a custom one is free again once its job is removed. */
  get brokerId(): string {
    return `${this.id}/${this.#timestamp}`;
  }
}
