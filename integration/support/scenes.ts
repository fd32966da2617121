import assert from 'node:assert/strict';
import { Semaphore } from '@txwire/core/adapter';
import { sharedServer } from '@txwire/testing';
import { FULL, sampler } from './matrix.ts';
import { Scene } from './scene.ts';
import { type BrokerKind, type StoreKind, serverOf } from './wiring.ts';

/** A broker with PostgreSQL, or with the named store. */
export type Setup = BrokerKind | `${BrokerKind}+${StoreKind}`;
/** A list within the list stands for any one of its setups, where the test does not turn on which it is. */
type Setups = readonly (Setup | readonly Setup[])[];
type Play = (scene: Scene) => Promise<void>;

/** More would keep a busy machine polling, and leave it no time for the work. */
const AT_ONCE = 3;
/** Plays every setup whose test's title matches. Mocha's --grep cannot stop tests that start ahead of their turn. */
const CHOSEN = process.env.TXWIRE_SCENES ? new RegExp(process.env.TXWIRE_SCENES) : FULL ? /./ : undefined;

/** A suite whose tests run side by side, since they mostly wait. Each test is played on a sample of its setups. */
export function scenes(
  suite: string,
  define: (test: (title: string, setups: Setups, play: Play) => void) => void,
): void {
  describe(suite, function () {
    this.timeout(180_000);
    const places = new Semaphore(AT_ONCE);
    const starters: (() => Promise<void>)[] = [];
    before(() => {
      for (const start of starters) start().catch(() => {});
    });
    after(() => Promise.allSettled(starters.map((start) => start())));

    // The choices take turns, so that a suite as a whole meets them all.
    let turn = 0;
    const sample = sampler();
    const pick = (entry: Setups[number]) => (typeof entry === 'string' ? entry : entry[turn++ % entry.length]);

    define((title, setups, play) => {
      for (const setup of CHOSEN ? setups.flat() : sample(setups).map(pick)) {
        const fullTitle = `${title} [${setup}]`;
        if (CHOSEN && !CHOSEN.test(fullTitle)) continue;
        let outcome: Promise<void> | undefined;
        const start = () => {
          outcome ??= places.acquire().then((leave) => perform(setup, play).finally(leave));
          return outcome;
        };
        starters.push(start);
        it(fullTitle, start);
      }
    });
  });
}

/** Plays one test on one setup. */
export async function perform(setup: Setup, play: Play): Promise<void> {
  const [kind, store = 'postgres'] = setup.split('+') as [BrokerKind, StoreKind?];
  const scene = new Scene(kind, store);
  try {
    await scene.use((await sharedServer(serverOf(kind))).url);
    await play(scene);
    const bugs = scene.events.error.filter((error) => error.code === 'INTERNAL' || error instanceof TypeError);
    assert.deepEqual(bugs, []);
  } catch (error) {
    throw new Error(`${error.message}\n${summary(scene)}`, { cause: error });
  } finally {
    await scene.close();
  }
}

function summary({ events }: Scene): string {
  const reports = [
    ...events.error.map(({ code, message }) => `error ${code}: ${message}`),
    ...events.held.map(({ reason, error }) => `held ${reason}: ${error}`),
    ...events.gap.map(({ missing }) => `gap: ${JSON.stringify(missing)}`),
  ];
  return [...new Set(reports)].slice(0, 10).join('\n');
}
