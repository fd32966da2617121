// When a suspect is guilty. A lapsed lease is all that shows a death, but a stall or an outage of the store also lets one lapse.
import { isOwnVersion, type Notes } from '../../storage/held-row.ts';

/** Deaths after which a transaction is held as failed. The first may have been a neighbour's doing. */
const MAX_CRASHES = 3;

/** When a replica last had a heartbeat. */
export interface Heard {
  readonly replica: string;
  readonly at: number;
}

/** Counts the lapse of a lease as the death of the process that had it. */
export function countCrash(notes: Notes, version: string, endedAt: number): void {
  notes.lapses = [...lapsesOf(notes), { version, endedAt }];
  notes.crashes = (notes.crashes ?? 0) + 1;
  if (notes.crashes > 1) notes.attempts = (notes.attempts ?? 0) + 1;
}

/** Takes back the deaths of processes that have had a heartbeat since their leases ended. */
export function withdrawCrashes(notes: Notes, lastHeard: readonly Heard[]): void {
  for (const lapse of lapsesOf(notes)) {
    if (!lastHeard.some((heard) => isOwnVersion(heard, lapse.version) && heard.at > lapse.endedAt)) continue;
    const { crashes = 0, attempts = 0 } = notes;
    notes.lapses = lapsesOf(notes).filter((other) => other !== lapse);
    notes.crashes = crashes - 1 || undefined;
    if (crashes > 1) notes.attempts = Math.max(0, attempts - 1);
  }
}

export function hasCrashedTooOften({ crashes = 0, attempts = 0 }: Notes, maxAttempts: number): boolean {
  return crashes >= MAX_CRASHES || (crashes > 1 && attempts >= maxAttempts);
}

/** Whatever clears the count leaves these behind. */
const lapsesOf = ({ crashes, lapses }: Notes): NonNullable<Notes['lapses']> => (crashes && lapses) || [];
