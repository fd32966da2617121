import * as v from 'valibot';
import { LIMITS } from '../model/limits.ts';
import type { Message } from '../model/message.ts';
import { labelSchema, namespaces } from '../model/names.ts';
import { countSchema, durationSchema } from '../model/options.ts';
import { validate } from '../model/validate.ts';
import { writeJson } from '../model/wire/json.ts';
import { BODY_ROOM } from '../model/wire/size.ts';
import { type KeptRecord, OpenTransaction } from '../send/open-transaction.ts';
import { Records } from '../storage/records.ts';
import { SharedReader } from '../storage/shared-reader.ts';
import { ensure } from '../support/collections.ts';
import type { Host } from './host.ts';
import { Turns, turnKeyOf } from './turns.ts';

const keySchema = labelSchema(LIMITS.keyBytes);
const pageSchema = v.strictObject({
  after: v.optional(v.string(), ''),
  limit: v.optional(v.pipe(countSchema, v.maxValue(10_000)), 100),
});

/**
 * JSON values by key, which change in the same commit as the rest of a transaction. If the transaction has read a record, its
 * change commits only if no other has come since. Otherwise a handler runs again, and spends no attempt; `bus.transaction`
 * rejects with `CONFLICT`. A change to a record that it has not read replaces whatever is there.
 */
export class RecordSet<T> {
  readonly #host: Host;
  readonly #prefix: string;
  readonly #records: Records<T>;
  readonly #reader: SharedReader<T>;
  readonly #turns: Turns;

  /** @internal */
  constructor(host: Host, bus: string, name: string) {
    this.#host = host;
    this.#prefix = `${bus} ${name} `;
    this.#records = new Records(host.context.runtime, 'requests', namespaces.extensions);
    this.#reader = new SharedReader(host.context, this.#records);
    this.#turns = new Turns(host.context);
  }

  /** With `tx`, it sees that transaction's own changes. */
  async get(key: string, tx?: object): Promise<T | undefined> {
    if (!tx)
      return this.#host.track(
        'get',
        async () => (await this.#records.get(this.#host.context.store, this.#keyOf(key)))?.value,
      );
    const { text } = await this.#read(tx, key);
    return text === undefined ? undefined : JSON.parse(text);
  }

  /**
   * As `get`, for the handler of `message`, which cannot then lose for ever to quicker ones. After it has lost a few races, this
   * throws `RetryLater` in the other handlers until it has had its turn. Use it for only one set in a transaction.
   */
  async getInTurn(key: string, tx: object, message: Pick<Message, 'transaction'>): Promise<T | undefined> {
    const open = OpenTransaction.of(tx);
    const name = this.#keyOf(key);
    if (!open.records.has(name)) {
      const { table, namespace } = this.#records;
      const keys = [name, turnKeyOf(name)];
      const isFirst = open.records.size === 0;
      const rows = await (isFirst ? this.#reader.rows(open.reads, keys) : open.reads.get(table, namespace, keys));
      const [found, turn] = keys.map((wanted) => rows.find((row) => row.key === wanted));
      this.#turns.enter(open, message.transaction.id, name, turn?.value);
      ensure(open.records, name, () => ({ expect: found?.version ?? null, text: found?.value }));
    }
    return this.get(key, tx);
  }

  /** Those that exist, in the order of these keys. */
  getMany(keys: readonly string[]): Promise<{ key: string; value: T }[]> {
    return this.#host.track('getMany', async () => {
      const found = await this.#records.getMany(
        this.#host.context.store,
        keys.map((key) => this.#keyOf(key)),
      );
      return keys.flatMap((key) => {
        const entry = found.get(this.#prefix + key);
        return entry ? [{ key, value: entry.value }] : [];
      });
    });
  }

  /** With `keepMs`, it is deleted after that long. */
  async put(tx: object, key: string, value: T, { keepMs }: { keepMs?: number } = {}): Promise<void> {
    const text = writeJson(value, BODY_ROOM);
    const dueAt =
      keepMs === undefined ? null : this.#host.context.runtime.now() + validate(durationSchema, keepMs, 'put: keepMs');
    const kept = this.#kept(tx, key);
    kept.write = this.#records.put(this.#keyOf(key), JSON.parse(text), { dueAt, expect: kept.expect });
    kept.text = text;
  }

  async delete(tx: object, key: string): Promise<void> {
    const kept = this.#kept(tx, key);
    kept.write = { ...this.#records.delete(this.#keyOf(key)), expect: kept.expect };
    kept.text = undefined;
  }

  /** In order of key. Pass the last one's `key` as `after` for the next page. */
  list(page: { after?: string; limit?: number } = {}): Promise<{ key: string; value: T }[]> {
    return this.#host.track('list', async () => {
      const { after, limit } = validate(pageSchema, page, 'list');
      const entries = await this.#records.page(this.#host.context.store, this.#prefix + after, limit);
      const own = entries.filter(({ key }) => key.startsWith(this.#prefix));
      return own.map(({ key, value }) => ({ key: key.slice(this.#prefix.length), value }));
    });
  }

  #keyOf(key: string): string {
    return this.#prefix + validate(keySchema, key, 'The key of a record');
  }

  #kept(tx: object, key: string): KeptRecord {
    return ensure(OpenTransaction.of(tx).records, this.#keyOf(key), () => ({ expect: undefined, text: undefined }));
  }

  async #read(tx: object, key: string): Promise<KeptRecord> {
    const open = OpenTransaction.of(tx);
    const name = this.#keyOf(key);
    const { table, namespace } = this.#records;
    const [found] = open.records.has(name) ? [] : await open.reads.get(table, namespace, [name]);
    return ensure(open.records, name, () => ({ expect: found?.version ?? null, text: found?.value }));
  }
}
