import type { StreamEnd } from '../../send/hooks.ts';

/** Works out how much of a stream each path has confirmed. */
export class Progress {
  /** For each stream and path, a state of the stream that the path had not yet caught up with. */
  readonly #awaited = new Map<string, StreamEnd>();

  /** The latest state of the stream that was numbered before the oldest segment which the path has yet to confirm. */
  published(stream: string, latest: StreamEnd, path: string, unsentSince: number): StreamEnd | undefined {
    const id = `${stream} ${path}`;
    // Under steady load the latest state is never wholly published, but an earlier one soon is.
    const published = [latest, this.#awaited.get(id)].find((state) => state && state.at < unsentSince);
    if (published === latest) this.#awaited.delete(id);
    // An awaited state that is dated after the latest is from before the clock was set back.
    else if (published || (this.#awaited.get(id) ?? latest).at >= latest.at) this.#awaited.set(id, latest);
    return published;
  }
}
