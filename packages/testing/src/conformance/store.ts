import { heldCases } from './store-held.ts';
import { type Case, openBench, type StoreSuite } from './store-kit.ts';
import { ledgerCases } from './store-ledger.ts';
import { pollCases } from './store-poll.ts';
import { rowCases } from './store-rows.ts';
import { sessionCases } from './store-sessions.ts';
import { writeCases } from './store-writes.ts';

export type { StoreFeature, StoreFixture, StoreSuite } from './store-kit.ts';

const GROUPS: Record<string, readonly Case[]> = {
  'outbox and records': rowCases,
  'ledger and ranges': ledgerCases,
  'held rows': heldCases,
  polls: pollCases,
  writes: writeCases,
  sessions: sessionCases,
};

/** Declares tests for the promises of the store port. Each test gets an empty store of its own. */
export function storeConformance<Db>(suite: StoreSuite<Db>): void {
  const { describe, it, name, cannot = {} } = suite;
  describe(`${name} keeps the store port's promises`, () => {
    for (const [group, cases] of Object.entries(GROUPS)) {
      describe(group, () => {
        for (const { title, needs, run } of cases) {
          const excuse = needs && cannot[needs];
          if (excuse) it.skip(`${title} (${excuse})`, async () => {});
          else it(title, () => openBench(suite as StoreSuite<unknown>, run));
        }
      });
    }
  });
}
