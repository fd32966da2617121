// When a suspect is guilty. A lapsed lease is all that shows a death, but a stall or an outage of the store also lets one lapse.
import { isOwnVersion, type Lapse, type Notes } from '../../storage/held-row.ts';
import { isAlive, type ReplicaHeartbeat } from '../replicas.ts';

/** Deaths after which a transaction is held as failed. The first may have been a neighbour's doing. */
const MAX_CRASHES = 3;

/** Counts the lapse of a lease as the death of the process that had it. */
export function countCrash(notes: Notes, lapse: Lapse): void {
  notes.lapses = [...lapsesOf(notes), lapse];
  notes.crashes = (notes.crashes ?? 0) + 1;
  if (notes.crashes > 1) notes.attempts = (notes.attempts ?? 0) + 1;
}

/** Takes back the deaths of processes that have outlived their attempts, which last `timeoutMs` at most. */
export function withdrawCrashes(notes: Notes, heartbeats: readonly ReplicaHeartbeat[], timeoutMs: number): void {
  for (const lapse of lapsesOf(notes)) {
    if (!heartbeats.some((beat) => isOwnVersion(beat, lapse.version) && beat.at > lapse.endedAt + timeoutMs)) continue;
    const { crashes = 0, attempts = 0 } = notes;
    notes.lapses = lapsesOf(notes).filter((other) => other !== lapse);
    notes.crashes = crashes - 1;
    if (crashes > 1) notes.attempts = Math.max(0, attempts - 1);
  }
}

export function hasCrashedTooOften({ crashes = 0, attempts = 0 }: Notes, maxAttempts: number): boolean {
  return crashes >= MAX_CRASHES || (crashes > 1 && attempts >= maxAttempts);
}

/** Whether every process whose death is counted has fallen silent. */
export function allAreDead(notes: Notes, heartbeats: readonly ReplicaHeartbeat[], now: number): boolean {
  const living = heartbeats.filter((beat) => isAlive(beat, now));
  return !lapsesOf(notes).some(({ version }) => living.some((beat) => isOwnVersion(beat, version)));
}

/** Whatever clears the count leaves these behind. */
const lapsesOf = ({ crashes, lapses }: Notes): Lapse[] => (crashes && lapses) || [];
