import { type Claim, type ClaimResult, TxwireError } from '@txwire/core/adapter';
import { path } from './memory-store-data.ts';
import { answersTo, type Server } from './memory-store-server.ts';

/** The server's side of one reserver. It ends with a crash, or after `idleMs` without a call. */
export class Reservations {
  readonly #server: Server;
  readonly #idleMs: number;
  #cancelIdle: (() => void) | undefined;

  constructor(server: Server, idleMs: number) {
    this.#server = server;
    this.#idleMs = idleMs;
    server.reservers.add(this);
  }

  exchange(ending: readonly string[], claim: Claim): ClaimResult {
    const { reservers, reserved, claims, runtime } = this.#server;
    if (!reservers.has(this)) throw new TxwireError('STORE_UNAVAILABLE', 'The reservations have ended.');
    this.#cancelIdle?.();
    this.#cancelIdle = runtime.after(this.#idleMs, () => this.end());
    const keyOf = (id: string): string => path(claim.scope, id);
    for (const id of ending) if (reserved.get(keyOf(id)) === this) reserved.delete(keyOf(id));
    const refused = claim.entries.map(({ id }) => id).filter((id) => reserved.has(keyOf(id)) || claims.has(keyOf(id)));
    for (const { id } of claim.entries) if (!refused.includes(id)) reserved.set(keyOf(id), this);
    const answers = answersTo(this.#server, claim);
    return { ...answers, existing: [...new Set([...refused, ...answers.existing])] };
  }

  end(): void {
    const { reservers, reserved } = this.#server;
    this.#cancelIdle?.();
    reservers.delete(this);
    for (const [key, owner] of reserved) if (owner === this) reserved.delete(key);
  }
}
