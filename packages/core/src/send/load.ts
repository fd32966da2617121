const WINDOW_MS = 100;
const BUSY_COMMITS = 40;

/** Tells from the pace of a process's commits whether it is under load. */
export class Load {
  windowEnd = 0;
  #commits = 0;
  #wasBusy = false;

  /** Counts a commit, and says whether this window or the one just before it has been busy. */
  count(now: number): boolean {
    if (now >= this.windowEnd) {
      this.#wasBusy = this.#commits > BUSY_COMMITS && now < this.windowEnd + WINDOW_MS;
      this.windowEnd = now + WINDOW_MS;
      this.#commits = 0;
    }
    return ++this.#commits > BUSY_COMMITS || this.#wasBusy;
  }
}
