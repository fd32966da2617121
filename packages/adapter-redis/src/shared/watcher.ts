import { Bell, backoff, sleep, type TxwireError } from '@txwire/core/adapter';
import { brokerError, type Connection, type RedisClient } from '../connection.ts';
import { unlessRefused } from '../diagnose.ts';

/** Finite, so that a connection which died in silence is noticed. */
export const BLOCK_MS = 5000;
/** How long to wait before blocking again. A consumer that was just woken soon watches again, and would interrupt it. */
const REJOIN_MS = 2;

/** Blocks for up to `BLOCK_MS` until some of the keys have news past their cursors, and names those. */
export type Block = (client: RedisClient, keys: string[], cursors: string[]) => Promise<string[]>;

export interface Watch {
  readonly key: string;
  /** There may be something to take. The watch is over until it is armed again. */
  onNews(): void;
}

export interface WatcherOptions {
  readonly block: Block;
  /** The link's ordinary connection, which interrupts the blocked one. */
  readonly main: Connection;
  connect(): Connection;
  onError(error: TxwireError): void;
}

/**
 * Tells idle consumers when to look again. They share one blocked connection, which CLIENT UNBLOCK interrupts when
 * another joins. Each gets its own where that cannot work: in a cluster, or where the command is forbidden.
 */
export class Watcher {
  readonly #options: WatcherOptions;
  readonly #readers = new Map<Watch | 'shared', Reader>();
  #sharing: boolean;

  constructor(sharing: boolean, options: WatcherOptions) {
    this.#sharing = sharing;
    this.#options = options;
  }

  arm(watch: Watch, cursor: string): void {
    const owner = this.#sharing ? 'shared' : watch;
    const reader = this.#readers.get(owner) ?? new Reader(this.#options, this.#sharing ? this.#stopSharing : undefined);
    this.#readers.set(owner, reader);
    reader.arm(watch, cursor);
  }

  forget(watch: Watch): void {
    this.#readers.get('shared')?.disarm(watch);
    this.#readers.get(watch)?.close();
    this.#readers.delete(watch);
  }

  /** Closes the blocked connections and wakes everyone. Arming a watch connects again. */
  reset(): void {
    const readers = [...this.#readers.values()];
    this.#readers.clear();
    for (const reader of readers) reader.close();
  }

  readonly #stopSharing = (): void => {
    this.#sharing = false;
    this.reset();
  };
}

/** One blocking command. */
interface Round {
  readonly watches: ReadonlyMap<Watch, string>;
  clientId?: number | undefined;
  interrupted?: boolean;
}

/** One blocked connection. A shared one has an `onForbidden`, which it calls if the server forbids CLIENT commands. */
class Reader {
  readonly #options: WatcherOptions;
  readonly #onForbidden: (() => void) | undefined;
  readonly #connection: Connection;
  readonly #armed = new Map<Watch, string>();
  readonly #clientIds = new WeakMap<RedisClient, number | undefined>();
  readonly #bell = new Bell();
  readonly #closing = new AbortController();
  #round: Round | undefined;

  constructor(options: WatcherOptions, onForbidden: (() => void) | undefined) {
    this.#options = options;
    this.#onForbidden = onForbidden;
    this.#connection = options.connect();
    void this.#run();
  }

  arm(watch: Watch, cursor: string): void {
    this.#armed.set(watch, cursor);
    this.#bell.ring();
    if (this.#round && !this.#round.watches.has(watch)) void this.#interrupt(this.#round);
  }

  disarm(watch: Watch): void {
    this.#armed.delete(watch);
    // BullMQ's signal goes to one waiter only, so a consumer that has gone must not stay in line for it.
    if (this.#round?.watches.has(watch)) void this.#interrupt(this.#round);
  }

  close(): void {
    this.#closing.abort();
    this.#round = undefined;
    this.#connection.close();
    this.#bell.ring();
    this.#wake(() => true);
  }

  async #run(): Promise<void> {
    const { signal } = this.#closing;
    for (let failures = 0; !signal.aborted; ) {
      if (this.#armed.size === 0) {
        await this.#bell.wait();
        continue;
      }
      try {
        const keys = await this.#block();
        failures = 0;
        this.#wake((watch) => keys.includes(watch.key));
        if (keys.length > 0) await this.#bell.wait(REJOIN_MS);
      } catch (error) {
        if (signal.aborted) return;
        if (failures++ === 0) this.#options.onError(brokerError(error));
        await sleep(backoff(failures, 25, 1000), signal);
        // Every consumer looks for itself: news may have been missed, and one whose key caused the error stops watching.
        this.#wake(() => true);
      }
    }
  }

  async #block(): Promise<string[]> {
    const round: Round = { watches: new Map(this.#armed) };
    const keys = Array.from(round.watches.keys(), (watch) => watch.key);
    this.#round = round;
    try {
      return await this.#connection.run(async (client) => {
        if (this.#onForbidden && !this.#clientIds.has(client)) {
          this.#clientIds.set(client, await unlessRefused(client.client('ID')));
          if (this.#clientIds.get(client) === undefined) this.#onForbidden();
        }
        round.clientId = this.#clientIds.get(client);
        return round.interrupted ? [] : this.#options.block(client, keys, [...round.watches.values()]);
      }, BLOCK_MS);
    } finally {
      this.#round = undefined;
    }
  }

  async #interrupt(round: Round): Promise<void> {
    if (round.interrupted) return;
    round.interrupted = true;
    const { clientId } = round;
    if (clientId === undefined) return;
    // The interruption travels on another connection, so it can arrive before the command that it is meant for.
    for (let tries = 1; this.#round === round; tries++) {
      const unblocked = await this.#options.main
        .run((client) => unlessRefused(client.client('UNBLOCK', clientId)))
        .catch(() => 0);
      if (unblocked === undefined) this.#onForbidden?.();
      if (unblocked !== 0) return;
      await sleep(backoff(tries, 1, 1000), this.#closing.signal);
    }
  }

  #wake(hasNews: (watch: Watch) => boolean): void {
    for (const watch of [...this.#armed.keys()].filter(hasNews)) {
      this.#armed.delete(watch);
      watch.onNews();
    }
  }
}
