import { storeConformance } from '@txwire/testing';
import { fixture } from './support.ts';

storeConformance({ describe, it, name: 'MySQL at REPEATABLE READ', largeList: 5000, create: () => fixture() });

/** The groups that run in the user's transactions, where the level matters most. `.ci/newest` runs them all. */
const GROUPS = process.env.TXWIRE_MYSQL_MATRIX ? /./ : /^(MySQL|sessions|ledger)/;

storeConformance({
  describe: (title, body) => GROUPS.test(title) && describe(title, body),
  it,
  name: "MySQL at READ COMMITTED, on the app's pool,",
  create: () => fixture('read committed'),
});
