import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { systemRuntime, within } from '@txwire/core/adapter';
import { type Answer, deliver, problem } from './answer.ts';
import { type Capture, capture } from './capture.ts';
import { fromStored, type Stored, toStored } from './stored.ts';

/** One request, in terms that both frameworks have. */
export interface Exchange<Request, T> {
  readonly request: Request;
  readonly incoming: IncomingMessage;
  readonly response: ServerResponse;
  readonly url: string;
  readonly body: unknown;
  /** The response's headers before the route. */
  readonly headers: OutgoingHttpHeaders;
  /** For a framework whose middleware also runs between the route and the response. */
  readonly hooks?: {
    without(finished: OutgoingHttpHeaders): OutgoingHttpHeaders;
    apply(replay: Answer, written: Promise<Answer>): Promise<Answer>;
  };
  route(tx: T): unknown;
  /** Puts `headers` back. */
  reset(): void;
}

type Outcome = { answer: Answer } | { thrown: unknown };

/** Carries an outcome that is not to be stored out of the transaction, past all that `once` makes of errors. */
export class Rollback extends Error {
  readonly outcome: Outcome;

  constructor(outcome: Outcome) {
    super('The route was rolled back.');
    this.outcome = outcome;
  }
}

interface Limits {
  readonly timeoutMs: number;
  readonly maxResponseBytes: number;
}

/** Runs one request's route with its response held back, and sends what comes of it. */
export class Turn<T> {
  readonly #exchange: Exchange<unknown, T>;
  readonly #limits: Limits;
  readonly #statusBefore: number;
  #captured: Capture | undefined;
  #first: { deadline: number; hadRead: boolean } | undefined;
  #ran: { answer: Answer; stored: Stored } | undefined;
  #late = false;

  constructor(exchange: Exchange<unknown, T>, limits: Limits) {
    this.#exchange = exchange;
    this.#limits = limits;
    this.#statusBefore = exchange.response.statusCode;
  }

  /** Called again after a serialization failure. Throws a `Rollback` for all that must not commit. */
  async run(tx: T): Promise<Answer> {
    const { incoming, headers, route } = this.#exchange;
    const tryAgain = (why: string): Answer =>
      problem(503, `The request ${why}, and was rolled back. Try again.`, headers);
    const late = (): [Answer] => {
      this.#late = true;
      return [tryAgain('took too long')];
    };
    this.#first ??= { deadline: systemRuntime.elapsed() + this.#limits.timeoutMs, hadRead: incoming.readableDidRead };
    const { deadline, hadRead } = this.#first;
    // A route that was given up may still be running, and one that read the request's stream cannot read it twice.
    if (this.#late) throw new Rollback({ answer: late()[0] });
    if (incoming.readableDidRead !== hadRead) throw new Rollback({ answer: tryAgain('collided with another') });
    // Both, since a route can still write to the database, or throw, after it has responded.
    const done = Promise.all([this.#capture(), (async () => route(tx))()]);
    const [answer] = await within(deadline - systemRuntime.elapsed(), done, late).catch((thrown) =>
      Promise.reject(new Rollback({ thrown })),
    );
    if (answer.status >= 500) throw new Rollback({ answer });
    return answer;
  }

  async runToStore(tx: T): Promise<Stored> {
    const { headers, hooks } = this.#exchange;
    const answer = await this.run(tx);
    const stored = toStored(headers, { ...answer, headers: hooks?.without(answer.headers) ?? answer.headers });
    this.#ran = { answer, stored };
    return stored;
  }

  /** What is stored can be another request's although the route ran, if that one committed first. */
  async answerWith(stored: Stored): Promise<Answer> {
    const { headers, hooks } = this.#exchange;
    if (this.#ran && JSON.stringify(this.#ran.stored) === JSON.stringify(stored)) return this.#ran.answer;
    const replay = fromStored(headers, stored);
    return hooks ? within(this.#limits.timeoutMs, hooks.apply(replay, this.#capture()), () => replay) : replay;
  }

  /** Sends an answer, or throws with nothing sent. */
  end(outcome: Outcome): void {
    // Only now, and with no await before the answer goes: a route that was given up may still be writing.
    this.#release();
    if (!('answer' in outcome)) throw outcome.thrown;
    deliver(this.#exchange.response, outcome.answer);
  }

  #capture(): Promise<Answer> {
    this.#release();
    this.#captured = capture(this.#exchange.response, this.#exchange.headers, this.#limits.maxResponseBytes);
    return this.#captured.answer;
  }

  /** What follows must not carry the Location or cookies of work that was undone. */
  #release(): void {
    if (!this.#captured) return;
    this.#captured.release();
    this.#captured = undefined;
    this.#exchange.reset();
    this.#exchange.response.statusCode = this.#statusBefore;
  }
}
