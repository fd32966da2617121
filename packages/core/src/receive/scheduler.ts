import type { Predecessor } from '../model/wire/slice.ts';
import { labelOf } from './gate/blockers.ts';
import { LOAD_BYTES, type Work } from './work.ts';

/** Keeps the transactions that this process has in hand, and gives out those whose predecessors here have committed. */
export class Scheduler {
  readonly #byNumber: boolean;
  readonly #onReady: () => void;
  readonly #works = new Map<string, Work>();
  readonly #numbered = new Map<string, Work>();
  #ready: Work[] = [];
  #head = 0;
  #probeNewest = false;

  /** With `byNumber`, a transaction can also be waited for by its number alone. */
  constructor(byNumber: boolean, onReady: () => void) {
    this.#byNumber = byNumber;
    this.#onReady = onReady;
  }

  get size(): number {
    return this.#works.size;
  }

  get ready(): number {
    return this.#ready.length - this.#head;
  }

  works(): IterableIterator<Work> {
    return this.#works.values();
  }

  get(id: string): Work | undefined {
    return this.#works.get(id);
  }

  find(predecessor: Predecessor): Work | undefined {
    return predecessor.id === undefined ? this.#numbered.get(labelOf(predecessor)) : this.#works.get(predecessor.id);
  }

  /** Takes it in hand, so that others wait for it. It does not run until it is queued. */
  add(work: Work): void {
    this.#works.set(work.id, work);
    if (this.#byNumber && work.seal.stream) this.#numbered.set(labelOf(work.seal), work);
  }

  queue(work: Work): void {
    if (work.state === 'gone') return;
    for (const predecessor of work.after) {
      const leader = this.find(predecessor);
      // A claim sees an id as soon as it commits, but a number only once it is settled.
      if (!leader || leader === work || (leader.state === 'committed' && predecessor.id !== undefined)) continue;
      work.waitingFor ??= new Set();
      work.waitingFor.add(leader);
      leader.followers ??= new Set();
      leader.followers.add(work);
    }
    if (work.waitingFor?.size) work.state = 'blocked';
    else this.#makeReady(work);
  }

  /** The next transaction; or, with a `batchSize`, the next few, each after any of them that it follows. */
  take(batchSize: number, now: number): Work[] | undefined {
    const first = this.#shift();
    if (!first) return undefined;
    if (batchSize === 0 || !isBatchable(first)) return [first];
    const batch = new Set([first]);
    let messages = first.seal.count;
    let bytes = first.bytesToLoad;
    const fits = (work: Work | undefined): work is Work =>
      work !== undefined &&
      isBatchable(work) &&
      messages + work.seal.count <= batchSize &&
      bytes + work.bytesToLoad <= LOAD_BYTES;
    const admit = (work: Work): void => {
      work.state = 'taken';
      messages += work.seal.count;
      bytes += work.bytesToLoad;
      batch.add(work);
    };
    while (fits(this.#ready[this.#head])) admit(this.#shift() as Work);
    for (const { followers } of batch) {
      for (const follower of followers ?? []) {
        if (
          follower.state === 'blocked' &&
          !follower.isExpired(now) &&
          fits(follower) &&
          [...(follower.waitingFor ?? [])].every((leader) => batch.has(leader))
        )
          admit(follower);
      }
    }
    return [...batch];
  }

  /** The oldest and the newest in turn, so that a good transaction behind a run of bad ones is soon found. */
  takeProbe(): Work[] {
    this.#probeNewest = !this.#probeNewest;
    if (this.#probeNewest) {
      const index = this.#ready.findLastIndex(({ row }, at) => at >= this.#head && !row);
      if (index >= 0) this.#ready.splice(this.#head, 0, ...this.#ready.splice(index, 1));
    }
    return [this.#shift() as Work];
  }

  /**
   * One that waits for `leader` alone, so that its claim can share a round trip with the leader's commit. It must be
   * confirmed, or queued again, once that commit's outcome is known.
   */
  takeSuccessor(leader: Work): Work | undefined {
    if (this.#byNumber) return undefined;
    for (const follower of leader.followers ?? []) {
      if (follower.state !== 'blocked' || follower.waitingFor?.size !== 1 || follower.needsPreparing) continue;
      follower.state = 'next';
      return follower;
    }
    return undefined;
  }

  /** Says whether a successor may run. If not, it goes on waiting, or has been evicted with its leader. */
  confirm(successor: Work): boolean {
    if (successor.state === 'next') successor.state = successor.waitingFor?.size ? 'blocked' : 'taken';
    return successor.state === 'taken';
  }

  /** Takes out the ready ones that came before that time and are not in the store. */
  takeStale(before: number): Work[] {
    const isStale = ({ arrivedAt, row }: Work): boolean => arrivedAt <= before && !row;
    const ready = this.#ready.slice(this.#head);
    [this.#ready, this.#head] = [ready.filter((work) => !isStale(work)), 0];
    const stale = ready.filter(isStale);
    for (const work of stale) work.state = 'taken';
    return stale;
  }

  committed(work: Work): void {
    work.state = 'committed';
    if (!this.#byNumber) this.#release(work);
  }

  /** Lets go of it. Its followers go on to ask the store about it. */
  remove(work: Work): void {
    this.#forget(work);
    this.#release(work);
  }

  /** Lets go of it and of all that wait for it, and returns each of those with the one that it waited for. */
  evict(work: Work): { follower: Work; leader: Work }[] {
    const evicted: { follower: Work; leader: Work }[] = [];
    const visit = (leader: Work): void => {
      for (const follower of leader.followers ?? []) {
        follower.waitingFor?.delete(leader);
        if (follower.state !== 'blocked' && follower.state !== 'next') continue;
        this.#forget(follower);
        evicted.push({ follower, leader });
      }
    };
    this.#forget(work);
    visit(work);
    for (const { follower } of evicted) visit(follower);
    return evicted;
  }

  #forget(work: Work): void {
    work.state = 'gone';
    this.#works.delete(work.id);
    if (this.#byNumber) this.#numbered.delete(labelOf(work.seal));
  }

  #release(leader: Work): void {
    for (const follower of leader.followers ?? []) {
      follower.waitingFor?.delete(leader);
      if (follower.state === 'blocked' && follower.waitingFor?.size === 0) this.#makeReady(follower);
    }
    leader.followers = undefined;
  }

  #makeReady(work: Work): void {
    work.state = 'ready';
    this.#ready.push(work);
    this.#onReady();
  }

  #shift(): Work | undefined {
    const work = this.#ready[this.#head];
    if (!work) return undefined;
    if (++this.#head * 2 >= this.#ready.length) {
      this.#ready = this.#ready.slice(this.#head);
      this.#head = 0;
    }
    work.state = 'taken';
    return work;
  }
}

const isBatchable = (work: Work): boolean => !work.alone && !work.suspect && work.load !== 'paged';
