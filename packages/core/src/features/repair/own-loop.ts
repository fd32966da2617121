import type { Path } from '../../environment/destinations.ts';
import type { Link } from '../../ports/broker.ts';
import type { SubscriptionContext } from '../../receive/context.ts';
import { fewestConsumers } from '../../receive/inquiry.ts';
import type { Sent } from '../../receive/types/lines.ts';
import { Job } from '../../support/job.ts';

type Needs = Pick<SubscriptionContext, 'poller' | 'report' | 'runtime' | 'subscription'>;

/** A queue that does not exist looks empty too, and the loop may well read one by another name. */
async function isReadAndEmpty(link: Link, destination: string, group: string | undefined): Promise<boolean> {
  if ((await link.backlog(destination, group)) > 0) return false;
  if ((await fewestConsumers(link, destination, group)) > 0) return true;
  return (await link.hasStrangers?.(destination, group, Number.MAX_SAFE_INTEGER)) ?? false;
}

/**
 * For a subscription that the app's own loop feeds. That loop may be behind or paused, which no inquiry can see. So what a
 * sender has signalled is kept back until its path's queue has a reader and is empty.
 */
export class OwnLoop {
  readonly #context: Needs;
  readonly #onPassed: (sent: Sent, path: Path) => void;
  /** By path and stream. */
  readonly #kept = new Map<Path, Map<string, Sent>>();
  readonly #job: Job;
  readonly #off: () => void;

  constructor(context: Needs, isBusy: () => boolean, onPassed: (sent: Sent, path: Path) => void) {
    this.#context = context;
    this.#onPassed = onPassed;
    this.#job = new Job(context, () => this.#run());
    this.#off = context.poller.on({ when: 'tick', call: () => this.#kept.size > 0 && !isBusy() && this.#job.wake() });
  }

  keep(sent: Sent, path: Path): void {
    this.#kept.set(path, (this.#kept.get(path) ?? new Map<string, Sent>()).set(sent.stream, sent));
  }

  stop(): Promise<void> {
    this.#off();
    return this.#job.stop();
  }

  async #run(): Promise<void> {
    const { destination, group } = this.#context.subscription;
    for (const [path, streams] of this.#kept) {
      const earlier = [...streams.values()];
      if (!(await isReadAndEmpty(path.link, destination.name, group).catch(() => false))) continue;
      for (const sent of earlier) {
        this.#onPassed(sent, path);
        if (streams.get(sent.stream) === sent) streams.delete(sent.stream);
      }
      if (streams.size === 0) this.#kept.delete(path);
    }
  }
}
