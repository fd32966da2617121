import type { Context } from '../environment/context.ts';
import type { Path } from '../environment/destinations.ts';
import { describeError, hasCode, TxwireError } from '../model/errors.ts';
import { digest } from '../model/names.ts';
import type { Fragment } from '../model/wire/fragment.ts';
import { type Pack, type Packing, packed, readyPack, unpacked } from '../model/wire/packs.ts';
import { isExclusive, isTyped } from '../model/wire/stream.ts';
import type { PublishResult } from '../ports/broker.ts';
import { groupBy, sum } from '../support/collections.ts';
import { backoff, sleep } from '../support/time.ts';
import type { Task } from './backlog.ts';
import type { Bodies } from './bodies.ts';
import { fragmentsOf, largeFragments } from './fragments.ts';
import { isPackText, readSegmentKey, type Segment } from './sent.ts';
import type { Troubles } from './troubles.ts';
import { holdUnsendable, type Refusal } from './unsendable.ts';

/** After so many failures in a row, the broker is asked whether it is there at all. */
const TRIES_BEFORE_PING = 3;
/** After so many, with the broker there, the cause may be one message. */
const TRIES_BEFORE_ASIDE = 5;
const FRAGMENTS_IN_FLIGHT = 2;

type Needs = Context & { readonly bodies: Bodies };

/** What a courier tells the queue that its tasks come from. */
export interface Queue {
  /** The task's last messages are with the link, so later ones cannot pass them. */
  handedOver(task: Task): void;
  /** Lets later tasks go ahead while this one is tried on, if there is room to. */
  setAside(task: Task): void;
  isAside(task: Task): boolean;
}

interface Outcome {
  readonly again: Pack[];
  readonly refusals: Refusal[];
  /** Why some may not have arrived. */
  unknown?: Error;
}

/** Turns one destination's segments into broker messages, and sees each to its confirmation or refusal on one path. */
export class Courier {
  /** Tries in a row that were not confirmed, leaving out those of tasks that are set aside. */
  failures = 0;
  readonly #context: Needs;
  readonly #destination: string;
  readonly #path: Path;
  readonly #queue: Queue;
  readonly #troubles: Troubles;
  readonly #stopped: AbortSignal;

  constructor(
    context: Needs,
    destination: string,
    path: Path,
    { queue, troubles, stopped }: { queue: Queue; troubles: Troubles; stopped: AbortSignal },
  ) {
    this.#context = context;
    this.#destination = destination;
    this.#path = path;
    this.#queue = queue;
    this.#troubles = troubles;
    this.#stopped = stopped;
  }

  /** Says whether each message is now confirmed, or held as unsendable. It gives up once the broker is out of reach. */
  async publish(task: Task): Promise<boolean> {
    const { dispatch, text, size, segment: parsed } = task;
    const { link, name } = this.#path;
    const pack =
      !dispatch.resend && isPackText(text) && readyPack(digest(dispatch.segment), text, link.maxMessageBytes);
    // If this fails, the long way below finds out why.
    if (pack && this.failures === 0 && (await link.publish(this.#destination, [pack]))[0]?.outcome === 'confirmed') {
      this.#context.counters.path(this.#destination, name).confirmed += size;
      this.#troubles.accepted(this.#route(undefined));
      return true;
    }
    const whole = this.readAhead(task);
    const segment: Segment = whole ? await whole : (parsed ?? JSON.parse(text));
    const large = largeFragments(this.#context, segment, dispatch);
    // Only a task that leads awaits anything before the publish, so segments reach the broker in order whichever way they take.
    return large ? this.#sendLarge(task, segment, large) : this.#send(task, segment, fragmentsOf(segment, dispatch));
  }

  /** Starts to read the task's large bodies, if it may have any. It waits out a store that is away, so as to keep its place. */
  readAhead(task: Task): Promise<Segment> | undefined {
    if (task.whole || !readSegmentKey(task.dispatch.segment).spillId) return task.whole;
    const { bodies, runtime, report } = this.#context;
    const read = async (tries: number): Promise<Segment> => {
      const segment: Segment = JSON.parse(task.text);
      try {
        await bodies.restore(segment);
        return segment;
      } catch (error) {
        if (!hasCode(error, 'STORE_UNAVAILABLE') || this.#stopped.aborted) throw error;
        report(error);
        await sleep(backoff(tries, 50, 1000, runtime), this.#stopped, runtime);
        return read(tries + 1);
      }
    };
    task.whole = read(1);
    // Caught here too, because it may reject before its turn to be awaited.
    task.whole.catch(() => undefined);
    return task.whole;
  }

  reachable(): Promise<boolean> {
    return this.#path.link.ping().then(
      () => true,
      () => false,
    );
  }

  #route(type: string | undefined): string {
    return `${this.#destination} ${this.#path.name} ${type ?? ''}`;
  }

  /** Portions go to the link in order, without each waiting for the confirmation of the one before. */
  async #sendLarge(task: Task, segment: Segment, portions: AsyncIterable<Fragment[]>): Promise<boolean> {
    const unconfirmed: Promise<boolean>[] = [];
    const send = (fragments: readonly Fragment[]): void => {
      const sending = this.#send(task, segment, fragments);
      // Caught here too, because it may reject before its turn to be awaited.
      sending.catch(() => undefined);
      unconfirmed.push(sending);
    };
    try {
      for await (const fragments of portions) {
        if (unconfirmed.length === FRAGMENTS_IN_FLIGHT && !(await unconfirmed.shift())) return false;
        send(fragments);
      }
      this.#queue.handedOver(task);
      return (await Promise.all(unconfirmed)).every(Boolean);
    } finally {
      await Promise.allSettled(unconfirmed);
    }
  }

  async #send(task: Task, { stream, lane: type }: Segment, fragments: readonly Fragment[]): Promise<boolean> {
    const { resend } = task.dispatch;
    const packing = { copy: `${digest(stream).slice(0, 14)}${resend?.id ?? ''}`, type };
    const packs = isExclusive(stream)
      ? packed(fragments, this.#path.link.maxMessageBytes, packing)
      : fragments.flatMap((fragment) => unpacked(fragment, packing));
    const refusals = await this.#deliver(task, packs, packing);
    this.#troubles.ended(task);
    if (!refusals) return false;
    // A receiver whose inbox is refused still has its gap, and its first copy is not in question.
    if (resend?.inbox && refusals[0]) {
      this.#context.report(new TxwireError('BROKER_REFUSED', `A repair was refused. ${refusals[0].error}`));
      return true;
    }
    const typeOf = ({ fragment }: Refusal): string | undefined =>
      isTyped(stream) && fragment.letters[0] ? fragment.letters[0].type : type;
    for (const [type, own] of groupBy(refusals, typeOf))
      await holdUnsendable(this.#context, this.#destination, type, own);
    const messages = sum(fragments, messagesIn);
    const ofRoute = refusals.length >= messages && refusals.find(({ ofRoute }) => ofRoute);
    if (ofRoute) this.#troubles.refused(this.#route(type), this.#destination, ofRoute.error);
    else if (refusals.length < messages) this.#troubles.accepted(this.#route(type));
    if (resend) this.#context.counters.of(this.#destination).resent += messages;
    return true;
  }

  /** Publishes until each pack is confirmed or refused. Gives up, with `undefined`, once the broker is out of reach. */
  async #deliver(task: Task, packs: readonly Pack[], packing: Packing): Promise<Refusal[] | undefined> {
    let refusals: Refusal[] = [];
    let pending = packs;
    let width = Number.POSITIVE_INFINITY;
    for (let tries = 0; pending.length > 0; ) {
      const [batch, rest] = [pending.slice(0, width), pending.slice(width)];
      const messages = batch.map(({ message }) => message);
      const outcome = this.#sort(
        batch,
        await this.#path.link.publish(task.dispatch.resend?.inbox ?? this.#destination, messages),
        packing,
      );
      const { again, unknown } = outcome;
      refusals = refusals.concat(outcome.refusals);
      pending = unknown && width === 1 ? rest.concat(again) : again.concat(rest);
      if (this.#stopped.aborted && pending.length > 0) return undefined;
      if (!this.#queue.isAside(task)) this.failures = unknown ? this.failures + 1 : 0;
      if (unknown && !(await this.#waitToRetry(task, ++tries, unknown))) return undefined;
      // One message can spoil a whole call, as by closing the connection. Tried singly and in turn, the others pass it.
      width = unknown && this.#queue.isAside(task) ? 1 : 2 * width;
    }
    return refusals;
  }

  #sort(packs: readonly Pack[], results: readonly PublishResult[], packing: Packing): Outcome {
    const counts = this.#context.counters.path(this.#destination, this.#path.name);
    const outcome: Outcome = { again: [], refusals: [] };
    for (const [index, result] of results.entries()) {
      const pack = packs[index] as Pack;
      const messages = sum(pack.slices, messagesIn);
      if (result.outcome === 'confirmed') counts.confirmed += messages;
      else if (result.outcome === 'unwanted') counts.unwanted += messages;
      else if (result.outcome === 'unknown') {
        outcome.again.push(pack);
        outcome.unknown = result.error;
      } else if (messages > 1) {
        // A refused pack is taken apart, so that only the messages at fault are held.
        outcome.again.push(...pack.slices.flatMap((fragment) => unpacked(fragment, packing)));
      } else {
        const error = `Path "${this.#path.name}": ${describeError(result.error)}`;
        const ofRoute = hasCode(result.error, 'BROKER_REFUSED');
        outcome.refusals.push(...pack.slices.map((fragment) => ({ fragment, error, ofRoute })));
      }
    }
    return outcome;
  }

  /** Says whether it is worth trying again. */
  async #waitToRetry(task: Task, tries: number, cause: Error): Promise<boolean> {
    const { runtime, report } = this.#context;
    const what = `Path "${this.#path.name}" has not confirmed messages to "${this.#destination}"`;
    const message = `${what}; they stay in the store: ${describeError(cause)}`;
    report(new TxwireError('BROKER_UNAVAILABLE', message, { cause }));
    const aside = this.#queue.isAside(task);
    const failures = aside ? tries : this.failures;
    await sleep(backoff(failures, 50, aside ? 2000 : 1000, runtime), this.#stopped, runtime);
    if (this.#stopped.aborted) return false;
    if (Math.max(tries, this.failures) <= TRIES_BEFORE_PING) return true;
    if (!(await this.reachable())) return false;
    this.#troubles.failed(task, what, cause);
    if (!aside && tries > TRIES_BEFORE_ASIDE) this.#queue.setAside(task);
    return true;
  }
}

const messagesIn = ({ letters }: Fragment): number => letters.length;
