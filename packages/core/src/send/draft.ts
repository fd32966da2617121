import type { Context } from '../environment/context.ts';
import { complaint, type Destination, requirePaths } from '../environment/destinations.ts';
import { TxwireError } from '../model/errors.ts';
import { LIMITS } from '../model/limits.ts';
import { isReplyDestination, padded } from '../model/names.ts';
import { type SendOptions, sendSchema } from '../model/options.ts';
import { requireFunction, validate } from '../model/validate.ts';
import { byteLength, decodeBody } from '../model/wire/body.ts';
import { bodyInside } from '../model/wire/envelope.ts';
import { idSchema, type Meta, messageId, type StoredMessage, weightOf } from '../model/wire/fragment.ts';
import { newId } from '../ports/runtime.ts';
import type { Savepoints } from '../ports/store.ts';
import type { NewOutboxRow } from '../ports/store-rows.ts';
import type { RecordWrite, Writes } from '../ports/store-writes.ts';
import { ensure, sum } from '../support/collections.ts';
import { type BodyWrite, belongsApart, setApart } from './bodies.ts';
import { delayedKey } from './delayed.ts';
import { encodeMessage } from './encode.ts';
import { type DraftTransaction, Family } from './family.ts';
import type { SendAhead } from './hooks.ts';
import { LoneMessages } from './lone-messages.ts';
import { Revocable } from './revocable.ts';
import { type OutboxTransaction, spilledOf } from './sent.ts';

type Needs = Pick<Context, 'destinations' | 'middleware' | 'name' | 'retention' | 'runtime' | 'store'>;

/** Messages past this weight leave memory for the store, inside the open transaction. */
const SPILL_WEIGHT = 256 * 1024;
const DONE = Promise.resolve();

export interface Placement {
  readonly expiresAt?: number | undefined;
  readonly dueAt?: number | undefined;
  /** Puts the message in a transaction of its own, under this id, such as the one that it had before a bridge took it. */
  readonly transaction?: string | undefined;
}

export interface DraftOptions {
  /** Writes inside the open transaction. Without it, everything stays in memory until `finish`. */
  readonly write?: ((writes: Writes) => Promise<void>) | undefined;
  readonly savepoints?: Savepoints | undefined;
  /** Whether txwire ends the transaction itself. */
  readonly owned?: boolean | undefined;
  /** Its writes go to the store as they are, so large bodies can be kept apart. */
  readonly keepsApart?: boolean | undefined;
  /** Only for an owned one, since messages then leave before the user's work has succeeded. */
  readonly sendAhead?: SendAhead | undefined;
}

/** What one attempt at a transaction means to send. */
export class Draft {
  readonly #context: Needs;
  readonly #options: DraftOptions;
  readonly #revocable: Revocable | undefined;
  readonly #families = new Map<string, Family>();
  readonly #checks: RecordWrite[] = [];
  /** Made on demand, since few transactions have any. */
  #loneMessages: LoneMessages | undefined;
  #separates = false;
  #messages = 0;
  #bytes = 0;
  #pending: Promise<void> = DONE;
  #failure: { error: unknown } | undefined;
  #state: 'open' | 'finishing' | 'ended' = 'open';
  /** The id of the message that was added last, if that stays the only one. */
  soleId = '';
  /** It has a request or a response, for which a caller is waiting. */
  awaited = false;
  /** Its large bodies, once it has finished. */
  readonly bodies: BodyWrite[] = [];
  /** The user's callbacks for when the commit is durable. */
  readonly callbacks: (() => unknown)[] = [];

  constructor(context: Needs, options: DraftOptions = {}) {
    this.#context = context;
    this.#options = options;
    this.#revocable = options.savepoints && new Revocable(options.savepoints, options.owned ?? false);
  }

  get isEmpty(): boolean {
    return this.#messages === 0;
  }

  /** When each delayed message falls due. */
  get dueTimes(): Iterable<number> {
    return this.#loneMessages?.dueTimes ?? [];
  }

  get #lone(): LoneMessages {
    this.#loneMessages ??= new LoneMessages(this.#context);
    return this.#loneMessages;
  }

  /** Makes each message a transaction of its own. These may enter the outbox before the commit, so no other can come first. */
  separate(): void {
    if (!this.isEmpty) throw new TxwireError('INVALID_OPTION', 'Call sendSeparately before the first send.');
    this.#separates = true;
  }

  /** If there is middleware, `onHeaders` gets the headers as that leaves them. */
  send(
    name: string,
    body: unknown,
    given?: SendOptions,
    meta?: Meta,
    onHeaders?: (headers: Record<string, string>) => void,
  ): Promise<void> {
    const { middleware } = this.#context;
    if (!middleware.wrapsSends) return this.#send(name, body, given, meta);
    const { headers, ...options } = validate(sendSchema, given ?? {}, 'send');
    middleware.send(
      { ...options, destination: name, body, headers: { ...headers } },
      ({ destination, body, ...changed }) => {
        onHeaders?.(changed.headers ?? {});
        const bare = Object.keys(changed.headers ?? {}).length === 0;
        this.#send(destination, body, bare ? { ...changed, headers: undefined } : changed, meta);
      },
    );
    return this.#pending;
  }

  #send(name: string, body: unknown, given: SendOptions | undefined, meta: Meta | undefined): Promise<void> {
    const destination = this.#context.destinations.named(name);
    requirePaths(destination.sendVia, 'send');
    const options = given === undefined ? {} : validate(sendSchema, given, 'send');
    const message = encodeMessage(destination, body, options);
    if (meta) message.meta = meta;
    // The receiver will check what arrives, which is not quite the value where that has a toJSON.
    const schema = destination.schemaFor(message.type);
    const verdict = schema?.['~standard'].validate(bodyInside(decodeBody(message), message, destination.envelope));
    if (verdict instanceof Promise) {
      // Caught here too, because its turn in the chain may come after it has rejected.
      verdict.catch(() => undefined);
      this.#then(async () => refuse(name, complaint(await verdict)));
    } else if (verdict) refuse(name, complaint(verdict));
    const { ttlMs, delayMs, at } = options;
    if (at && delayMs !== undefined) throw new TxwireError('INVALID_OPTION', 'send: give "at" or "delayMs", not both');
    const dueAt = Math.max(this.#context.runtime.now() + Math.ceil(delayMs ?? 0), at?.getTime() ?? 0);
    return this.add(destination, message, {
      dueAt: delayMs || at ? dueAt : undefined,
      expiresAt: ttlMs && dueAt + ttlMs,
      // What is answered stands alone, since its receiver commits each answer by itself.
      transaction: meta?.replyTo || this.#separates ? this.#newId() : undefined,
    });
  }

  add(destination: Destination, message: StoredMessage, placement: Placement = {}): Promise<void> {
    const weight = weightOf(message);
    this.#requireOpen('send');
    this.#count(message);
    return this.#unlessUndone(weight, () => this.#place(destination, message, weight, placement));
  }

  cancel(destination: string, id: string): Promise<void> {
    const key = delayedKey(
      this.#context.destinations.named(destination).name,
      validate(idSchema, id, 'cancel: the id'),
    );
    this.#requireOpen('cancel');
    return this.#unlessUndone(0, () => this.#lone.cancel(key));
  }

  /** Adds a write that stands or falls with the message that was sent last. */
  keep(write: RecordWrite): Promise<void> {
    return this.#unlessUndone(0, () => this.#checks.push(write));
  }

  afterCommit(callback: () => unknown): void {
    requireFunction(callback, 'afterCommit');
    this.#requireOpen('afterCommit');
    if (!this.#options.owned)
      throw new TxwireError(
        'UNSUPPORTED',
        'afterCommit cannot be used in join, since you make that commit. Call it after yours.',
      );
    this.#unlessUndone(0, () => this.callbacks.push(callback));
  }

  /** Returns the function that says whether a rollback to a savepoint has since undone this point of the transaction. */
  watchUndo(): () => Promise<boolean> {
    this.#requireOpen('watchUndo');
    let undone = false;
    const onUndo = (): void => {
      undone = true;
    };
    const asking = this.#revocable?.add(0, () => {}, onUndo);
    if (asking) this.#then(asking);
    return async () => {
      const again = this.#state === 'open' && this.#revocable?.advance();
      if (again) this.#then(again);
      await this.#pending;
      return undone;
    };
  }

  #requireOpen(call: string): void {
    if (this.#state === 'open') return;
    throw new TxwireError(
      'TRANSACTION_CLOSED',
      `${call} was called after its transaction ended. Await all work inside the callback.`,
    );
  }

  /** Takes a step, in order, unless a rollback to a savepoint undoes it first. */
  #unlessUndone(weight: number, step: () => void): Promise<void> {
    const asking = this.#revocable ? this.#revocable.add(weight, step) : void step();
    if (asking) this.#then(asking);
    return this.#pending;
  }

  #place(destination: Destination, message: StoredMessage, weight: number, placement: Placement): void {
    if (this.#state === 'ended') return;
    const { dueAt, expiresAt, transaction: bridged } = placement;
    const name = bridged === undefined ? destination.name : `${destination.name} ${bridged}`;
    const lone = dueAt || (this.#separates && bridged);
    const family = lone ? new Family(destination) : ensure(this.#families, name, () => new Family(destination));
    const type = destination.byType ? message.type : undefined;
    const transaction = ensure(family.members, type, () => this.#open(destination, type, message, placement));
    if (transaction.weight >= SPILL_WEIGHT) this.#spillFragment(transaction);
    family.add(transaction, message, weight, expiresAt);
    this.awaited ||= message.meta?.request !== undefined || isReplyDestination(destination.name);
    // Once the transaction is ending, there is nothing to get ahead of.
    if (this.#state === 'open') transaction.ahead?.add(message, weight);
    this.soleId = message.id ?? messageId(transaction.id, 1, 1);
    if (lone) this.#keepLone(family, dueAt, weight);
  }

  /** The writes that must commit with the transaction. They go last, which is what orders a key's messages. */
  async finish(): Promise<{ enqueue: NewOutboxRow[]; records: RecordWrite[] }> {
    this.#state = 'finishing';
    if (this.#revocable) {
      this.#then(this.#revocable.finish());
      await this.#pending;
    }
    const rows = [...this.#families.values()].map((family) => this.#rowOf(family));
    await this.#pending;
    this.#state = 'ended';
    if (this.#failure) throw this.#failure.error;
    const { enqueue = [], records = [] } = this.#loneMessages?.take() ?? {};
    return { enqueue: rows.concat(enqueue), records: this.#checks.concat(records, this.bodies) };
  }

  /** Call this whenever the transaction did not surely commit. With `rolledBack`, it surely did not. */
  abandon(rolledBack: boolean): void {
    this.#state = 'ended';
    for (const { ahead } of [...this.#families.values()].flatMap(({ members }) => [...members.values()])) {
      if (rolledBack) ahead?.rollBack();
      else ahead?.stop();
    }
  }

  /** After `abandon`: the writes that take its spilled fragments and its bodies out of a transaction that may yet commit. */
  async leftovers(): Promise<RecordWrite[]> {
    await this.#pending;
    return [...this.#checks, ...this.bodies].map(({ table, namespace, key }) => ({
      op: 'delete',
      table,
      namespace,
      key,
    }));
  }

  #count(message: StoredMessage): void {
    const bytes = this.#bytes + byteLength(message);
    if (this.#messages >= LIMITS.transactionMessages || bytes > LIMITS.transactionBytes) {
      throw new TxwireError(
        'TRANSACTION_TOO_LARGE',
        'A transaction can send 1,000,000 messages or 1 GiB. Split the work into several.',
      );
    }
    this.#messages++;
    this.#bytes = bytes;
  }

  #open(
    destination: Destination,
    type: string | undefined,
    message: StoredMessage,
    placement: Placement,
  ): DraftTransaction {
    const { dueAt, transaction: bridged } = placement;
    // Siblings may meet in one queue, so they cannot share the id that their transaction had before the bridge.
    const id = bridged === undefined || (type !== undefined && message.id) ? this.#newId() : bridged;
    const optimistic = destination.exclusive && !dueAt && bridged === undefined;
    const ahead = optimistic ? this.#options.sendAhead?.(destination, id, type) : undefined;
    return { id, type, ahead, messages: [], weight: 0, count: 0 };
  }

  readonly #newId = (): string => newId(this.#context.runtime);

  #rowOf(family: Family): NewOutboxRow {
    const { name: sender, runtime } = this.#context;
    if (this.#options.keepsApart) for (const member of family.members.values()) this.#setApart(member);
    const transactions = family.finish(this.#newId);
    const payload = JSON.stringify(transactions.length > 1 ? transactions : transactions[0]);
    return {
      sender,
      destination: family.destination.name,
      dueAt: 0,
      createdAt: runtime.now(),
      messages: family.count,
      payload,
    };
  }

  #setApart(transaction: DraftTransaction): void {
    if (!transaction.messages.some(belongsApart)) return;
    transaction.spilled ??= { id: this.#newId(), count: 0, keys: new Set() };
    const writes = setApart(transaction.messages, transaction.spilled.id);
    transaction.spilled.length = sum(writes, ({ value }) => value.length);
    this.bodies.push(...writes);
  }

  #spillFragment(transaction: DraftTransaction): void {
    if (!this.#options.write) return;
    const { messages, ahead } = transaction;
    transaction.spilled ??= { id: this.#newId(), count: 0, keys: new Set() };
    for (const { key } of messages) if (key !== undefined) transaction.spilled.keys.add(key);
    const spilled = spilledOf(this.#context, transaction.spilled.id);
    const put = spilled.put(padded(transaction.spilled.count++), {
      from: transaction.count - messages.length + 1,
      letters: messages,
    });
    transaction.messages = [];
    transaction.weight = 0;
    // The user may roll back to a savepoint from before this write, so the commit checks that it is still there.
    this.#checks.push(spilled.touch(put.key, null, put.version));
    this.#spill({ records: [put] });
    if (ahead) this.#then(() => ahead.room());
  }

  #keepLone(family: Family, dueAt: number | undefined, weight: number): void {
    if (dueAt) {
      const [transaction] = family.finish(this.#newId) as [OutboxTransaction];
      this.#lone.delay(delayedKey(family.destination.name, this.soleId), transaction, dueAt, weight);
    } else this.#lone.separate(this.#rowOf(family), weight);
    if (this.#lone.weight >= SPILL_WEIGHT && this.#options.owned) this.#spillLone();
  }

  #spillLone(): void {
    const markers = spilledOf(this.#context, this.#newId());
    const marker = markers.put('', { from: 0, letters: [] });
    const { enqueue, records } = this.#lone.take();
    this.#checks.push(markers.delete(marker.key, marker.version));
    this.#spill({ records: [marker, ...records], enqueue });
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
