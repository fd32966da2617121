import { randomUUID } from 'node:crypto';
import { TxwireError } from '@txwire/core/adapter';
import type { RedisClient } from '../connection.ts';
import type { Batch, Feed, Upkeep } from '../shared/feed.ts';
import { Entry, type RawEntry } from './entry.ts';
import type { Stream } from './options.ts';
import { KEEP, LAST_DELIVERED, OPEN } from './scripts.ts';

const START = '0-0';
const MAX_READ = 1000;
/** A plain consumer does not renew its entries, so only a long silence shows that it is not still working on them. */
const PLAIN_SILENCE_MS = 600_000;

export interface StreamFeedOptions {
  readonly stream: Stream;
  readonly group: string;
  readonly busName: string;
  readonly claimAfterMs: number;
  readonly sole: boolean;
  onError(error: Error): void;
  /** Some entries may have become fit to trim. */
  onProgress(): void;
}

/** One consumer in a stream's consumer group. */
export class StreamFeed implements Feed<Entry> {
  readonly watchKey: string;
  readonly #options: StreamFeedOptions;
  readonly #consumer: string;
  /** A pass over the group's pending entries. While there is one, no new entry is read. */
  #claim: { readonly idleMs: number; cursor: string } | undefined;
  #opened = false;
  #newestId = START;

  constructor(options: StreamFeedOptions) {
    this.watchKey = options.stream.key;
    this.#options = options;
    this.#consumer = `txwire:${options.busName}:${randomUUID()}`;
    if (options.sole) this.#claim = { idleMs: 0, cursor: START };
  }

  async open(client: RedisClient): Promise<void> {
    const { stream, group, onProgress } = this.#options;
    const created = await client.eval(OPEN, 1, stream.key, group, stream.route ? 0 : 1);
    if (created && this.#opened) this.#reportLoss(`the consumer group "${group}" had vanished, and was made again`);
    this.#opened = true;
    onProgress();
  }

  async take(client: RedisClient, room: number): Promise<Batch<Entry>> {
    const { stream, group } = this.#options;
    const count = Math.min(room, MAX_READ);
    if (this.#claim) return { items: await this.#claimSome(client, this.#claim, count) };

    const reply = await client.xreadgroupBuffer(
      'GROUP',
      group,
      this.#consumer,
      'COUNT',
      count,
      'STREAMS',
      stream.key,
      '>',
    );
    const raw = (reply as [Buffer, RawEntry[]][] | null)?.[0]?.[1] ?? [];
    // A group that lost its place offers old entries as new ones.
    const rewound = raw[0] !== undefined && !isAfter(raw[0][0].toString(), this.#newestId);
    const items = this.#decode(raw, rewound);
    const lastId = items.at(-1)?.id;
    if (lastId && isAfter(lastId, this.#newestId)) this.#newestId = lastId;
    if (raw.length === count) return { items };
    return { items, drained: { cursor: lastId ?? String(await client.eval(LAST_DELIVERED, 1, stream.key, group)) } };
  }

  async ack(client: RedisClient, entries: readonly Entry[]): Promise<void> {
    const { stream, group, onProgress } = this.#options;
    await client.call('xack', [stream.key, group, ...entries.map((entry) => entry.id)]);
    onProgress();
  }

  async keep(client: RedisClient, inHand: readonly string[], closing = false): Promise<Upkeep> {
    const { stream, group, claimAfterMs } = this.#options;
    const idleMs = Math.max(claimAfterMs, PLAIN_SILENCE_MS);
    const args = [stream.key, group, this.#consumer, claimAfterMs, idleMs, Number(closing), ...inHand];
    const [claimable, revoked, deleted] = (await client.call('eval', [KEEP, 1, ...args])) as [
      number,
      string[],
      string[],
    ];
    this.#reportDeleted(deleted);
    if (claimable) this.#claim ??= { idleMs, cursor: START };
    return { revoked, waiting: claimable > 0 };
  }

  async close(client: RedisClient): Promise<void> {
    if (this.#opened) await this.keep(client, [], true);
  }

  async #claimSome(client: RedisClient, claim: { idleMs: number; cursor: string }, count: number): Promise<Entry[]> {
    const { stream, group } = this.#options;
    const args = [stream.key, group, this.#consumer, claim.idleMs, claim.cursor, 'COUNT', count];
    const [next, raw, deleted = []] = (await client.callBuffer('xautoclaim', args)) as [Buffer, RawEntry[], Buffer[]?];
    claim.cursor = next.toString();
    if (claim.cursor === START) this.#claim = undefined;
    this.#reportDeleted(deleted);
    return this.#decode(raw, true);
  }

  #decode(raw: readonly RawEntry[], redelivered: boolean): Entry[] {
    const entries: Entry[] = [];
    for (const [id, fields] of raw) {
      if (fields) entries.push(new Entry(this.#options.stream, id.toString(), fields, redelivered));
    }
    return entries;
  }

  /** Redis drops a deleted entry from the pending list when it is claimed, so each is reported once. */
  #reportDeleted(ids: readonly (string | Buffer)[]): void {
    if (ids.length === 0) return;
    this.#reportLoss(
      `${ids.length} unacknowledged entries (${ids[0]} to ${ids.at(-1)}) of the group "${this.#options.group}" ` +
        'were trimmed or deleted. Look for a MAXLEN, XTRIM or XDEL on this stream',
    );
  }

  #reportLoss(what: string): void {
    const { stream, onError } = this.#options;
    onError(new TxwireError('BROKER_LOST_DATA', `Redis lost data in the stream "${stream.key}": ${what}`));
  }
}

function isAfter(id: string, other: string): boolean {
  const sortable = (text: string) => text.replace(/\d+/g, (digits) => digits.padStart(20, '0'));
  return sortable(id) > sortable(other);
}
