import { sharedServer } from '@txwire/testing';
import { assertSound, mixedWorkload } from '../support/fleet/checks.ts';
import { Fleet } from '../support/fleet/fleet.ts';
import { BROKER_KINDS, serverKindOf } from '../support/fleet/service.ts';

const MESSAGES = 20_000;

describe('2 senders and 3 receivers on PostgreSQL, killed under load', function () {
  this.timeout(300_000);
  let fleet;
  afterEach(() => fleet?.close());

  for (const kind of BROKER_KINDS) {
    it(`move 20,000 messages through ${kind}: each once, whole and in order`, async () => {
      const [postgres, broker] = await Promise.all([sharedServer('postgres'), sharedServer(serverKindOf(kind))]);
      fleet = await Fleet.start({
        postgresUrl: postgres.url,
        brokers: { default: { kind, url: broker.url } },
        workload: mixedWorkload(kind),
        senders: 2,
        receivers: 3,
      });
      const { senders, receivers } = fleet;
      const rounds = [[senders[0], receivers[0]], [senders[1], receivers[1]], [receivers[2]], fleet.members];

      for (const [round, victims] of rounds.entries()) {
        // Each round brings new work, and the kill comes as soon as some of it has been handled.
        const before = await fleet.progress();
        fleet.allow((MESSAGES * (round + 1)) / rounds.length);
        await fleet.reach(({ handled }) => handled > before.handled + 200);
        await Promise.all(victims.map((member) => member.kill()));
        await Promise.all(victims.map((member) => member.start()));
      }
      await fleet.reach(({ committed }) => committed >= MESSAGES);
      assertSound(await fleet.finish(), MESSAGES);
    });
  }
});
