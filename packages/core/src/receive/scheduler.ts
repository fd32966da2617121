import type { Predecessor } from '../model/wire/fragment.ts';
import { invariant } from '../support/invariant.ts';
import { RosterMap } from '../support/roster.ts';
import { labelOf } from './gate/blockers.ts';
import { LOAD_BYTES, type Transaction } from './transaction.ts';

/** A transaction in hand, and how far along it is. */
interface Node {
  readonly transaction: Transaction;
  /** `next` is taken on condition that its one leader commits. */
  state: 'blocked' | 'next' | 'ready' | 'taken' | 'committed' | 'gone';
  /** Its predecessors that are in hand too, and have not committed. */
  leaders?: Set<Node>;
  followers?: Set<Node> | undefined;
}

/** Keeps the transactions that this process has in hand, and gives out those whose predecessors here have committed. */
export class Scheduler {
  readonly #byNumber: boolean;
  readonly #onReady: () => void;
  readonly #nodes = new RosterMap<string, Node>();
  readonly #numbered = new RosterMap<string, Node>();
  #ready: Node[] = [];
  #head = 0;
  #probeNewest = false;

  /** With `byNumber`, a transaction can also be waited for by its number alone. */
  constructor(byNumber: boolean, onReady: () => void) {
    this.#byNumber = byNumber;
    this.#onReady = onReady;
  }

  get size(): number {
    return this.#nodes.size;
  }

  get ready(): number {
    return this.#ready.length - this.#head;
  }

  transactions(): Transaction[] {
    return Array.from(this.#nodes, transactionOf);
  }

  get(id: string): Transaction | undefined {
    return this.#nodes.get(id)?.transaction;
  }

  has(predecessor: Predecessor): boolean {
    return this.#find(predecessor) !== undefined;
  }

  stateOf(transaction: Transaction): Node['state'] {
    return this.#nodeOf(transaction)?.state ?? 'gone';
  }

  /** One that a blocked transaction waits for. */
  leaderOf(transaction: Transaction): Transaction | undefined {
    const node = this.#nodeOf(transaction);
    const [leader] = node?.state === 'blocked' ? (node.leaders ?? []) : [];
    return leader?.transaction;
  }

  /** Takes it in hand, so that others wait for it. It does not run until it is queued. */
  add(transaction: Transaction): void {
    const { id, commitRecord } = transaction;
    const node: Node = { transaction, state: 'taken' };
    invariant(!this.#nodes.has(id), 'two copies of a transaction are in hand');
    this.#nodes.set(id, node);
    if (this.#byNumber && commitRecord.stream) this.#numbered.set(labelOf(commitRecord), node);
  }

  queue(transaction: Transaction): void {
    const node = this.#nodeOf(transaction);
    if (!node) return;
    invariant(node.state === 'taken', `a transaction that is ${node.state} was queued`);
    for (const predecessor of transaction.after) {
      const leader = this.#find(predecessor);
      // A claim sees an id as soon as it commits, but a number only once it is settled.
      if (!leader || leader === node || (leader.state === 'committed' && predecessor.id !== undefined)) continue;
      node.leaders ??= new Set();
      node.leaders.add(leader);
      leader.followers ??= new Set();
      leader.followers.add(node);
    }
    if (node.leaders?.size) node.state = 'blocked';
    else this.#makeReady(node);
  }

  /** The next ready transaction; or, with a `batchSize`, the next few, each after any of them that it follows. */
  take(batchSize: number, now: number): Transaction[] {
    const first = this.#shift();
    if (batchSize === 0 || !isBatchable(first.transaction)) return [first.transaction];
    const batch = new Set<Node>();
    let [messages, bytes] = [0, 0];
    const fits = ({ transaction }: Node): boolean =>
      isBatchable(transaction) &&
      messages + transaction.count <= batchSize &&
      bytes + transaction.bytesToLoad <= LOAD_BYTES;
    const admit = (node: Node): void => {
      node.state = 'taken';
      messages += node.transaction.count;
      bytes += node.transaction.bytesToLoad;
      batch.add(node);
    };
    admit(first);
    while (this.ready > 0 && fits(this.#ready[this.#head] as Node)) admit(this.#shift());
    for (const { followers = [] } of batch) {
      for (const follower of followers) {
        const free = follower.state === 'blocked' && [...(follower.leaders ?? [])].every((leader) => batch.has(leader));
        const { transaction } = follower;
        if (free && !transaction.isCarried && !transaction.isExpired(now) && fits(follower)) admit(follower);
      }
    }
    return Array.from(batch, transactionOf);
  }

  /** The oldest and the newest in turn, so that a good transaction behind a run of bad ones is soon found. */
  takeProbe(): Transaction[] {
    this.#probeNewest = !this.#probeNewest;
    if (this.#probeNewest) {
      const index = this.#ready.findLastIndex(({ transaction }, at) => at >= this.#head && !transaction.row);
      if (index >= 0) this.#ready.splice(this.#head, 0, ...this.#ready.splice(index, 1));
    }
    return [this.#shift().transaction];
  }

  /**
   * One that waits for `leader` alone, so that its claim can share a round trip with the leader's commit. It must be
   * confirmed once that commit's outcome is known.
   */
  takeSuccessor(leader: Transaction): Transaction | undefined {
    if (this.#byNumber) return undefined;
    for (const follower of this.#nodeOf(leader)?.followers ?? []) {
      if (follower.state !== 'blocked' || follower.leaders?.size !== 1 || follower.transaction.needsPreparing) continue;
      follower.state = 'next';
      return follower.transaction;
    }
    return undefined;
  }

  /** Says whether a successor may run. If not, it goes on waiting, or has been evicted with its leader. */
  confirm(successor: Transaction): boolean {
    const node = this.#nodeOf(successor);
    if (node?.state === 'next') node.state = node.leaders?.size ? 'blocked' : 'taken';
    return node?.state === 'taken';
  }

  /** Takes out the ready ones that came before that time and are not in the store. */
  takeStale(before: number): Transaction[] {
    const isStale = ({ transaction }: Node): boolean => transaction.arrivedAt <= before && !transaction.row;
    const ready = this.#ready.slice(this.#head);
    [this.#ready, this.#head] = [ready.filter((node) => !isStale(node)), 0];
    const stale = ready.filter(isStale);
    for (const node of stale) node.state = 'taken';
    return stale.map(transactionOf);
  }

  committed(transaction: Transaction): void {
    const node = this.#nodeOf(transaction);
    if (!node) return;
    invariant(node.state === 'taken', `a transaction that is ${node.state} has committed`);
    node.state = 'committed';
    if (!this.#byNumber) this.#release(node);
  }

  /** Queues transactions again whose commits the server may have lost. */
  reopen(transactions: readonly Transaction[]): void {
    for (const node of transactions.flatMap((transaction) => this.#nodeOf(transaction) ?? [])) node.state = 'taken';
    for (const transaction of transactions) this.queue(transaction);
  }

  /** Lets go of it. Its followers go on to ask the store about it. */
  remove(transaction: Transaction): void {
    const node = this.#nodeOf(transaction);
    if (!node) return;
    this.#forget(node);
    this.#release(node);
  }

  /** Lets go of it and of all that wait for it, and returns each of those with the one that it waited for. */
  evict(transaction: Transaction): { follower: Transaction; leader: Transaction }[] {
    const first = this.#nodeOf(transaction) as Node;
    const evicted: { follower: Transaction; leader: Transaction }[] = [];
    const leaders = [first];
    this.#forget(first);
    for (const leader of leaders) {
      for (const follower of leader.followers ?? []) {
        follower.leaders?.delete(leader);
        if (follower.state !== 'blocked' && follower.state !== 'next') continue;
        this.#forget(follower);
        leaders.push(follower);
        evicted.push({ follower: follower.transaction, leader: leader.transaction });
      }
    }
    return evicted;
  }

  /** Lets go of all that have not committed, and returns them. */
  clear(): Transaction[] {
    const open = [...this.#nodes].filter(({ state }) => state !== 'committed');
    for (const node of open) this.#forget(node);
    [this.#ready, this.#head] = [[], 0];
    return open.map(transactionOf);
  }

  #nodeOf(transaction: Transaction): Node | undefined {
    const node = this.#nodes.get(transaction.id);
    return node?.transaction === transaction ? node : undefined;
  }

  #find(predecessor: Predecessor): Node | undefined {
    return predecessor.id === undefined ? this.#numbered.get(labelOf(predecessor)) : this.#nodes.get(predecessor.id);
  }

  #forget(node: Node): void {
    node.state = 'gone';
    this.#nodes.delete(node.transaction.id);
    if (this.#byNumber) this.#numbered.delete(labelOf(node.transaction.commitRecord));
  }

  #release(leader: Node): void {
    for (const follower of leader.followers ?? []) {
      follower.leaders?.delete(leader);
      if (follower.state === 'blocked' && follower.leaders?.size === 0) this.#makeReady(follower);
    }
    leader.followers = undefined;
  }

  #makeReady(node: Node): void {
    node.state = 'ready';
    this.#ready.push(node);
    this.#onReady();
  }

  #shift(): Node {
    const node = this.#ready[this.#head];
    invariant(node?.state === 'ready', 'a transaction that is not ready was about to run');
    if (++this.#head * 2 >= this.#ready.length) [this.#ready, this.#head] = [this.#ready.slice(this.#head), 0];
    node.state = 'taken';
    return node;
  }
}

const transactionOf = ({ transaction }: Node): Transaction => transaction;

const isBatchable = ({ alone, suspect, load, notes }: Transaction): boolean =>
  !alone && !suspect && load !== 'paged' && !notes.inSteps;
