import { type Received, restoreDelivery } from '../../model/wire/read.ts';
import { type Letter, NO_SENDER, SEAL_PREDECESSORS } from '../../model/wire/slice.ts';
import type { HeldRow, Part } from '../../ports/store-held.ts';
import { readPart } from '../../storage/held-row.ts';
import { groupBy, sum } from '../../support/collections.ts';
import { Semaphore } from '../../support/semaphore.ts';
import { Verifier, verifiedPages } from '../boundaries/verify.ts';
import { ownId } from '../gate/gate.ts';
import type { Order } from '../gate/order.ts';
import type { Outcomes } from '../outcomes.ts';
import { Hold, LOAD_BYTES, type Site, type Work } from '../work.ts';

export interface LoaderParts {
  readonly outcomes: Outcomes;
  readonly order: Order;
  /** Takes a delivery as if it had just come, and calls back once it is handled or held. */
  readonly reread: (received: Received, path: string, done: () => void) => void;
}

/** A transaction with more messages than this, or more than `LOAD_BYTES`, is read a page at a time as it is handled. */
const LOAD_PARTS = 2000;

/**
 * Brings the messages of leased rows into memory, within a bound. Up to `LOAD_BYTES` are read ahead, together, as their rows
 * are leased. The rest are read when a worker takes them, and dropped when its attempt ends.
 */
export class Loader {
  readonly #site: Site;
  readonly #parts: LoaderParts;
  readonly #room = new Semaphore(3 * LOAD_BYTES);

  constructor(site: Site, parts: LoaderParts) {
    this.#site = site;
    this.#parts = parts;
  }

  /** Queues those that are sound, and holds the others. `inHand` are the transactions of earlier leases. */
  async loadAhead(works: readonly Work[], inHand: readonly Work[]): Promise<void> {
    const { outcomes } = this.#parts;
    let bytes = sum(inHand, (work) => (work.load === 'done' ? rowOf(work).bytes : 0));
    for (const work of works) {
      const row = rowOf(work);
      work.after = this.#parts.order.sealed(work);
      if (row.parts > 1 && (row.parts > LOAD_PARTS || row.bytes > LOAD_BYTES)) work.load = 'paged';
      else if (bytes + row.bytes > LOAD_BYTES && row.bytes > 0) work.load = 'later';
      else bytes += row.bytes;
    }
    const { sound, faulty } = await this.#load(works, 'done');
    for (const work of sound) {
      if (work.after.length > 0) outcomes.check(work);
      else outcomes.requeue([work]);
    }
    for (const [work, { outcome }] of faulty) outcomes.hold(work, outcome);
  }

  /** Waits until there is memory for an attempt at these. Resolves to the function that frees it again. */
  async makeRoom(works: readonly Work[]): Promise<() => void> {
    const bytes = sum(works, ({ bytesToLoad }) => bytesToLoad);
    const release = bytes > 0 ? await this.#room.acquire(bytes) : undefined;
    return () => {
      for (const work of works) if (work.load === 'later') work.letters = undefined;
      release?.();
    };
  }

  /** Resolves to those that can run, and holds the others. */
  async loadForAttempt(works: readonly Work[]): Promise<Work[]> {
    const { sound, faulty } = await this.#load(works, 'later');
    for (const [work, { outcome }] of faulty) this.#parts.outcomes.hold(work, outcome);
    return sound;
  }

  async #load(works: readonly Work[], wanted: 'done' | 'later'): Promise<{ sound: Work[]; faulty: [Work, Hold][] }> {
    const { context, plan } = this.#site;
    const ids = works.filter(({ load }) => load === wanted).map((work) => rowOf(work).id);
    const parts = groupBy(ids.length > 0 ? await context.store.parts(ids) : [], ({ heldId }) => heldId);
    const sound: Work[] = [];
    const faulty: [Work, Hold][] = [];
    for (const work of works) {
      try {
        const own = parts.get(work.row?.id ?? '') ?? [];
        if (this.#reread(work, own)) continue;
        if (work.discarded) work.letters = [];
        else if (work.load === wanted) this.#read(work, own);
        else if (work.load === 'paged' && wanted === 'done') await this.#survey(work);
        sound.push(work);
      } catch (error) {
        if (!(error instanceof Hold)) throw error;
        // Expiry outranks a fault, because it releases the key.
        if (work.isExpired(context.runtime.now()) && !plan.processor.takesExpired) sound.push(work);
        else faulty.push([work, error]);
      }
    }
    return { sound, faulty };
  }

  /** An operator retries a delivery that could not be read, perhaps after fixing the destination's settings. */
  #reread(work: Work, [part, ...more]: readonly Part[]): boolean {
    if (work.row?.reason !== 'retrying' || !part || more.length > 0 || work.sender !== NO_SENDER) return false;
    const received = restoreDelivery(readPart(part).slice.letters[0] as Letter, `${work.id}:again`);
    if (!received) return false;
    const replaced = (): void => this.#parts.outcomes.hold(work, { reason: 'discarded', waitMs: 0 });
    this.#parts.reread(received, work.notes.path ?? '', replaced);
    return true;
  }

  #read(work: Work, parts: Part[]): void {
    const verifier = new Verifier(work);
    const letters = verifier.read(parts.sort((a, b) => a.position - b.position).map(readPart));
    verifier.end();
    work.letters = letters;
    // Only once: a predecessor that has since been cleared would come back, and the claim would find a gap for ever.
    if (!work.wasRead) this.#parts.order.addFrom(work, letters);
    work.wasRead = true;
  }

  /** The claim must name a large transaction's predecessors and ids before any of it is handled. */
  async #survey(work: Work): Promise<void> {
    const { seal } = work;
    if (seal.derivedIds && !this.#site.claimsEveryId && (seal.after?.length ?? 0) < SEAL_PREDECESSORS) return;
    const ownIds: string[] = [];
    for await (const letters of verifiedPages(this.#site.context.store, work)) {
      this.#parts.order.addFrom(work, letters);
      ownIds.push(...letters.flatMap(({ letter, position }) => ownId(this.#site, work, letter.id, position) ?? []));
    }
    work.ownIds = ownIds;
  }
}

const rowOf = ({ row }: Work): HeldRow => row as HeldRow;
