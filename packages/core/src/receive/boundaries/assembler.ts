import type { Arrival } from '../../model/wire/read.ts';
import { type Seal, type Slice, sealOf } from '../../model/wire/slice.ts';
import type { Runtime } from '../../ports/runtime.ts';
import { ensure } from '../../support/collections.ts';
import type { Placed, Receipt } from '../work.ts';

export interface Piece {
  readonly arrival: Arrival;
  readonly receipt: Receipt;
}

export interface Assembled {
  readonly pieces: readonly Piece[];
  readonly seal: Seal;
  readonly letters: readonly Placed[];
}

interface Open {
  readonly pieces: Piece[];
  readonly openedAt: number;
  letters: number;
  seal?: Seal | undefined;
}

/** How long the first parts wait, unacknowledged, for the rest. Those may have gone to another replica. */
const LINGER_MS = 15;
const MAX_LETTERS = 2000;

/**
 * The short way to a whole transaction: when all of its parts reach this process together, they never touch the store.
 * Anything slow, large or irregular is spilled, and the store's copy is judged by `Verifier`.
 */
export class Assembler {
  readonly #runtime: Runtime;
  readonly #onWhole: (whole: Assembled) => void;
  readonly #onSpill: (piece: Piece) => void;
  readonly #open = new Map<string, Open>();
  /** Lately spilled. Their other parts can only become whole in the store, so those need not linger. */
  readonly #spilled = new Set<string>();
  #cancel: (() => void) | undefined;

  constructor(runtime: Runtime, onWhole: (whole: Assembled) => void, onSpill: (piece: Piece) => void) {
    this.#runtime = runtime;
    this.#onWhole = onWhole;
    this.#onSpill = onSpill;
  }

  *slices(): Generator<Slice> {
    for (const { pieces } of this.#open.values()) yield (pieces[0] as Piece).arrival.slice;
  }

  add(piece: Piece): void {
    const { slice } = piece.arrival;
    if (slice.count === slice.letters.length) {
      const whole = assemble([piece], sealOf(slice) as Seal);
      if (whole) this.#onWhole(whole);
      else this.#onSpill(piece);
      return;
    }
    if (this.#spilled.has(slice.id) || slice.letters.length === 0) {
      this.#onSpill(piece);
      return;
    }
    const open = ensure(
      this.#open,
      slice.id,
      (): Open => ({ pieces: [], openedAt: this.#runtime.elapsed(), letters: 0 }),
    );
    open.pieces.push(piece);
    open.letters += slice.letters.length;
    open.seal ??= sealOf(slice);
    const whole = open.seal && open.letters >= open.seal.count && assemble(open.pieces, open.seal);
    if (whole) {
      this.#open.delete(slice.id);
      this.#onWhole(whole);
    } else if (open.letters > MAX_LETTERS) this.spill(slice.id);
    else this.#cancel ??= this.#runtime.after(LINGER_MS, this.#spillLingering);
  }

  /** Notes that the store has parts of this transaction, and sends any that wait here after them. */
  spill(id: string): void {
    if (this.#spilled.size >= 1000) this.#spilled.clear();
    this.#spilled.add(id);
    this.#open.get(id)?.pieces.forEach(this.#onSpill);
    this.#open.delete(id);
  }

  spillAll(): void {
    this.#cancel?.();
    this.#cancel = undefined;
    for (const id of this.#open.keys()) this.spill(id);
  }

  readonly #spillLingering = (): void => {
    const before = this.#runtime.elapsed() - LINGER_MS;
    for (const [id, { openedAt }] of this.#open) if (openedAt <= before) this.spill(id);
    this.#cancel = this.#open.size > 0 ? this.#runtime.after(LINGER_MS / 3, this.#spillLingering) : undefined;
  };
}

function assemble(pieces: readonly Piece[], seal: Seal): Assembled | undefined {
  const letters: Placed[] = new Array(seal.count);
  let found = 0;
  for (const { arrival } of pieces) {
    const { slice } = arrival;
    let position = slice.from ?? 1;
    if (
      slice.stream !== seal.stream ||
      slice.number !== seal.number ||
      position + slice.letters.length > seal.count + 1
    )
      return undefined;
    for (const letter of slice.letters) {
      if (letter.fault) return undefined;
      if (!letters[position - 1]) found++;
      letters[position - 1] = { letter, position: position++ };
    }
  }
  return found === seal.count ? { pieces, seal, letters } : undefined;
}
