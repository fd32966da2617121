import type { Context } from '../../environment/context.ts';
import { PermanentError } from '../../model/errors.ts';
import type { Message, Tx } from '../../model/message.ts';
import { scopes } from '../../model/names.ts';
import { messageId } from '../../model/wire/slice.ts';
import type { Call } from '../../receive/call.ts';
import { Detour, Hold, type Placed, type Processor, type Work } from '../../receive/work.ts';
import { writeLetter } from '../../send/letter.ts';
import type { Entry, Records } from '../../storage/records.ts';
import {
  fingerprintOf,
  keepUntil,
  type Reply,
  type RequestRecord,
  type Response,
  refusalOf,
  requestKey,
  requestsOf,
  responseOf,
  reused,
} from './record.ts';

/** One request in the middle of an attempt. */
export interface Serving {
  readonly request: Message;
  readonly key: string;
  readonly fingerprint: string;
  /** Stage two's record of it, which has no response yet. */
  readonly record: Entry<RequestRecord> | undefined;
  readonly expired: boolean;
  readonly work: Work;
  readonly call: Call;
}

/** Gives the response, or throws `Hold` or `Detour` to come back for it. */
export type Responder = (serving: Serving) => Promise<Response>;

export const EXPIRED: Response = {
  error: { code: 'EXPIRED', message: 'The request expired before it ran, and never will.' },
};

/** A handler that joins the transaction: its writes, the response and the ledger are one commit. */
export function inTransaction(handler: (request: Message, tx: Tx) => unknown): Responder {
  return async ({ request, expired, work, call }) => {
    // The memo may be that of triggers which had this request before.
    const { refusal } = (work.notes.memo ?? {}) as { refusal?: Response };
    if (refusal) return refusal;
    if (expired) return EXPIRED;
    try {
      return responseOf(await call.invoke([request], () => handler(request, call.scope.tx)));
    } catch (error) {
      if (!(error instanceof PermanentError)) throw error;
      // The refusal is the response, but what the handler wrote before it must first be rolled back.
      throw new Detour(async () => {
        work.notes.memo = { refusal: refusalOf(error) };
      });
    }
  };
}

/** Stage two: answers from its own records where it can, so the responder runs once whatever became of stage one. */
export class Server implements Processor {
  readonly takesExpired = true;
  readonly #context: Context;
  readonly #destination: string;
  readonly #respond: Responder;
  readonly #records: Records<RequestRecord>;

  constructor(context: Context, destination: string, respond: Responder) {
    this.#context = context;
    this.#destination = destination;
    this.#respond = respond;
    this.#records = requestsOf(context, scopes.served);
  }

  locks(work: Work): string[] {
    const [first] = work.letters ?? [];
    return first ? [`request:${requestId(work, first)}`] : [];
  }

  async run(works: readonly Work[], call: Call): Promise<void> {
    const [work] = works as [Work];
    if (work.seal.count > 1)
      throw new Hold({
        reason: 'failed',
        error: 'A request must be a transaction of one message. Use request, not tx.send.',
      });
    for await (const [placed] of call.letters(work)) if (placed) await this.#serve(work, placed, call);
  }

  async #serve(work: Work, placed: Placed, call: Call): Promise<void> {
    const { letter } = placed;
    const id = requestId(work, placed);
    const [message] = (await call.decode(work, [placed])) as [Message];
    const fingerprint = letter.meta?.request?.fingerprint ?? fingerprintOf(letter, letter.type);
    const key = requestKey(this.#destination, id);
    const record = await this.#records.get(call.reads, key);
    let response = record && record.value.fingerprint !== fingerprint ? reused(id) : record?.value.response;
    if (!response) {
      const expired = work.isExpired(this.#context.runtime.now());
      response = await this.#respond({ request: { ...message, id }, key, fingerprint, record, expired, work, call });
      const dueAt = keepUntil(this.#context, work.seal.expiresAt);
      call.scope.writes = { records: [this.#records.replace(key, record, { fingerprint, response }, dueAt)] };
    }
    const way = letter.meta?.replyTo ?? [];
    const next = way.at(-1);
    if (next === undefined) return;
    const destination = this.#context.destinations.get(next);
    const reply: Reply = {
      destination: letter.meta?.request?.destination ?? this.#destination,
      id,
      fingerprint,
      response,
    };
    const meta = way.length > 1 ? { replyTo: way.slice(0, -1) } : undefined;
    call.scope.draft.add(destination, { ...writeLetter(destination, reply, {}), meta });
  }
}

/** A message that was not sent by `request` is served too, under its own id, with nobody to answer. */
function requestId(work: Work, { letter }: Placed): string {
  return letter.meta?.request?.id ?? letter.id ?? messageId(work.id, 1, 1);
}
