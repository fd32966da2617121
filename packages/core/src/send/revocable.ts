import { TxwireError } from '../model/errors.ts';
import type { Savepoints } from '../ports/store.ts';

/** In a transaction of the app's there is no telling whether it has savepoints, so only this much waits in memory. */
const JOINED_WEIGHT = 4 * 1024 * 1024;

/**
 * Keeps back the sends that a rollback to a savepoint may still undo, and passes on those that survive, in order.
 *
 * Each send is tagged with the transaction's mark. Whenever the user may have made or used a savepoint, the next send sets
 * a higher mark. If the mark that it replaces is not the last one set, the sends tagged with those in between are undone.
 */
export class Revocable {
  readonly #savepoints: Savepoints;
  readonly #owned: boolean;
  readonly #kept: { readonly mark: number; readonly weight: number; pass(): void; onUndo: (() => void) | undefined }[] =
    [];
  #weight = 0;
  #mark = 0;
  #unanswered = 0;
  /** The mark of the last send that was passed on. */
  #passedMark = Number.NEGATIVE_INFINITY;

  constructor(savepoints: Savepoints, owned: boolean) {
    this.#savepoints = savepoints;
    this.#owned = owned;
  }

  /** Returns a step that must be run, in order, before `finish`, if the store had to be asked. */
  add(weight: number, pass: () => void, onUndo?: () => void): (() => Promise<void>) | undefined {
    const step = this.advance();
    this.#kept.push({ mark: this.#mark, weight, pass, onUndo });
    this.#weight += weight;
    // Nothing that comes before the first savepoint can be undone.
    if (this.#owned ? this.#mark === 0 : this.#crowded) this.#passAll();
    return step;
  }

  /** Returns the last step, which passes on all that is left. */
  finish(): () => Promise<void> {
    const step = this.advance();
    return async () => {
      await step?.();
      this.#passAll();
    };
  }

  get #crowded(): boolean {
    return !this.#owned && this.#weight > JOINED_WEIGHT && this.#unanswered === 0;
  }

  /** Returns the step that finds out what has been undone so far, if anything may have been. */
  advance(): (() => Promise<void>) | undefined {
    if (!this.#savepoints.moved) return undefined;
    const mark = ++this.#mark;
    // Asked at once, so that it goes ahead of the user's next statement.
    const answer = this.#savepoints.mark(mark);
    answer.catch(() => undefined);
    this.#unanswered++;
    return async () => {
      this.#undo((await answer) ?? mark, mark);
      this.#unanswered--;
      if (this.#crowded) this.#passAll();
    };
  }

  /** Drops the sends whose marks lie between these two. */
  #undo(surviving: number, current: number): void {
    if (this.#passedMark > surviving) throw undoneTooFar();
    const from = this.#kept.findLastIndex(({ mark }) => mark <= surviving) + 1;
    const to = this.#kept.findLastIndex(({ mark }) => mark < current) + 1;
    for (const { weight, onUndo } of this.#kept.splice(from, to - from)) {
      this.#weight -= weight;
      onUndo?.();
    }
  }

  #passAll(): void {
    this.#weight = 0;
    for (const { mark, pass } of this.#kept.splice(0)) {
      this.#passedMark = mark;
      pass();
    }
  }
}

export function undoneTooFar(cause?: unknown): TxwireError {
  return new TxwireError(
    'COMMIT_REJECTED',
    'A rollback to a savepoint inside join undid part of a send of more than 4 MiB, so nothing was sent. Use a join for each savepoint, or bus.transaction.',
    { cause },
  );
}
