import { hasCode, type Outgoing, type PublishResult, TxwireError, within } from '@txwire/core/adapter';
import type { ApiError, Msg, NatsConnection, StreamConfig, Subscription } from 'nats';
import { type Connection, inboxOf } from './connection.ts';
import { apiFailure, clientFailure, ignore, NO_RESPONDERS, refused, unavailable } from './failures.ts';
import type { JetStream } from './jetstream.ts';
import { headersOf } from './message.ts';
import type { Address } from './names.ts';
import { checkFits } from './suitability.ts';
import type { Topology } from './topology.ts';

const CONFIRMED: PublishResult = { outcome: 'confirmed' };
const NO_STREAM: PublishResult = {
  outcome: 'unknown',
  error: unavailable('has no stream that listens on the subject'),
};
const MAX_PREPARED = 10_000;
/** Nothing tells a publisher that the durable which keeps its messages was deleted, so it looks again after a while. */
const PREPARED_FOR_MS = 10_000;
/** Room in the server's `max_payload` for the headers that carry the ids, the type and the content type. */
const OWN_HEADER_BYTES = 4096;

/** One call to `publish`. A message has no result until the server answers for it. */
class Call {
  readonly address: Address;
  readonly messages: readonly Outgoing[];
  readonly results: (PublishResult | undefined)[];
  readonly answered: Promise<void>;
  #waiting: number;
  #finish!: () => void;

  constructor(address: Address, messages: readonly Outgoing[]) {
    this.address = address;
    this.messages = messages;
    this.results = messages.map(() => undefined);
    this.#waiting = messages.length;
    this.answered = new Promise((resolve) => {
      this.#finish = resolve;
    });
  }

  settle(index: number, result: PublishResult): void {
    if (this.results[index] || !this.messages[index]) return;
    this.results[index] = result;
    if (--this.#waiting === 0) this.#finish();
  }

  subjectsWith(result: PublishResult | undefined): Set<string> {
    const messages = this.messages.filter((_, index) => this.results[index] === result);
    return new Set(messages.map(({ type }) => this.address.subject(type)));
  }

  /** Gives a new result to the messages for `subject` whose result is `from`. */
  replace(subject: string, from: PublishResult | undefined, to: PublishResult): void {
    for (const [index, { type }] of this.messages.entries()) {
      if (this.results[index] !== from || this.address.subject(type) !== subject) continue;
      if (from) this.results[index] = to;
      else this.settle(index, to);
    }
  }
}

/** Publishes with a reply subject for each message, under one subscription, and so needs one timer a call. */
export class Publisher {
  readonly #connection: Connection;
  readonly #api: JetStream;
  readonly #topology: Topology;
  readonly #prepared = new Map<string, { done: Promise<StreamConfig | undefined>; until: number }>();
  readonly #calls = new Map<number, Call>();
  #nextCall = 0;
  #replies: { readonly inbox: string; readonly subscription: Subscription } | undefined;

  constructor(connection: Connection, api: JetStream, topology: Topology) {
    this.#connection = connection;
    this.#api = api;
    this.#topology = topology;
    connection.on('down', () => this.#prepared.clear());
    connection.on('denied', (subject) => {
      const denied = resultOf(refused(`does not permit this user to publish to "${subject}"`));
      for (const call of this.#calls.values()) call.replace(subject, undefined, denied);
    });
  }

  get maxMessageBytes(): number {
    const { maxPayload } = this.#connection;
    return maxPayload - Math.min(OWN_HEADER_BYTES, maxPayload >> 2);
  }

  async publish(address: Address, messages: readonly Outgoing[]): Promise<PublishResult[]> {
    if (messages.length === 0) return [];
    const call = new Call(address, messages);
    const number = this.#nextCall++;
    let over = false;
    let rest: PublishResult | undefined;
    try {
      await this.#connection.ask(`confirm a publish to "${address.destination}"`, async (client) => {
        const stream = await this.#prepare(address);
        if (over) return;
        this.#send(client, number, call, stream);
        if (address.route?.unwanted === 'drop') this.#explainSilence(call).catch(ignore);
        await call.answered;
        if (address.route) await this.#explainNoResponders(call);
      });
    } catch (error) {
      // Bad credentials are a refusal too, but no fault of these messages.
      rest = this.#connection.down ? { outcome: 'unknown', error: error as Error } : resultOf(error as Error);
    }
    over = true;
    this.#calls.delete(number);
    if (rest || call.results.includes(NO_STREAM)) this.#prepared.delete(address.destination);
    return call.results.map((result) => (result ?? rest) as PublishResult);
  }

  close(): void {
    this.#replies?.subscription.unsubscribe();
  }

  /** Overlapping calls await the same promise, which keeps them in order. */
  #prepare(address: Address): Promise<StreamConfig | undefined> {
    const known = this.#prepared.get(address.destination);
    if (known && performance.now() < known.until) return known.done;
    if (this.#prepared.size >= MAX_PREPARED) this.#prepared.clear();
    const done = this.#topology.prepareToPublish(address);
    this.#prepared.set(address.destination, { done, until: performance.now() + PREPARED_FOR_MS });
    return done;
  }

  #send(client: NatsConnection, number: number, call: Call, stream: StreamConfig | undefined): void {
    const { address, messages } = call;
    const prefix = `${this.#inbox(client)}.${number}.`;
    const fixedSubject = address.route?.subjectFromType ? undefined : address.subject(undefined);
    this.#calls.set(number, call);
    for (const [index, message] of messages.entries()) {
      try {
        if (message.body.length > this.maxMessageBytes) throw this.#tooLarge();
        const headers = headersOf(message, address.route?.stream);
        const subject = fixedSubject ?? address.subject(message.type);
        if (stream) checkFits(stream, subject, message, headers);
        client.publish(subject, message.body, { reply: prefix + index, headers });
      } catch (cause) {
        call.settle(index, resultOf(this.#notSent(cause)));
      }
    }
  }

  #inbox(client: NatsConnection): string {
    if (!this.#replies || this.#replies.subscription.isClosed()) {
      const inbox = inboxOf(client);
      const callback = (error: Error | null, reply: Msg) =>
        error ? this.#onInboxFailure(error) : this.#onReply(reply, inbox.length + 1);
      this.#replies = { inbox, subscription: client.subscribe(`${inbox}.*.*`, { callback }) };
    }
    return this.#replies.inbox;
  }

  /** The messages may have been stored, but no confirm can come. */
  #onInboxFailure(cause: Error): void {
    const result: PublishResult = { outcome: 'unknown', error: clientFailure('subscribe to its confirms', cause) };
    for (const call of this.#calls.values()) for (const index of call.messages.keys()) call.settle(index, result);
  }

  #onReply(reply: Msg, prefixLength: number): void {
    const { subject } = reply;
    const dot = subject.lastIndexOf('.');
    const call = this.#calls.get(Number(subject.slice(prefixLength, dot)));
    const result = call && readReply(reply, call.address);
    if (result) call.settle(Number(subject.slice(dot + 1)), result);
  }

  /** "No responders" can also mean a stream that is electing a leader, so JetStream is asked. */
  async #explainNoResponders(call: Call): Promise<void> {
    for (const subject of call.subjectsWith(NO_STREAM)) {
      call.replace(subject, NO_STREAM, (await this.#ifUncovered(call.address, subject)) ?? { ...NO_STREAM });
    }
  }

  /** While a plain subscriber listens to a subject that no stream covers, the server gives no answer at all. */
  async #explainSilence(call: Call): Promise<void> {
    await within(this.#connection.timeoutMs / 5, call.answered, ignore);
    for (const subject of call.subjectsWith(undefined)) {
      const result = await this.#ifUncovered(call.address, subject);
      if (result) call.replace(subject, undefined, result);
    }
  }

  /** The result for a subject that no stream covers. Rejects unless JetStream answers, so an outage never gives one. */
  async #ifUncovered({ route }: Address, subject: string): Promise<PublishResult | undefined> {
    if (await this.#api.streamFor(subject)) return undefined;
    if (route?.unwanted !== 'drop') return resultOf(refused(`has no stream for "${subject}"`));
    if (route.stream && !(await this.#api.stream(route.stream))) {
      return resultOf(refused(`has no stream "${route.stream}"`));
    }
    // The first answer could be from a JetStream that was just shutting down, and dropping cannot be undone.
    return (await this.#api.streamFor(subject)) ? undefined : { outcome: 'unwanted' };
  }

  #notSent(cause: unknown): TxwireError {
    if (cause instanceof URIError) return new TxwireError('INVALID_MESSAGE', 'An id or type is not valid Unicode');
    const error = clientFailure('publish', cause);
    return /max_payload/i.test(error.message) ? this.#tooLarge() : error;
  }

  #tooLarge(): TxwireError {
    const problem = `NATS takes messages of up to ${this.maxMessageBytes} bytes, headers included`;
    return new TxwireError('MESSAGE_TOO_LARGE', problem);
  }
}

function resultOf(error: Error): PublishResult {
  return { outcome: hasCode(error, 'BROKER_UNAVAILABLE') ? 'unknown' : 'refused', error };
}

/** Plain subscribers to the subject see the reply subject too. What they answer is no confirm, and gives no result. */
function readReply(reply: Msg, { destination }: Address): PublishResult | undefined {
  if (reply.headers?.code === NO_RESPONDERS) return NO_STREAM;
  try {
    const { stream, seq = 0, error } = reply.json<{ stream?: string; seq?: number; error?: ApiError }>();
    if (error?.err_code) return resultOf(apiFailure(`publish to "${destination}"`, error));
    if (!stream) return undefined;
    // A cluster answers with no sequence number for a repeat of a message that it has not stored yet.
    return seq > 0 ? CONFIRMED : resultOf(unavailable(`has not stored a message for "${destination}" yet`));
  } catch {
    return undefined;
  }
}
