import { digest } from '../../model/names.ts';
import { matchesAny } from '../../model/patterns.ts';
import { Job } from '../../support/job.ts';
import type { ReceiveContext } from '../context.ts';
import { isAlive } from '../replicas.ts';
import { Hold, type Outcome } from '../transaction.ts';
import type { Declaration, Declared, KnownTypes, TypeRecord } from './type-record.ts';

type Needs = Pick<ReceiveContext, 'poller' | 'replicas' | 'report' | 'runtime' | 'timing'>;

/** How many `settleMs` a declaration counts after its last replica has gone, since that may only be restarting. */
const GRACE = 6;

export function declarationOf(types: readonly string[], others: Declaration['others']): Declaration {
  const sorted = [...new Set(types)].sort();
  return { id: digest(JSON.stringify([sorted, others])).slice(0, 12), types: sorted, others };
}

export const takes = ({ types }: Declaration, type: string | undefined): boolean => matchesAny(types, type);
export const takesAll = ({ types }: Declaration): boolean => types.includes('#');

/** Whether a message of that type is to be handled or held, and not ignored. */
export const isWanted = (declarations: readonly Declaration[], type: string | undefined): boolean =>
  declarations.length === 0 || declarations.some((each) => each.others === 'unhandled' || takes(each, type));

/** When a deploy made the type wanted, or 0 if it always was. Until then, keys went past its messages. */
export function wantedSince(declarations: readonly Declared[], type: string): number {
  const times = declarations
    .filter((each) => isWanted([each], type))
    .map(({ declaredAt, formerly }) => (formerly && !matchesAny(formerly, type) ? declaredAt : 0));
  return times.length > 0 ? Math.min(...times) : 0;
}

/** What a held row's `blockedBy` says while it waits for a replica with that declaration. */
export const labelFor = ({ id }: Declaration): string => `for ${id}`;

/** Some consecutive messages of a transaction that have one type. */
export interface Stretch {
  readonly type: string;
  /** The place of the first. */
  readonly from: number;
}

/** Where this replica's part of a transaction ends, and how the rest waits for another's. */
export interface Handover {
  readonly from: number;
  readonly outcome: Outcome;
}

/** Keeps the record of which types a subscription's replicas take, and decides from it who handles what. */
export class Takers {
  readonly #context: Needs;
  readonly #namespace: string;
  readonly #own: Declaration;
  readonly #record: TypeRecord;
  readonly #job: Job;
  #off: (() => void) | undefined;

  constructor(context: Needs, namespace: string, own: Declaration, record: TypeRecord) {
    this.#context = context;
    this.#namespace = namespace;
    this.#own = own;
    this.#record = record;
    this.#job = new Job(context, () => this.#review());
  }

  /** Whether any replicas take other types than this one does. */
  get shared(): boolean {
    return this.#record.value.declarations.some(({ id }) => id !== this.#own.id);
  }

  /** Call this before the subscription takes its first delivery, and after a heartbeat has named it. */
  start(): Promise<void> {
    const call = (): unknown => (this.shared || this.#record.value.declarations.length === 0) && this.#job.wake();
    this.#off ??= this.#context.poller.on({ when: 'tick', call });
    return this.#record.change((known) => this.#declare(known));
  }

  stop(): Promise<void> {
    this.#off?.();
    return this.#job.stop();
  }

  /**
   * For a transaction with types that this replica does not take. It returns nothing if those are all to be ignored, and
   * throws `Hold` if this replica has no part in it now. One replica handles all of it wherever one can.
   */
  divide(recorded: readonly Declared[], stretches: readonly Stretch[]): Handover | undefined {
    const { runtime, timing } = this.#context;
    const now = runtime.now();
    const graceMs = GRACE * timing.settleMs;
    const declarations = this.#withoutReplaced(recorded);
    const all = [this.#own, ...declarations];
    const running = declarations.filter(({ goneAt = now }) => Math.abs(now - goneAt) < graceMs);
    const takerOf = (wanted: readonly Stretch[]): Declaration | undefined =>
      [this.#own, ...running.filter(({ goneAt }) => !goneAt), ...running].find((taker) =>
        wanted.every(({ type }) => takes(taker, type)),
      );

    const wanted = stretches.filter(({ type }) => all.some((taker) => takes(taker, type)));
    if (wanted.length < stretches.length) {
      // Subscriptions that start together do not start at the same instant.
      const ageMs = Math.min(...declarations.map(({ declaredAt }) => Math.abs(now - declaredAt)));
      if (declarations.length === 0 || ageMs < timing.settleMs)
        throw new Hold({ reason: 'waiting', waitMs: Math.min(timing.pollMs, timing.settleMs) });
    }
    const required = all.some(({ others }) => others === 'unhandled') ? stretches : wanted;
    const orphan = required.find((stretch) => !takerOf([stretch]));
    if (orphan) {
      const error = `No running replica takes ${orphan.type ? `the type "${orphan.type}"` : 'a message with no type'}.`;
      throw new Hold({ reason: 'unhandled', error, notes: { type: orphan.type } });
    }

    const handTo = (taker: Declaration): Outcome => ({ reason: 'waiting', taker: labelFor(taker), waitMs: graceMs });
    const whole = takerOf(wanted);
    if (whole === this.#own) return undefined;
    if (whole) throw new Hold(handTo(whole));
    const next = wanted.find(({ type }) => !takes(this.#own, type)) as Stretch;
    const outcome = handTo(takerOf([next]) as Declaration);
    if (next === wanted[0]) throw new Hold(outcome);
    return { from: next.from, outcome };
  }

  #declare(known: KnownTypes): void {
    const declared = known.declarations.find(({ id }) => id === this.#own.id);
    if (declared) {
      declared.goneAt = undefined;
      return;
    }
    const patterns = known.declarations.flatMap(({ types, others }) => (others === 'unhandled' ? '#' : types));
    const formerly = known.declarations.length > 0 ? [...new Set(patterns)] : undefined;
    setDeclarations(known, [
      ...known.declarations,
      { ...this.#own, declaredAt: this.#context.runtime.now(), formerly },
    ]);
  }

  /**
   * A declaration that has gone for good was replaced by a deploy if a newer one that is running takes some of the same types.
   * Otherwise it belongs to a separate `subscribe` call, or to a deploy that may come back, and its types are held for it.
   */
  #withoutReplaced(declarations: readonly Declared[]): Declared[] {
    const { runtime, timing } = this.#context;
    const now = runtime.now();
    const replaces = (next: Declared, old: Declared): boolean => {
      const ranTogetherFromTheStart =
        next.declaredAt - old.declaredAt < timing.settleMs && (old.goneAt ?? now) - next.declaredAt > timing.settleMs;
      return (
        next.goneAt === undefined && next.declaredAt >= old.declaredAt && !ranTogetherFromTheStart && overlap(next, old)
      );
    };
    return declarations.filter(
      (old) =>
        Math.abs(now - (old.goneAt ?? now)) < GRACE * timing.settleMs ||
        !declarations.some((next) => replaces(next, old)),
    );
  }

  async #review(): Promise<void> {
    const { runtime, replicas } = this.#context;
    const heartbeats = await replicas.all();
    const now = runtime.now();
    const alive = new Set(
      heartbeats
        .filter((heartbeat) => isAlive(heartbeat, now))
        .flatMap(({ subscriptions }) => subscriptions.filter(({ namespace }) => namespace === this.#namespace))
        .map(({ declaration }) => declaration),
    );
    await this.#record.change((known) => {
      for (const declared of known.declarations)
        declared.goneAt = alive.has(declared.id) ? undefined : (declared.goneAt ?? now);
      this.#declare(known);
      setDeclarations(known, this.#withoutReplaced(known.declarations));
    });
  }
}

const overlap = (a: Declaration, b: Declaration): boolean =>
  a.types.some((type) => takes(b, type)) || b.types.some((type) => takes(a, type));

/** A deploy that adds or drops a type is likely to bind or unbind it too, so what was known of its lines no longer holds. */
function setDeclarations(known: KnownTypes, declarations: Declared[]): void {
  for (const [name, { state, type }] of Object.entries(known.lines)) {
    const [was, is] = [known.declarations, declarations].map((list) => list.some((taker) => takes(taker, type)));
    if (state === 'seen' ? was && !is : is && !was) delete known.lines[name];
  }
  known.declarations = declarations;
}
