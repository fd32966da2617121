import { type Bus, OUTCOME_TYPE, type Tx, TxwireError } from '@txwire/core';
import { type EraseMessages, type Extension, extend, type RecordSet } from '@txwire/core/extension';
import { catalogueOf, type SagaInfo } from './catalogue.ts';
import { earlyOf } from './early.ts';
import { ADDRESS, type Address, Inbox, STRAY, type Stray } from './inbox.ts';
import { Instances, type Stored } from './instances.ts';
import { type KeptMessage, restore } from './kept-message.ts';

const PAGE = 100;
const TRIES = 20;

/** Has `bus.erase` reach every saga that has run on its store. It needs no definitions. */
export function eraseSagasWith(bus: Bus): void {
  const extension = extend(bus);
  extension.onErase('sagas', {
    covers: (records) => /^saga(s$|[./])/.test(records),
    async erase({ destination, key, bus: owner }, eraseMessages) {
      const theirs: Extension = { ...extension, records: (name) => extension.records(name, owner) };
      let erased = 0;
      for (const { value: saga } of await catalogueOf(theirs).list({ limit: 10_000 }))
        if (saga.destination === destination) erased += await new SagaEraser(bus, theirs, saga, key).run(eraseMessages);
      return erased;
    },
  });
}

/**
 * A key's instances are the one that has it as its id, and those that its messages started. It cannot cancel another bus's timers,
 * but those hold only ids, and do nothing once their instance has forgotten them.
 */
class SagaEraser {
  readonly #bus: Bus;
  readonly #instances: Instances;
  readonly #early: RecordSet<KeptMessage>;
  readonly #inbox: Inbox;
  readonly #key: string;

  constructor(bus: Bus, extension: Extension, { name, inbox }: SagaInfo, key: string) {
    this.#bus = bus;
    this.#instances = new Instances(extension, name);
    this.#early = earlyOf(extension, name);
    this.#inbox = new Inbox(inbox, extension.runtime);
    this.#key = key;
  }

  async run(eraseMessages: EraseMessages): Promise<number> {
    const own = new Set([this.#key]);
    let erased = 0;
    for (let after: string | undefined = ''; after !== undefined; ) {
      const page = await this.#instances.byId.list({ after, limit: PAGE });
      for (const { key: id, value } of page) {
        if (this.#owns(id, value)) own.add(id);
        if (value.early || (own.has(id) && !value.erased)) erased += await this.#commit(id);
      }
      after = page[PAGE - 1]?.key;
    }
    await eraseMessages(this.#inbox.name, STRAY, ({ body }) => {
      const { instance, message } = body as Stray;
      return own.has(instance) || restore(message).key === this.#key;
    });
    await eraseMessages(this.#inbox.name, OUTCOME_TYPE, ({ headers }) =>
      own.has((JSON.parse(headers[ADDRESS] ?? '{}') as Address).instance),
    );
    return erased;
  }

  #owns(id: string, { key }: Stored): boolean {
    return id === this.#key || key === this.#key;
  }

  async #commit(id: string): Promise<number> {
    for (let tries = 1; ; tries++) {
      try {
        return await this.#bus.transaction((tx) => this.#erase(tx, id));
      } catch (error) {
        if (!(error instanceof TxwireError && error.code === 'CONFLICT' && tries < TRIES)) throw error;
      }
    }
  }

  async #erase(tx: Tx, id: string): Promise<number> {
    const instance = await this.#instances.load(tx, id);
    const { stored } = instance;
    const owned = this.#owns(id, stored);
    if (stored.status === 'unstarted') {
      const { early } = stored;
      const gone = new Set<string>();
      for (const { token } of early?.messages ?? []) {
        const kept = await this.#early.get(token, tx);
        if (kept && (owned || restore(kept).key === this.#key)) gone.add(token);
      }
      if (!early || gone.size === 0) return 0;
      for (const token of gone) await this.#early.delete(tx, token);
      stored.early = { ...early, messages: early.messages.filter(({ token }) => !gone.has(token)) };
      if (stored.early.messages.length > 0) await this.#instances.save(tx, instance);
      else {
        this.#inbox.cancelTimer(tx, early);
        await this.#instances.delete(tx, instance);
      }
      return gone.size;
    }
    if (!owned) return 0;
    // It stays as completed, so that a late start does not make it again.
    for (const timer of stored.timeouts) this.#inbox.cancelTimer(tx, timer);
    const blank = { state: undefined, version: undefined, failure: undefined, timeouts: [], requests: [] };
    Object.assign(stored, blank, { status: 'completed', erased: true });
    await this.#instances.save(tx, instance);
    return 1;
  }
}
