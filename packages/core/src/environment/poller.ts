import type { Reads, RowSet } from '../ports/store-reads.ts';
import type { JobContext } from '../support/job.ts';
import { WallClock } from '../support/wall-clock.ts';

/** Something that a part of the bus wants to hear about. */
export type Interest =
  | { readonly when: 'tick'; readonly call: () => void }
  | { readonly when: 'due'; readonly rows: RowSet; readonly call: () => void }
  | {
      readonly when: 'version';
      readonly namespace: string;
      readonly key: string;
      readonly call: (version: string | null) => void;
    };

/** The safety net. Local work wakes what it needs at once; one query a tick finds what other processes left. */
export class Poller {
  /** Looked at on every tick, so that a step is dated to within one. */
  readonly clock: WallClock;
  readonly #interests = new Set<Interest>();
  readonly #context: JobContext & { store: Reads; pollMs: number };
  #cancel: () => void;
  #asking = false;
  #stopped = false;

  constructor(context: JobContext & { store: Reads; pollMs: number }) {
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
    const { store, runtime } = this.#context;
    const [due, watch] = [this.#all('due'), this.#all('version')];
    const answer = await store.poll({
      now: runtime.now(),
      due: due.map(({ rows: { table, namespace } }) => ({ table, namespace })),
      watch: watch.map(({ namespace, key }) => ({ namespace, key })),
    });
    for (const [index, interest] of due.entries())
      if (answer.due[index] && this.#interests.has(interest)) interest.call();
    for (const [index, interest] of watch.entries()) {
      if (this.#interests.has(interest)) interest.call(answer.watch[index] ?? null);
    }
  }

  #all<W extends Interest['when']>(when: W): (Interest & { when: W })[] {
    return [...this.#interests].filter((interest): interest is Interest & { when: W } => interest.when === when);
  }
}
