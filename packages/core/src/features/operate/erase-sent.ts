import type { Context } from '../../environment/context.ts';
import { TxwireError } from '../../model/errors.ts';
import { isReplyDestination, padded } from '../../model/names.ts';
import type { StoredMessage } from '../../model/wire/fragment.ts';
import type { OutboxRow, StoredRecord } from '../../ports/store-rows.ts';
import type { RecordWrite, Writes } from '../../ports/store-writes.ts';
import { bodyRecord, isApart, withBodies } from '../../send/bodies.ts';
import { delayedKey, delayedOf } from '../../send/delayed.ts';
import { itemsIn } from '../../send/runs.ts';
import {
  dispatchesOf,
  dispatchKey,
  fitting,
  readSegmentKey,
  type Segment,
  type SentTransaction,
  segmentsOf,
  spilledOf,
  TURN,
  takeTurn,
  turnsOf,
} from '../../send/sent.ts';
import { queueTombstones } from '../../send/tombstones.ts';
import { untilWon, won } from '../../storage/records.ts';
import { paged, sum, upTo } from '../../support/collections.ts';
import { type Erased, type Erasure, isPlaceholder, type OnUnsent } from './erasure.ts';

const PAGE = 200;
const PAGE_LENGTH = 4 * 1024 * 1024;
/** How long it may lose every turn at the outbox. A relay that is working off a backlog wins many in a row. */
const PATIENCE_MS = 60_000;

/** What has been replaced in the transactions of one row. */
interface Replaced {
  readonly removed: number;
  readonly touched: readonly SentTransaction[];
  /** Deletions of bodies that were kept apart, which must commit with the row. */
  readonly bodies: readonly RecordWrite[];
}

/**
 * All that `erase` knows of the sender's rows. A transaction that has nothing else in it goes: without trace if it has no number
 * yet, and else as a tombstone. In any other, placeholders stand in, since its other messages must not be lost.
 */
export class SentEraser {
  readonly #context: Context;
  readonly #erasure: Erasure;
  readonly #erased: Erased;
  readonly #onUnsent: OnUnsent;

  constructor(context: Context, erasure: Erasure, erased: Erased, onUnsent: OnUnsent) {
    this.#context = context;
    this.#erasure = erasure;
    this.#erased = erased;
    this.#onUnsent = onUnsent;
  }

  /** Goes in the direction that messages move, so that one in motion is met twice rather than not at all. */
  async run(): Promise<void> {
    await this.#delayed();
    for (const search of [this.#erasure.hint, '"chunks":']) await this.#outbox(search);
    const { store } = this.#context;
    const segments = segmentsOf(this.#context, this.#erasure.destination);
    const read = (key: string) => store.get(segments.table, segments.namespace, [key]);
    for await (const page of paged<StoredRecord>(PAGE, (last, limit) =>
      segments.outlines(store, { after: last?.key, limit }),
    )) {
      for (const keys = page.map(({ key }) => key); keys.length > 0; ) {
        const some = keys.splice(0, fitting(keys, (key) => key, PAGE_LENGTH).length);
        for (const { key, value } of await store.get(segments.table, segments.namespace, some)) {
          if (value.includes(this.#erasure.hint) || readSegmentKey(key).spillId)
            await untilWon(async () => this.#segment((await read(key))[0]));
        }
      }
    }
  }

  async #delayed(): Promise<void> {
    const { store } = this.#context;
    const records = delayedOf(this.#context);
    const start = delayedKey(this.#erasure.destination, '');
    for await (const page of paged<StoredRecord>(PAGE, (last, limit) =>
      records.outlines(store, { after: last?.key ?? start, limit }),
    )) {
      const own = page.filter(({ key }) => key.startsWith(start));
      for (const left = [...own]; left.length > 0; ) {
        const keys = left.splice(0, upTo(left, PAGE_LENGTH, ({ size }) => size).length).map(({ key }) => key);
        await untilWon(async () => {
          const found = [...(await records.getMany(store, keys)).values()];
          const chosen = found.filter(({ value }) => this.#replaceIn(value.letters) > 0);
          await this.#write(
            { records: chosen.map(({ key, version }) => records.delete(key, version)) },
            chosen.length,
            chosen.length,
          );
        });
      }
      if (own.length < page.length) return;
    }
  }

  async #outbox(search: string): Promise<void> {
    const { runtime, name } = this.#context;
    let [removed, wonAt] = [this.#erased.removed, runtime.elapsed()];
    while (!(await won(this.#outboxPass(search)))) {
      if (this.#erased.removed > removed) [removed, wonAt] = [this.#erased.removed, runtime.elapsed()];
      else if (runtime.elapsed() - wonAt >= PATIENCE_MS)
        throw new TxwireError(
          'CONFLICT',
          `erase has not finished: a relay of "${name}" took every turn at the outbox for ${PATIENCE_MS} ms. Run it again once that backlog has gone, or with the relay stopped.`,
        );
    }
  }

  /** The outbox cannot be read from a position, so each scan reaches further, past the rows that stay. */
  async #outboxPass(search: string): Promise<void> {
    const { store, name: sender } = this.#context;
    for (let seen = new Map<string, number>(); ; ) {
      // A relay or another erase that changes any of these rows takes the turn, so it is read first.
      const turn = { version: (await turnsOf(this.#context).get(store, TURN))?.version ?? null };
      const [limit, maxBytes] = [PAGE + 2 * seen.size, PAGE_LENGTH + 2 * sum([...seen.values()], (bytes) => bytes)];
      const rows = await store.scan('outbox', { sender, dueBy: Number.MAX_SAFE_INTEGER, search, limit, maxBytes });
      const stay = new Map<string, number>();
      for (const row of rows) {
        const skip = seen.has(row.position) || row.destination !== this.#erasure.destination;
        if (skip || (await this.#outboxRow(row, turn))) stay.set(row.position, bytesOf(row));
      }
      if (rows.length < limit && sum(rows, bytesOf) < maxBytes) return;
      seen = stay;
    }
  }

  /** Resolves to whether the row stays. It fails with `CONFLICT` if anyone else has had the turn. */
  async #outboxRow(row: OutboxRow, turn: { version: string | null }): Promise<boolean> {
    const { name: sender } = this.#context;
    const items = [...itemsIn([row])];
    const transactions = items.map(({ drafted }) => drafted);
    const { removed, touched, bodies } = await this.#replaceInRow(transactions);
    if (removed === 0) return true;
    const alone = new Set(items.filter(({ family }) => !family).map(({ drafted }) => drafted));
    const gone = new Set(touched.filter((each) => alone.has(each) && isEmptied(each)));
    const kept = transactions.filter((each) => !gone.has(each));
    const { records = [], enqueue } = await this.#onUnsent(messagesOf(gone));
    const { position } = row;
    const payload = JSON.stringify(kept.length > 1 ? kept : kept[0]);
    const change: Writes =
      kept.length > 0
        ? { rewrite: [{ sender, position, payload, messages: sum(kept, ({ count }) => count) }] }
        : { dequeue: { sender, positions: [position] } };
    // A relay that has read the row loses its turn.
    const taken = takeTurn(this.#context, turn.version);
    await this.#write({ ...change, enqueue, records: [...records, ...bodies, taken] }, removed, touched.length);
    turn.version = taken.version;
    this.#reportKept(touched, gone);
    return kept.length > 0;
  }

  async #segment(record: StoredRecord | undefined): Promise<void> {
    if (!record) return;
    const context = this.#context;
    const { destination } = this.#erasure;
    const { key, dueAt, version: expect, size } = record;
    const segment: Segment = JSON.parse(record.value);
    const { stream, paths, lane } = segment;
    const { removed, touched, bodies } = await this.#replaceInRow(segment.slices);
    if (removed === 0) return;
    const gone = new Set(touched.filter((each) => !each.siblings && isEmptied(each)));
    const tombstones = new Map([...gone].map((each) => [each, tombstoneOf(each, stream)]));
    const slices = segment.slices.map((each) => tombstones.get(each) ?? each);
    let pending = 0;
    for (const path of paths)
      if (await dispatchesOf(context, destination, path).get(context.store, dispatchKey({ segment: key, paths })))
        pending++;
    const { records = [], enqueue } = pending === paths.length ? await this.#onUnsent(messagesOf(gone)) : {};
    // Repair finds a tombstone in its segment. Where there is no repair, the next transaction carries the news.
    const news = pending > 0 ? [...tombstones.values()].flatMap(({ voids = [] }) => voids) : [];
    const put: RecordWrite = segmentsOf(context, destination).put(
      key,
      { ...segment, pack: undefined, slices },
      { dueAt, expect, size },
    );
    const all = [put, ...records, ...bodies, ...(await queueTombstones(context, destination, lane, news))];
    await this.#write({ records: all, enqueue }, removed, pending > 0 ? touched.length : 0);
    if (pending > 0) this.#reportKept(touched, gone);
  }

  /** A reply that has lost its response can still be read. */
  #reportKept(touched: readonly SentTransaction[], gone: ReadonlySet<SentTransaction>): void {
    if (isReplyDestination(this.#erasure.destination)) return;
    for (const each of touched) if (!gone.has(each)) this.#erased.unreadable.push(each.id);
  }

  async #replaceInRow(transactions: readonly SentTransaction[]): Promise<Replaced> {
    const bodies: RecordWrite[] = [];
    const touched: SentTransaction[] = [];
    let removed = 0;
    for (const transaction of transactions) {
      const before = removed;
      for (const each of [transaction, ...(transaction.carries ?? [])]) removed += await this.#replaceAll(each, bodies);
      if (removed > before) touched.push(transaction);
    }
    return { removed, touched, bodies };
  }

  /**
   * Changes the transaction's own messages in memory, and any that it has spilled in the store. It adds to `deletions` the
   * writes for bodies that were kept apart, which must commit with that change.
   */
  async #replaceAll(transaction: SentTransaction, deletions: RecordWrite[]): Promise<number> {
    const { store } = this.#context;
    const { letters, chunks } = transaction;
    const whole = await withBodies(store, transaction);
    const changed = [...whole];
    let replaced = this.#replaceIn(changed);
    for (const [index, message] of changed.entries()) {
      if (message === whole[index]) continue;
      if (chunks && isApart(letters[index] as StoredMessage))
        deletions.push({ op: 'delete', ...bodyRecord(chunks.id, index) });
      letters[index] = message;
    }
    for (let index = 0; chunks && index < chunks.count; index++) {
      const spilled = spilledOf(this.#context, chunks.id);
      const found = await spilled.get(store, padded(index));
      const count = found ? this.#replaceIn(found.value.letters) : 0;
      if (found && count > 0) await store.write({ records: [spilled.replace(found.key, found, found.value)] });
      replaced += count;
    }
    return replaced;
  }

  #replaceIn(letters: StoredMessage[]): number {
    let replaced = 0;
    for (const [index, message] of letters.entries()) {
      // A body is missing if another erase, or the pruner, has just taken it.
      const replacement = isApart(message) || isPlaceholder(message) ? undefined : this.#erasure.replace(message);
      if (!replacement) continue;
      letters[index] = replacement;
      replaced++;
    }
    return replaced;
  }

  async #write(writes: Writes, removed: number, undelivered: number): Promise<void> {
    if (removed === 0) return;
    await this.#context.store.write(writes);
    this.#erased.removed += removed;
    this.#erased.undelivered += undelivered;
  }
}

const bytesOf = ({ payload }: OutboxRow): number => Buffer.byteLength(payload);

/** With one key it has one predecessor at most, which its tombstone can name. */
const isEmptied = ({ letters, chunks, after = [] }: SentTransaction): boolean =>
  !chunks?.count && after.length <= 1 && letters.every(isPlaceholder);

function tombstoneOf({ id, number = 0, after, voids = [] }: SentTransaction, stream: string): SentTransaction {
  return { id, number, count: 0, letters: [], discarded: true, voids: [{ id, stream, number, after }, ...voids] };
}

const messagesOf = (transactions: Iterable<SentTransaction>) =>
  [...transactions].flatMap(({ id, letters }) => letters.map((message) => ({ transaction: id, message })));
