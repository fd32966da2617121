import type { Context } from '../environment/context.ts';
import { complaint, type Destination, requirePaths } from '../environment/destinations.ts';
import { TxwireError } from '../model/errors.ts';
import { LIMITS } from '../model/limits.ts';
import { isReplyDestination, padded } from '../model/names.ts';
import { type SendOptions, sendSchema } from '../model/options.ts';
import { validate } from '../model/validate.ts';
import { byteLength, decodeBody } from '../model/wire/body.ts';
import { type Letter, type Meta, messageId, weightOf } from '../model/wire/slice.ts';
import { newId } from '../ports/runtime.ts';
import type { Savepoints } from '../ports/store.ts';
import type { NewOutboxRow, RecordWrite, Writes } from '../ports/store-rows.ts';
import type { Ahead, SendAhead } from './hooks.ts';
import { writeLetter } from './letter.ts';
import { Revocable } from './revocable.ts';
import { chunksOf, type Queued } from './sent.ts';

/** Letters past this weight leave memory for the store, inside the open transaction. */
const CHUNK_WEIGHT = 256 * 1024;
const DONE = Promise.resolve();

/** The letters for one stream: what a receiver handles as one transaction. */
interface Bundle {
  readonly id: string;
  readonly destination: Destination;
  readonly lane: string | undefined;
  readonly dueAt: number;
  readonly ahead: Ahead | undefined;
  letters: Letter[];
  weight: number;
  count: number;
  ownIds?: true;
  expiresAt?: number | undefined;
  chunks?: { id: string; count: number; keys: Set<string> };
}

export interface Placement {
  readonly expiresAt?: number | undefined;
  readonly dueAt?: number | undefined;
  /** Puts the letter in a transaction of its own, under the id that it had before a bridge took it. */
  readonly transaction?: string | undefined;
}

export interface DraftOptions {
  /** Writes inside the open transaction. Without it, everything stays in memory until `finish`. */
  readonly write?: ((writes: Writes) => Promise<void>) | undefined;
  readonly savepoints?: Savepoints | undefined;
  /** Whether txwire ends the transaction itself. */
  readonly owned?: boolean | undefined;
  /** Only for an owned one, since messages then leave before the user's work has succeeded. */
  readonly sendAhead?: SendAhead | undefined;
}

/** What one attempt at a transaction means to send. */
export class Draft {
  readonly #context: Context;
  readonly #options: DraftOptions;
  readonly #revocable: Revocable | undefined;
  readonly #bundles = new Map<string, Bundle>();
  readonly #checks: RecordWrite[] = [];
  #delayed: NewOutboxRow[] = [];
  #delayedWeight = 0;
  #messages = 0;
  #bytes = 0;
  #pending: Promise<void> = DONE;
  #failure: { error: unknown } | undefined;
  #state: 'open' | 'finishing' | 'ended' = 'open';
  /** The id of the message that was added last, if that stays the only one. */
  soleId = '';
  /** It has a request or a response, for which a caller is waiting. */
  awaited = false;
  /** When each delayed message falls due. */
  readonly dueTimes = new Set<number>();

  constructor(context: Context, options: DraftOptions = {}) {
    this.#context = context;
    this.#options = options;
    this.#revocable = options.savepoints && new Revocable(options.savepoints, options.owned ?? false);
  }

  get isEmpty(): boolean {
    return this.#messages === 0;
  }

  send(name: string, body: unknown, given?: SendOptions, meta?: Meta): Promise<void> {
    const destination = this.#context.destinations.named(name);
    requirePaths(destination.sendVia, 'send');
    const options = given === undefined ? {} : validate(sendSchema, given, 'send');
    const letter = writeLetter(destination, body, options);
    if (meta) letter.meta = meta;
    // The receiver will check what arrives, which is not quite the value where that has a toJSON.
    const verdict = destination.schema?.['~standard'].validate(decodeBody(letter));
    if (verdict instanceof Promise) {
      // Caught here too, because its turn in the chain may come after it has rejected.
      verdict.catch(() => undefined);
      this.#then(async () => refuse(name, complaint(await verdict)));
    } else if (verdict) refuse(name, complaint(verdict));
    const { ttlMs, delayMs } = options;
    const dueAt = this.#context.runtime.now() + Math.ceil(delayMs ?? 0);
    return this.add(destination, letter, { dueAt: delayMs ? dueAt : undefined, expiresAt: ttlMs && dueAt + ttlMs });
  }

  add(destination: Destination, letter: Letter, placement: Placement = {}): Promise<void> {
    if (this.#state !== 'open') {
      throw new TxwireError(
        'TRANSACTION_CLOSED',
        'send was called after its transaction ended. Await all work inside the callback.',
      );
    }
    this.#count(letter);
    const weight = weightOf(letter);
    const place = (): void => this.#place(destination, letter, weight, placement);
    const step = this.#revocable ? this.#revocable.add(weight, place) : place();
    if (step) this.#then(step);
    return this.#pending;
  }

  #place(destination: Destination, letter: Letter, weight: number, placement: Placement): void {
    if (this.#state === 'ended') return;
    const bundle = this.#bundleFor(destination, letter, placement);
    if (bundle.weight >= CHUNK_WEIGHT) this.#spillChunk(bundle);
    bundle.letters.push(letter);
    bundle.weight += weight;
    bundle.count++;
    if (letter.id) bundle.ownIds = true;
    this.awaited ||= letter.meta?.request !== undefined || isReplyDestination(destination.name);
    if (placement.expiresAt) bundle.expiresAt = Math.min(placement.expiresAt, bundle.expiresAt ?? placement.expiresAt);
    // Once the transaction is ending, there is nothing to get ahead of.
    if (this.#state === 'open') bundle.ahead?.add(letter, weight);
    this.soleId = letter.id ?? messageId(bundle.id, 1, 1);
    if (bundle.dueAt) this.#delay(bundle);
  }

  /** The writes that must commit with the transaction. They go last, which is what orders a key's messages. */
  async finish(): Promise<{ enqueue: NewOutboxRow[]; records: RecordWrite[] }> {
    this.#state = 'finishing';
    if (this.#revocable) {
      this.#then(this.#revocable.finish());
      await this.#pending;
    }
    const rows = [...this.#bundles.values()].map((bundle) => this.#rowOf(bundle));
    await this.#pending;
    this.#state = 'ended';
    if (this.#failure) throw this.#failure.error;
    return { enqueue: this.#delayed.concat(rows), records: this.#checks };
  }

  /** Call this whenever the transaction did not surely commit. With `rolledBack`, it surely did not. */
  abandon(rolledBack: boolean): void {
    this.#state = 'ended';
    for (const { ahead } of this.#bundles.values()) {
      if (rolledBack) ahead?.rollBack();
      else ahead?.stop();
    }
  }

  /** After `abandon`: the writes that take its chunks out of a transaction that may yet commit. */
  async leftovers(): Promise<RecordWrite[]> {
    await this.#pending;
    return this.#checks.map(({ shelf, scope, key }) => ({ op: 'delete', shelf, scope, key }));
  }

  #count(letter: Letter): void {
    const bytes = this.#bytes + byteLength(letter);
    if (this.#messages >= LIMITS.transactionMessages || bytes > LIMITS.transactionBytes) {
      throw new TxwireError(
        'TRANSACTION_TOO_LARGE',
        'A transaction can send 1,000,000 messages or 1 GiB. Split the work into several.',
      );
    }
    this.#messages++;
    this.#bytes = bytes;
  }

  #bundleFor(destination: Destination, letter: Letter, { dueAt = 0, transaction }: Placement): Bundle {
    const lane = destination.byType ? letter.type : undefined;
    const name =
      lane === undefined && transaction === undefined
        ? destination.name
        : JSON.stringify([destination.name, lane, transaction]);
    let bundle = dueAt ? undefined : this.#bundles.get(name);
    if (bundle) return bundle;
    // The parts of a transaction that types route apart may meet in one queue, so they cannot share its id.
    const id =
      transaction === undefined || (lane !== undefined && letter.id) ? newId(this.#context.runtime) : transaction;
    const optimistic = destination.exclusive && !dueAt && transaction === undefined;
    const ahead = optimistic ? this.#options.sendAhead?.(destination, id, lane) : undefined;
    bundle = { id, destination, lane, dueAt, ahead, letters: [], weight: 0, count: 0 };
    if (!dueAt) this.#bundles.set(name, bundle);
    return bundle;
  }

  #rowOf({ id, destination, lane, dueAt, ahead, letters, count, expiresAt, ownIds, chunks }: Bundle): NewOutboxRow {
    const queued: Queued = {
      id,
      count,
      letters,
      expiresAt,
      lane,
      exclusive: destination.exclusive || undefined,
      dueAt: dueAt || undefined,
      ahead: ahead?.stop(),
    };
    if (chunks) {
      queued.from = count - letters.length + 1;
      queued.chunks = { id: chunks.id, count: chunks.count };
      queued.keys = [...chunks.keys];
      if (!ownIds) queued.derivedIds = true;
    }
    const { name, runtime } = this.#context;
    return {
      sender: name,
      destination: destination.name,
      dueAt,
      createdAt: runtime.now(),
      messages: count,
      payload: JSON.stringify(queued),
    };
  }

  #spillChunk(bundle: Bundle): void {
    if (!this.#options.write) return;
    const { letters, ahead } = bundle;
    bundle.chunks ??= { id: newId(this.#context.runtime), count: 0, keys: new Set() };
    for (const { key } of letters) if (key !== undefined) bundle.chunks.keys.add(key);
    const chunks = chunksOf(this.#context, bundle.chunks.id);
    const put = chunks.put(padded(bundle.chunks.count++), { from: bundle.count - letters.length + 1, letters });
    bundle.letters = [];
    bundle.weight = 0;
    // The user may roll back to a savepoint from before this write, so the commit checks that it is still there.
    this.#checks.push(chunks.touch(put.key, null, put.version));
    this.#spill({ records: [put] });
    if (ahead) this.#then(() => ahead.room());
  }

  #delay(bundle: Bundle): void {
    this.#delayed.push(this.#rowOf(bundle));
    this.#delayedWeight += bundle.weight;
    if (this.dueTimes.size < 1000) this.dueTimes.add(bundle.dueAt);
    if (this.#delayedWeight < CHUNK_WEIGHT || !this.#options.owned) return;
    const markers = chunksOf(this.#context, bundle.id);
    const marker = markers.put('', { from: 0, letters: [] });
    this.#checks.push(markers.delete(marker.key, marker.version));
    this.#spill({ records: [marker], enqueue: this.#delayed });
    this.#delayed = [];
    this.#delayedWeight = 0;
  }

  /** Hands the write to the store at once, so that it comes before any savepoint that the user makes next. */
  #spill(writes: Writes): void {
    if (this.#failure) return;
    const written = this.#options.write?.(writes);
    written?.catch(() => undefined);
    // Awaited even after a failure: a joined transaction goes back to the app only once its writes have ended.
    this.#pending = this.#pending.then(() => written).catch(this.#fail);
  }

  readonly #fail = (error: unknown): void => {
    this.#failure ??= { error };
  };

  #then(step: () => Promise<void>): void {
    this.#pending = this.#pending
      .then(() => (this.#failure || this.#state === 'ended' ? undefined : step()))
      .catch(this.#fail);
  }
}

function refuse(destination: string, fault: string | undefined): void {
  if (fault) throw new TxwireError('INVALID_MESSAGE', `The schema of "${destination}" refuses ${fault}`);
}
