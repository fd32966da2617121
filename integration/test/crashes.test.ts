import { sharedServer } from '@txwire/testing';
import { assertSound, mixedWorkload } from '../support/fleet/checks.ts';
import { Fleet } from '../support/fleet/fleet.ts';
import { BROKER_KINDS, serverKindOf } from '../support/fleet/service.ts';
import { FULL, sampler } from '../support/matrix.ts';

const sample = sampler();
const DATABASES = [
  { database: 'postgres', title: 'PostgreSQL', messages: FULL ? 8000 : 3000, brokers: sample(BROKER_KINDS) },
  { database: 'mysql', title: 'MySQL', messages: 3000, brokers: sample(BROKER_KINDS) },
] as const;

for (const { database, title, messages, brokers } of DATABASES)
  describe(`2 senders and 3 receivers on ${title}, killed under load`, function () {
    this.timeout(300_000);
    let fleet;
    afterEach(() => fleet?.close());

    for (const kind of brokers) {
      it(`move ${messages.toLocaleString('en')} messages through ${kind}: each once, whole and in order`, async () => {
        const [server, broker] = await Promise.all([sharedServer(database), sharedServer(serverKindOf(kind))]);
        fleet = await Fleet.start({
          serverUrl: server.url,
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
          fleet.allow((messages * (round + 1)) / rounds.length);
          await fleet.reach(({ handled }) => handled > before.handled + 200);
          await Promise.all(victims.map((member) => member.kill()));
          await Promise.all(victims.map((member) => member.start()));
        }
        await fleet.reach(({ committed }) => committed >= messages);
        assertSound(await fleet.finish(), messages);
      });
    }
  });
