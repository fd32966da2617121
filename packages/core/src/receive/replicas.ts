import { hostname } from 'node:os';
import type { Context } from '../environment/context.ts';
import { namespaces } from '../model/names.ts';
import { Records } from '../storage/records.ts';
import { Job } from '../support/job.ts';
import { Semaphore } from '../support/semaphore.ts';

type Needs = Pick<Context, 'name' | 'poller' | 'replica' | 'report' | 'runtime' | 'store' | 'timing'>;

/** One subscription, as the replica that runs it describes it to the others. */
export interface Presence {
  readonly namespace: string;
  /** Which types it takes. See `Declaration`. */
  readonly declaration?: string | undefined;
  /** The broker may be giving it deliveries. */
  readonly consuming: boolean;
  /** It has deliveries that it has had no room to read. */
  readonly behind?: boolean | undefined;
}

/** What a running bus last said of itself. */
export interface Heartbeat {
  readonly name: string;
  readonly host: string;
  readonly pid: number;
  readonly at: number;
  /** How long until the next one. */
  readonly everyMs: number;
  readonly subscriptions: readonly Presence[];
}

export interface ReplicaHeartbeat extends Heartbeat {
  readonly replica: string;
}

const POLLS_PER_HEARTBEAT = 5;
/** A dead replica's last heartbeat stays for longer than any broker leaves deliveries with it. */
const KEEP_MS = 600_000;
const MISSED_HEARTBEATS = 3;

/** A replica that has no heartbeat for this many polls is taken to be dead. */
export const SILENT_POLLS = MISSED_HEARTBEATS * POLLS_PER_HEARTBEAT;

export const isAlive = ({ at, everyMs }: Heartbeat, now: number): boolean =>
  Math.abs(now - at) < MISSED_HEARTBEATS * everyMs;

/** Tells the other replicas that this one is alive and what it subscribes to, and reads the same of them. */
export class Replicas {
  readonly #context: Needs;
  readonly #records: Records<Heartbeat>;
  readonly #subscriptions = new Set<() => Presence>();
  readonly #writing = new Semaphore(1);
  readonly #job: Job;
  #written = false;
  /** How many check-ins have been asked for, and how many of those a written heartbeat covers. */
  #asked = 0;
  #covered = 0;

  constructor(context: Needs) {
    this.#context = context;
    this.#records = new Records(context.runtime, 'state', namespaces.replicas);
    this.#job = new Job(context, () => this.checkIn());
    let ticks = 0;
    context.poller.on({ when: 'tick', call: () => ++ticks % POLLS_PER_HEARTBEAT === 0 && this.#job.wake() });
  }

  /** Returns the function that takes the subscription off the heartbeat. */
  add(describe: () => Presence): () => void {
    this.#subscriptions.add(describe);
    return () => this.#subscriptions.delete(describe);
  }

  /** Writes a heartbeat now. Calls that wait together share one. A bus with no subscription has none. */
  async checkIn(): Promise<void> {
    const { store, runtime, timing, name, replica } = this.#context;
    const turn = ++this.#asked;
    const release = await this.#writing.acquire();
    try {
      if (turn <= this.#covered) return;
      const covering = this.#asked;
      const subscriptions = Array.from(this.#subscriptions, (describe) => describe());
      if (subscriptions.length === 0 && !this.#written) return;
      const [at, everyMs] = [runtime.now(), POLLS_PER_HEARTBEAT * timing.pollMs];
      const heartbeat = { name, host: hostname(), pid: process.pid, at, everyMs, subscriptions };
      const write = this.#records.put(replica, heartbeat, { dueAt: at + KEEP_MS });
      this.#written = true;
      await store.write({ records: [subscriptions.length > 0 ? write : this.#records.delete(replica)] });
      this.#written = subscriptions.length > 0;
      this.#covered = covering;
    } finally {
      release();
    }
  }

  /** The last heartbeat of each other replica on the store, dead or alive, and this one's as it would be now. */
  async all(): Promise<ReplicaHeartbeat[]> {
    const { store, runtime, replica } = this.#context;
    return (await this.#records.all(store)).map(({ key, value }) =>
      key === replica
        ? {
            ...value,
            replica,
            at: runtime.now(),
            subscriptions: Array.from(this.#subscriptions, (describe) => describe()),
          }
        : { ...value, replica: key },
    );
  }

  /** If this cannot be written, the others take the replica for one that has died. */
  async stop(): Promise<void> {
    await this.#job.stop();
    await this.checkIn().catch(() => undefined);
  }
}
