import type { Context } from '../../environment/context.ts';
import type { Destination } from '../../environment/destinations.ts';
import { controlMessage } from '../../model/wire/control.ts';
import { AHEAD_KEYS, AHEAD_TYPED_KEYS, type StoredMessage } from '../../model/wire/fragment.ts';
import { isPackable, packed } from '../../model/wire/packs.ts';
import type { Outgoing } from '../../ports/broker.ts';
import type { Ahead } from '../../send/hooks.ts';
import { sleep } from '../../support/time.ts';

type Needs = Pick<Context, 'name' | 'runtime'>;

/** A transaction that ends sooner than this sends nothing ahead, and pays nothing. */
const DELAY_MS = 25;
const FLUSH_WEIGHT = 128 * 1024;
/** The most that a sender waits for a slow broker before it gives up on sending ahead. */
const PATIENCE_MS = 1000;
const MAX_UNCONFIRMED = 32;
const MIN_MESSAGE_BYTES = 512 * 1024;

/**
 * Sends an open transaction's messages to one exclusive destination ahead of the commit, marked uncommitted. They are
 * only a cache at the receiver: the outbox gets every one of them, so stopping at any point loses nothing.
 */
export class Stager implements Ahead {
  readonly #context: Needs;
  readonly #destination: Destination;
  readonly #transaction: string;
  readonly #type: string | undefined;
  readonly #keys = new Set<string>();
  readonly #unconfirmed = new Set<Promise<void>>();
  #waiting: StoredMessage[] = [];
  #weight = 0;
  #count = 0;
  #lost = false;
  #stopped: boolean;
  #cancel: (() => void) | undefined;

  constructor(context: Needs, destination: Destination, transaction: string, type: string | undefined) {
    this.#context = context;
    this.#destination = destination;
    this.#transaction = transaction;
    this.#type = type;
    this.#stopped = destination.sendVia.some(({ link }) => link.maxMessageBytes < MIN_MESSAGE_BYTES);
  }

  add(message: StoredMessage, weight: number): void {
    if (this.#stopped) return;
    if (message.key !== undefined) this.#keys.add(message.key);
    if (!isPackable(message) || this.#keys.size > (this.#destination.byType ? AHEAD_TYPED_KEYS : AHEAD_KEYS)) {
      this.stop();
      return;
    }
    this.#waiting.push(message);
    this.#weight += weight;
    if (this.#weight >= FLUSH_WEIGHT) this.#flush();
    else this.#cancel ??= this.#context.runtime.after(DELAY_MS, this.#flush);
  }

  async room(): Promise<void> {
    if (this.#stopped || this.#unconfirmed.size < MAX_UNCONFIRMED / 4) return;
    const confirmed = new AbortController();
    const [oldest] = this.#unconfirmed;
    oldest?.then(() => confirmed.abort());
    await sleep(PATIENCE_MS, confirmed.signal, this.#context.runtime);
    if (!confirmed.signal.aborted) this.stop();
  }

  stop(): { count: number; lost: boolean } | undefined {
    this.#stopped = true;
    this.#waiting = [];
    this.#cancel?.();
    // A few unconfirmed packs are the normal state, and repair covers them. More means that the broker is in trouble.
    const lost = this.#lost || this.#unconfirmed.size >= MAX_UNCONFIRMED / 4;
    return this.#count > 0 ? { count: this.#count, lost } : undefined;
  }

  async rollBack(): Promise<void> {
    if (!this.stop()) return;
    const message = controlMessage(
      this.#context.runtime.uuid(),
      { kind: 'rollback', transaction: this.#transaction },
      this.#type,
    );
    await this.#publish([message]);
  }

  readonly #flush = (): void => {
    this.#cancel?.();
    this.#cancel = undefined;
    if (this.#unconfirmed.size >= MAX_UNCONFIRMED) this.stop();
    if (this.#stopped) return;
    const fragment = {
      id: this.#transaction,
      from: this.#count + 1,
      letters: this.#waiting,
      uncommitted: true as const,
    };
    this.#count += this.#waiting.length;
    this.#waiting = [];
    this.#weight = 0;
    const packs = packed([fragment], MIN_MESSAGE_BYTES, {
      copy: 'ahead',
      type: this.#type,
      sender: this.#context.name,
    });
    const confirmation: Promise<void> = this.#publish(packs.map(({ message }) => message)).then((confirmed) => {
      this.#unconfirmed.delete(confirmation);
      this.#lost ||= !confirmed;
      if (!confirmed) this.stop();
    });
    this.#unconfirmed.add(confirmation);
  };

  /** Whether any path confirmed them all. */
  #publish(messages: Outgoing[]): Promise<boolean> {
    const { name, sendVia } = this.#destination;
    const attempts = sendVia.map(async ({ link }) => {
      const results = await link.publish(name, messages);
      if (results.some((result) => 'error' in result)) throw results;
      return true;
    });
    return Promise.any(attempts).catch(() => false);
  }
}
