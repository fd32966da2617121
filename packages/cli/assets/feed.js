import { letRowsMove, redraw } from './screen.js';
import { Silence } from './server.js';

const REFRESH_MS = 2000;

/** @type {Set<Feed>} */
let watched = new Set();

/** Keeps these up to date, and no others. */
export function watch(feeds) {
  const before = watched;
  watched = new Set(feeds);
  for (const feed of before) if (!watched.has(feed)) feed.forget();
  for (const feed of watched) if (!before.has(feed)) feed.refresh();
}

export const refreshAll = (except) => Promise.all([...watched].map((feed) => feed !== except && feed.refresh()));

/** One answer of the server's, asked for again and again at a pace that a slow store sets. */
export class Feed {
  /** The last answer, which stays through a failure. */
  value;
  /** Why the last question failed, if it did. */
  error;
  #load;
  #patienceMs;
  #slowestMs;
  #asking;
  #timer;

  /** @param {(options: { signal: AbortSignal }) => Promise<unknown>} load */
  constructor(load, { patienceMs = 15_000, slowestMs = 10_000 } = {}) {
    this.#load = load;
    this.#patienceMs = patienceMs;
    this.#slowestMs = slowestMs;
  }

  /** The answer, unless it may be out of date. */
  get current() {
    return this.error ? undefined : this.value;
  }

  forget() {
    this.#halt();
    this.value = this.error = undefined;
  }

  async refresh() {
    this.#halt();
    if (!watched.has(this) || (document.hidden && this.value)) return;
    const asking = new AbortController();
    this.#asking = asking;
    const startedAt = performance.now();
    const silence = new Silence(`The dashboard gave no answer within ${this.#patienceMs / 1000} s.`);
    this.#timer = setTimeout(() => asking.abort(silence), this.#patienceMs);
    const outcome = await this.#load({ signal: asking.signal }).then(
      (value) => ({ value, error: undefined }),
      (error) => ({ error }),
    );
    if (this.#asking !== asking) return;
    clearTimeout(this.#timer);
    // Time spent in an outage says nothing about what the question costs the store.
    const restMs = outcome.error ? 0 : Math.min(this.#slowestMs, 4 * (performance.now() - startedAt));
    this.#timer = setTimeout(() => this.refresh(), Math.max(REFRESH_MS, restMs));
    Object.assign(this, outcome);
    this.answered();
    redraw();
  }

  /** For a subclass, after each answer or failure. */
  answered() {}

  #halt() {
    clearTimeout(this.#timer);
    this.#asking?.abort();
    this.#asking = undefined;
  }
}

/** A feed of one page of a list. Its answers have `rows`, a `next` if there is more, and `gaveUp` if a search did. */
export class Pages extends Feed {
  /** How each page after the first was reached, up to this one. */
  #turns;

  /** @param {(after: string | undefined, options: { signal: AbortSignal }) => Promise<unknown>} load */
  constructor(load) {
    const turns = [];
    super((options) => load(turns.at(-1)?.after, options));
    this.#turns = turns;
  }

  get number() {
    return this.#turns.length + 1;
  }

  /** Whether this page goes on from where a search gave up. */
  get resumed() {
    return this.#turns.at(-1)?.resumed ?? false;
  }

  next() {
    this.#turns.push({ after: this.value.next, resumed: this.value.gaveUp });
    letRowsMove();
    return this.refresh();
  }

  previous() {
    this.#turns.pop();
    letRowsMove();
    return this.refresh();
  }

  forget() {
    super.forget();
    this.#turns.length = 0;
  }

  answered() {
    if (this.error || this.value.rows.length > 0 || this.number === 1) return;
    const { gaveUp, next } = this.value;
    if (gaveUp) this.#turns.at(-1).after = next;
    else if (this.resumed) return;
    else {
      this.#turns.pop();
      this.value = { rows: [], turning: true };
    }
    this.refresh();
  }
}
