import { sharedServer, storeConformance } from '@txwire/testing';
import { fixture, startPgBouncer } from './support.ts';

storeConformance({
  describe,
  it,
  name: 'PostgreSQL',
  create: async () => fixture((await sharedServer('postgres')).url),
});

describe('behind PgBouncer in transaction mode', () => {
  let bouncer: Awaited<ReturnType<typeof startPgBouncer>>;
  before(async () => {
    bouncer = await startPgBouncer((await sharedServer('postgres')).url);
  });
  after(() => bouncer?.stop());

  storeConformance({ describe, it, name: 'PostgreSQL', largeList: 11_000, create: () => fixture(bouncer.url) });
});
