import type { OpenStore } from '../ports/store.ts';
import type { Shelf } from '../ports/store-rows.ts';
import type { JobContext } from '../support/job.ts';
import { WallClock } from '../support/wall-clock.ts';

/** Something that a part of the bus wants to hear about. */
export type Interest =
  | { readonly when: 'tick' | 'outbox' | 'lapsed'; readonly call: () => void }
  | { readonly when: 'held'; readonly scope: string; readonly call: () => void }
  | { readonly when: 'due'; readonly shelf: Shelf; readonly scope: string; readonly call: () => void }
  | {
      readonly when: 'version';
      readonly scope: string;
      readonly key: string;
      readonly call: (version: string | null) => void;
    };

/** The safety net. Local work wakes what it needs at once; one query a tick finds what other processes left. */
export class Poller {
  /** Looked at on every tick, so that a step is dated to within one. */
  readonly clock: WallClock;
  readonly #interests = new Set<Interest>();
  readonly #context: JobContext & { name: string; store: OpenStore; pollMs: number };
  #cancel: () => void;
  #asking = false;
  #stopped = false;

  constructor(context: JobContext & { name: string; store: OpenStore; pollMs: number }) {
    this.#context = context;
    this.clock = new WallClock(context.runtime);
    this.#cancel = context.runtime.after(context.pollMs, this.#tick);
  }

  /** Returns the function that ends these interests. */
  on(...interests: Interest[]): () => void {
    for (const interest of interests) this.#interests.add(interest);
    return () => {
      for (const interest of interests) this.#interests.delete(interest);
    };
  }

  stop(): void {
    this.#stopped = true;
    this.#cancel();
    this.#interests.clear();
  }

  readonly #tick = (): void => {
    this.#cancel = this.#context.runtime.after(this.#context.pollMs, this.#tick);
    this.clock.look();
    for (const interest of this.#all('tick')) interest.call();
    if (this.#asking) return;
    this.#asking = true;
    this.#ask()
      .catch((error) => this.#stopped || this.#context.report(error))
      .finally(() => {
        this.#asking = false;
      });
  };

  async #ask(): Promise<void> {
    const { store, runtime, name } = this.#context;
    const [held, due, watch] = [this.#all('held'), this.#all('due'), this.#all('version')];
    const answer = await store.poll({
      now: runtime.now(),
      sender: name,
      heldScopes: held.map(({ scope }) => scope),
      recordScopes: due.map(({ shelf, scope }) => ({ shelf, scope })),
      watch: watch.map(({ scope, key }) => ({ scope, key })),
    });
    const called = [
      ...(answer.outbox ? this.#all('outbox') : []),
      ...(answer.lapsed ? this.#all('lapsed') : []),
      ...held.filter((_, index) => answer.heldScopes[index]),
      ...due.filter((_, index) => answer.recordScopes[index]),
    ];
    for (const interest of called) if (this.#interests.has(interest)) interest.call();
    for (const [index, interest] of watch.entries()) {
      if (this.#interests.has(interest)) interest.call(answer.watch[index] ?? null);
    }
  }

  #all<W extends Interest['when']>(when: W): (Interest & { when: W })[] {
    return [...this.#interests].filter((interest): interest is Interest & { when: W } => interest.when === when);
  }
}
