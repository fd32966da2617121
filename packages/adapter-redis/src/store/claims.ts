import { randomUUID } from 'node:crypto';
import { type Claim, type ClaimResult, sleep } from '@txwire/core/adapter';
import { decodeHeld, decodeRanges, encodeEntry } from './encode.ts';
import { type Runner, ScriptRefusal } from './runner.ts';

/** Redis cannot tell that a holder has died, so a claim lapses after this long unless its process renews it. */
const LEASE_MS = 4000;
const RENEWALS_PER_LEASE = 4;
/** The pauses between tries, before a claim answers `busy`. */
const BUSY_PAUSES_MS = [2, 8, 30, 60];
const MAX_STRANDED = 256;

/** The entries that one transaction holds, as the scripts take them. */
export interface Holding {
  readonly namespace: string;
  readonly token: string;
  readonly entries: readonly object[];
}

export const NO_HOLDING: Holding = { namespace: '', token: '', entries: [] };

/** Keeps one transaction's claim from lapsing. */
export interface Renewal {
  /** Notes that the transaction is in use, which restarts its `idleMs`. */
  touch(): void;
  stop(): void;
}

const NO_RENEWAL: Renewal = { touch() {}, stop() {} };

function leaseWithin(leftMs: number): number {
  return Math.max(1, Math.min(LEASE_MS, leftMs));
}

type BeginReply = [existing: string[], found: string[], taken: string[][], held: string[]] | null;

/** Takes claims and releases them. A claim that cannot be released for want of a connection is stranded until the next one. */
export class Claims {
  readonly #runner: Runner;
  readonly #stranded = new Set<Holding>();
  readonly #releasing = new Set<Promise<void>>();

  constructor(runner: Runner) {
    this.#runner = runner;
  }

  async take(claim: Claim, idleMs: number): Promise<{ holding: Holding; answers: ClaimResult } | 'busy'> {
    const { namespace, entries, probes, spans, held } = claim;
    const token = randomUUID();
    const input = {
      namespace,
      token,
      leaseMs: leaseWithin(idleMs),
      ids: entries.map(({ id }) => id),
      probes,
      spans,
      held,
    };
    const attempt = () =>
      this.#runner.ask<BeginReply>('begin', input).catch((error) => {
        this.abandon({ namespace, token, entries });
        throw error;
      });
    let reply = await attempt();
    for (const pauseMs of BUSY_PAUSES_MS) {
      if (reply) break;
      await sleep(pauseMs);
      reply = await attempt();
    }
    if (!reply) return 'busy';
    const [existing, found, taken, rows] = reply;
    const old = new Set(existing);
    const versions = rows.map(decodeHeld).map(({ transaction, version }) => ({ transaction, version }));
    return {
      holding: { namespace, token, entries: entries.filter(({ id }) => !old.has(id)).map(encodeEntry) },
      answers: { existing, found, taken: decodeRanges(spans, taken), versions },
    };
  }

  /** Renews the claim while this process runs, but never to more than `idleMs` after the transaction's last use. */
  renew(holding: Holding, idleMs: number): Renewal {
    if (holding.entries.length === 0) return NO_RENEWAL;
    let usedAt = performance.now();
    let renewing = false;
    const timer = setInterval(async () => {
      const leftMs = usedAt + idleMs - performance.now();
      if (renewing || leftMs <= 0) return;
      renewing = true;
      // The connection reports its own failures, and the commit finds out whether the claim was lost.
      await this.#runner.ask('renew', { ...holding, leaseMs: leaseWithin(leftMs) }).catch(() => {});
      renewing = false;
    }, leaseWithin(idleMs) / RENEWALS_PER_LEASE).unref();
    return {
      touch() {
        usedAt = performance.now();
      },
      stop: () => clearInterval(timer),
    };
  }

  /** Rejects if the claim was lost, or if Redis cannot be reached. */
  async release(holding: Holding): Promise<void> {
    if (holding.entries.length === 0) return;
    try {
      await this.#runner.change('rollback', { claim: holding });
    } catch (error) {
      if (!(error instanceof ScriptRefusal)) this.#strand(holding);
      throw error;
    }
  }

  /** Releases in the background. If that fails, the claim lapses by itself. */
  abandon(holding: Holding): void {
    const releasing = this.release(holding)
      .catch(() => {})
      .finally(() => this.#releasing.delete(releasing));
    this.#releasing.add(releasing);
  }

  reconnected(): void {
    for (const claim of this.#stranded) this.#runner.change('rollback', { claim }).catch(() => {});
    this.#stranded.clear();
  }

  async settled(): Promise<void> {
    await Promise.all(this.#releasing);
  }

  /** Keeps only the earliest claims. They were open when the connection was lost; later ones never reached Redis. */
  #strand(holding: Holding): void {
    if (this.#stranded.size < MAX_STRANDED) this.#stranded.add(holding);
  }
}
