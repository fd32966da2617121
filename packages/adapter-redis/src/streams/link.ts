import {
  type ConsumeOptions,
  type Consumer,
  type Finding,
  type Link,
  type LinkContext,
  type Outgoing,
  type PublishResult,
  type WireMessage,
  within,
} from '@txwire/core/adapter';
import { keyPrefixOf, type RedisClient } from '../connection.ts';
import { CONFIRMED, publishFailure, RedisLink, UPKEEPS_PER_CLAIM } from '../shared/link.ts';
import { BLOCK_MS, type Block } from '../shared/watcher.ts';
import { appendEntry, checkEntry, Entry, type RawEntry } from './entry.ts';
import { StreamFeed } from './feed.ts';
import { groupOf, missingGroup, type Settings, type Stream, streamOf } from './options.ts';
import { BACKLOG, HAS_STRANGERS, IS_FOREIGN, PUBLISH } from './scripts.ts';
import { Trimmer } from './trimmer.ts';

const LAST_TRIM_MS = 500;

async function readAfter(client: RedisClient, keys: string[], cursors: string[], count: number) {
  const reply = await client.xreadBuffer('COUNT', count, 'BLOCK', BLOCK_MS, 'STREAMS', ...keys, ...cursors);
  return (reply ?? []) as [key: Buffer, entries: RawEntry[]][];
}

const blockOnStreams: Block = async (client, keys, cursors) =>
  (await readAfter(client, keys, cursors, 1)).map(([key]) => key.toString());

export class StreamsLink extends RedisLink implements Link {
  readonly #settings: Settings;
  readonly #keyPrefix: string;
  readonly #trimmer: Trimmer;
  #ticks = 0;

  constructor(template: RedisClient, settings: Settings, context: LinkContext) {
    super(template, settings, context, blockOnStreams, `${keyPrefixOf(template)}txwire.signals:`);
    this.#settings = settings;
    this.#keyPrefix = keyPrefixOf(template);
    this.#trimmer = new Trimmer(this.connection, settings, this.report);
  }

  get maxMessageBytes(): number {
    return this.sizeLimit.maxBytes;
  }

  /** Another consumer claims the entries at its next upkeep. */
  get redeliveryMs(): number {
    return Math.ceil(this.#settings.claimAfterMs * (1 + 1 / UPKEEPS_PER_CLAIM));
  }

  isRouted(destination: string): boolean {
    return this.#stream(destination).route !== undefined;
  }

  protected storedBytes(bytes: number): number {
    return bytes;
  }

  check(destination: string, message: Pick<WireMessage, 'headers' | 'native'>): void {
    checkEntry(this.#stream(destination), message);
  }

  protected async publishChunk(
    client: RedisClient,
    destination: string,
    messages: readonly Outgoing[],
  ): Promise<PublishResult[]> {
    const stream = this.#stream(destination);
    const args: (string | Buffer)[] = [PUBLISH, '1', stream.key, stream.route ? '0' : '1'];
    for (const message of messages) appendEntry(args, stream, message);
    const failures = (await client.call('eval', args)) as [index: number, error: string][];
    const results = messages.map(() => CONFIRMED);
    for (const [index, error] of failures) results[index] = publishFailure(error);
    this.#trimmer.note(stream);
    return results;
  }

  consume(options: ConsumeOptions): Consumer {
    const stream = this.#stream(options.destination);
    const group = groupOf(stream, options.group);
    if (group === undefined) throw missingGroup(stream, options.group);
    const feed = new StreamFeed({
      stream,
      group,
      busName: this.name,
      claimAfterMs: this.#settings.claimAfterMs,
      sole: options.sole,
      onError: this.report,
      onProgress: () => this.#trimmer.note(stream),
    });
    return this.pull(feed, options);
  }

  async backlog(destination: string, group: string | undefined): Promise<number> {
    const stream = this.#stream(destination);
    const name = groupOf(stream, group);
    if (name === undefined) return 0;
    const awaited = Number(!stream.route && group === undefined);
    return Number(await this.connection.run((client) => client.eval(BACKLOG, 1, stream.key, name, awaited)));
  }

  async hasStrangers(destination: string, group: string | undefined, withinMs: number): Promise<boolean> {
    const stream = this.#stream(destination);
    const name = groupOf(stream, group);
    if (name === undefined) return false;
    return (await this.connection.run((client) => client.eval(HAS_STRANGERS, 1, stream.key, name, withinMs))) === 1;
  }

  override async diagnose(destinations: readonly string[]): Promise<Finding[]> {
    const [server, ...streams] = await Promise.all([
      super.diagnose(destinations),
      ...destinations.map((destination) => this.#diagnoseGrowth(this.#stream(destination))),
    ]);
    return [...server, ...streams.flat()];
  }

  tail(destination: string, onMessage: (message: WireMessage) => void, signal: AbortSignal): Promise<void> {
    const stream = this.#stream(destination);
    let cursor: string | undefined;
    return this.follow(signal, async (connection) => {
      const news = await connection.run(async (client) => {
        cursor ??= (await client.xrevrange(stream.key, '+', '-', 'COUNT', 1))[0]?.[0] ?? '0-0';
        return readAfter(client, [stream.key], [cursor], 100);
      }, BLOCK_MS);
      for (const [id, fields] of news[0]?.[1] ?? []) {
        cursor = id.toString();
        if (fields && !signal.aborted) onMessage(new Entry(stream, cursor, fields, false).message);
      }
    });
  }

  override async close(): Promise<void> {
    // A process that lives for less than one sweep would otherwise never trim.
    await Promise.all([within(LAST_TRIM_MS, this.#trimmer.sweep(), () => {}), super.close()]);
  }

  protected override tick(): void {
    super.tick();
    if (++this.#ticks % UPKEEPS_PER_CLAIM === 0) void this.#trimmer.sweep();
  }

  async #diagnoseGrowth({ key, route }: Stream): Promise<Finding[]> {
    if (this.#settings.trim !== 'own' || route) return [];
    if (!(await this.connection.run((client) => client.eval(IS_FOREIGN, 1, key)))) return [];
    const problem = `txwire does not trim the stream "${key}", because another producer started it. It can fill Redis.`;
    return [{ severity: 'notice', setting: 'trim', problem, fix: "If no reader needs its history, set trim: 'all'." }];
  }

  #stream(destination: string): Stream {
    return streamOf(destination, this.#settings, this.#keyPrefix);
  }
}
