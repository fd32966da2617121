import assert from 'node:assert/strict';
import { PermanentError } from '@txwire/core';
import { eventually, TIMING } from './service.ts';

/** Each has a topic of its own, by which it is listed below. */
interface Leftover {
  readonly title: string;
  /** On the release. `force` picks a publish's outcome in place of the broker, and `disguise` changes deliveries. */
  leave?(world): Promise<unknown>;
  /** On the release, just before it is killed. The shop has no relay by then. */
  leaveLast?(world): Promise<unknown>;
  /** On today's code. */
  finish(world): Promise<unknown>;
  /** The entries of billing's book at the end. */
  readonly book: unknown[];
}

const EXCLUSIVE = { exclusive: true };
export const TOPICS = { packs: EXCLUSIVE, lost: EXCLUSIVE, staged: EXCLUSIVE, abandoned: EXCLUSIVE };

const LARGE = Array.from({ length: 1200 }, (_, index) => `${index}`.padEnd(1000, '.'));
const THREE = [['a1', 'a2'], ['b'], ['c1', 'c2', 'c3']];
const NEXT = ['next'];

const says = (text) => (message) => message.body.includes(text);
const lose = (text) => (message) => says(text)(message) && 'confirmed';
const resend = ({ shop, topic }) => shop.bus.resend({ destination: shop.to(topic) });

async function sendThree({ shop, topic }) {
  for (const bodies of THREE) await shop.send(topic, bodies);
}

function failOnFirst(error) {
  return (bodies) => {
    if (bodies[0] === 'a1') throw error;
  };
}

/** Today's sender goes on with the key, so that its transaction has to wait for the release's. */
async function carryOn({ shop, billing, topic }) {
  await shop.send(topic, NEXT);
  await billing.subscribe(topic);
}

/** Carries on, and retries what the release held for an operator. */
function retrying(reason, role = 'billing') {
  return async (world) => {
    const [row] = await world[role].held(world.topic, reason);
    await carryOn(world);
    await world[role].bus.held.retry(row.id);
  };
}

function published({ shop, topic }) {
  return eventually(async () => {
    const { outbox, paths } = await shop.stats(topic);
    return outbox === 0 && paths.default.backlog === 0;
  }, `${topic} to be published`);
}

/** Makes the subscription known, so that it is owed everything. */
async function subscribeAndLeave({ billing, topic }) {
  await (await billing.subscribe(topic)).close();
}

async function leaveSegments(world) {
  const { shop, topic, force } = world;
  await subscribeAndLeave(world);
  force(() => 'unknown');
  await sendThree(world);
  await shop.send(topic, LARGE);
  await eventually(async () => (await shop.stats(topic)).outbox === 0, `${topic} to be numbered`);
}

async function leaveFailed(world) {
  const { billing, topic } = world;
  await billing.subscribe(topic, { before: failOnFirst(new PermanentError('Not today')) });
  await sendThree(world);
  await billing.held(topic, 'failed');
  return billing.held(topic, 'waiting', 2);
}

/** Keeps a transaction open until its parts have gone ahead, and lets nothing more reach the broker. */
async function sendAhead({ open, billing, topic, force }, end) {
  await billing.subscribe(topic);
  // On SQLite an open transaction would stop the shop's other work.
  const sender = await open(topic);
  await sender.bus.transaction(async (tx) => {
    for (const body of ['a1', 'a2']) await tx.send(sender.to(topic), body, { key: 'account' });
    await eventually(async () => (await billing.stats(topic))?.staged.messages === 2, `${topic} to be staged`);
    force(() => 'unknown');
    end();
  });
}

export const leftovers: Record<string, Leftover> = {
  outbox: {
    title: 'outbox rows, after a transaction of their key that was handled',
    async leave({ shop, billing, topic }) {
      await billing.subscribe(topic);
      await shop.send(topic, ['first']);
      await billing.hasEntries(topic, 1);
    },
    async leaveLast(world) {
      await sendThree(world);
      await world.shop.send(world.topic, LARGE);
    },
    finish: carryOn,
    book: [['first'], ...THREE, LARGE, NEXT],
  },

  delayed: {
    title: 'delayed messages, each in its time',
    leave: subscribeAndLeave,
    async leaveLast({ shop, topic }) {
      await shop.send(topic, ['tomorrow'], { delayMs: 86_400_000 });
      await shop.send(topic, ['second'], { delayMs: 4000 });
      await shop.send(topic, ['first'], { delayMs: 1000 });
    },
    async finish({ shop, billing, topic }) {
      await billing.subscribe(topic);
      await billing.hasEntries(topic, 2);
      assert.equal((await shop.stats(topic)).delayed, 1);
    },
    book: [['first'], ['second']],
  },

  segments: {
    title: 'segments that no broker has confirmed',
    leave: leaveSegments,
    finish: carryOn,
    book: [...THREE, LARGE, NEXT],
  },

  packs: {
    title: 'the same on an exclusive destination',
    leave: leaveSegments,
    finish: carryOn,
    book: [...THREE, LARGE, NEXT],
  },

  lost: {
    title: 'what the broker lost of an exclusive destination',
    async leave(world) {
      await subscribeAndLeave(world);
      world.force(() => 'confirmed');
      await sendThree(world);
      await published(world);
    },
    finish: carryOn,
    book: [...THREE, NEXT],
  },

  queued: {
    title: 'messages in the broker',
    async leave(world) {
      await subscribeAndLeave(world);
      await sendThree(world);
      await published(world);
    },
    finish: carryOn,
    book: [...THREE, NEXT],
  },

  delivered: {
    title: 'messages that were delivered and not acknowledged',
    async leave(world) {
      let deliveries = 0;
      world.disguise(({ message, redelivered, brokerId }) => {
        deliveries++;
        return { message, redelivered, brokerId, ack() {} };
      });
      await world.billing.subscribe(world.topic);
      await sendThree(world);
      await world.billing.hasEntries(world.topic, 3);
      assert.ok(deliveries >= 6);
    },
    finish: carryOn,
    book: [...THREE, NEXT],
  },

  ledger: {
    title: 'the ledger, which refuses a copy and a second use of an id',
    async leave(world) {
      await world.billing.subscribe(world.topic);
      await sendThree(world);
      await world.shop.send(world.topic, ['own'], { id: 'own' });
      await world.billing.hasEntries(world.topic, 4);
    },
    async finish(world) {
      const { shop, billing, topic } = world;
      await resend(world);
      await shop.send(topic, ['own again'], { id: 'own' });
      await carryOn(world);
      await published(world);
      await eventually(async () => (await billing.stats(topic)).paths.default.queued === 0, 'the copies to be read');
    },
    book: [...THREE, ['own'], NEXT],
  },

  incomplete: {
    title: 'an incomplete transaction, and those that wait for it',
    async leave(world) {
      world.force(lose('a2'));
      await world.billing.subscribe(world.topic);
      await sendThree(world);
      await world.billing.held(world.topic, 'incomplete');
      await world.billing.held(world.topic, 'waiting', 2);
    },
    async finish(world) {
      await world.billing.held(world.topic, 'incomplete');
      await carryOn(world);
      await resend(world);
    },
    book: [...THREE, NEXT],
  },

  torn: {
    title: 'a torn transaction, of which an operator takes what there is',
    async leave(world) {
      const impatient = await world.open('billing', { timing: { ...TIMING, tornMs: 300 } });
      world.force(lose('a1'));
      await impatient.subscribe(world.topic);
      await sendThree(world);
      await impatient.held(world.topic, 'torn');
      await impatient.held(world.topic, 'waiting', 2);
    },
    async finish(world) {
      const [row] = await world.billing.held(world.topic, 'torn');
      await carryOn(world);
      await world.billing.bus.held.retry(row.id, { partial: true });
    },
    book: [['a2'], ...THREE.slice(1), NEXT],
  },

  retrying: {
    title: 'a transaction that awaits a retry',
    async leave(world) {
      const options = { before: failOnFirst(new Error('Not yet')), maxAttempts: 1000, backoffMs: () => 1000 };
      await world.billing.subscribe(world.topic, options);
      await sendThree(world);
      await world.billing.held(world.topic, 'retrying');
      await world.billing.held(world.topic, 'waiting', 2);
    },
    finish: carryOn,
    book: [...THREE, NEXT],
  },

  failed: {
    title: 'a failed transaction, with its error and its messages',
    leave: leaveFailed,
    async finish(world) {
      const [{ id, error, key }] = await world.billing.held(world.topic, 'failed');
      const { parts } = await world.billing.bus.held.get(id);
      assert.match(error, /Not today/);
      assert.deepEqual([key, parts.map(({ body }) => body)], ['account', THREE[0]]);
      await retrying('failed')(world);
    },
    book: [...THREE, NEXT],
  },

  discarded: {
    title: 'a discarded transaction that keeps its place',
    async leave(world) {
      const { billing, topic } = world;
      const waiting = await leaveFailed(world);
      await billing.bus.held.discard(waiting.find(({ messages }) => messages === 1).id);
      await eventually(async () => (await billing.stats(topic)).discarding === 1, 'the discard');
    },
    finish: retrying('failed'),
    book: [THREE[0], THREE[2], NEXT],
  },

  unreadable: {
    title: 'a transaction that its schema refused',
    async leave(world) {
      const validate = (value) => (value === 'a2' ? { issues: [{ message: 'Not this one' }] } : { value });
      const schema = { '~standard': { version: 1, vendor: 'test', validate } };
      const strict = await world.open('billing', { topics: { [world.topic]: { schema } } });
      await strict.subscribe(world.topic);
      await sendThree(world);
      await strict.held(world.topic, 'unreadable');
      await strict.held(world.topic, 'waiting', 2);
    },
    finish: retrying('unreadable'),
    book: [...THREE, NEXT],
  },

  expired: {
    title: 'an expired transaction',
    async leave(world) {
      await subscribeAndLeave(world);
      await world.shop.send(world.topic, THREE[0], { ttlMs: 1 });
      await published(world);
      await world.billing.subscribe(world.topic);
      await world.billing.held(world.topic, 'expired');
    },
    async finish(world) {
      const [row] = await world.billing.held(world.topic, 'expired');
      await carryOn(world);
      await world.billing.hasEntries(world.topic, 1);
      await world.billing.bus.held.retry(row.id);
    },
    book: [NEXT, THREE[0]],
  },

  twin: {
    title: 'a message that may be a duplicate',
    async leave({ shop, billing, topic, disguise }) {
      let deliveries = 0;
      disguise((delivery) => ({
        message: { body: Buffer.from('"twin"'), headers: {} },
        redelivered: deliveries++ > 0,
        ack: () => delivery.ack(),
      }));
      await billing.subscribe(topic);
      await shop.send(topic, ['twin'], { key: undefined });
      await billing.hasEntries(topic, 1);
      await shop.send(topic, ['twin'], { key: undefined });
      await billing.held(topic, 'maybe-duplicate');
    },
    async finish({ billing, topic }) {
      const [row] = await billing.held(topic, 'maybe-duplicate');
      await billing.subscribe(topic);
      await billing.bus.held.retry(row.id);
    },
    book: [['twin'], ['twin']],
  },

  unsendable: {
    title: 'a message that the broker refused',
    async leave(world) {
      world.force((message) => says('a2')(message) && 'refused');
      await world.billing.subscribe(world.topic);
      await sendThree(world);
      await world.shop.held(world.topic, 'unsendable');
      await published(world);
    },
    finish: retrying('unsendable', 'shop'),
    book: [...THREE, NEXT],
  },

  voided: {
    title: 'a refused message that an operator then discards',
    async leave(world) {
      world.force((message) => message.body.toString() === 'b' && 'refused');
      await world.billing.subscribe(world.topic);
      await sendThree(world);
      await world.shop.held(world.topic, 'unsendable');
      await world.billing.held(world.topic, 'waiting');
    },
    async finish(world) {
      const [row] = await world.shop.held(world.topic, 'unsendable');
      await world.shop.bus.held.discard(row.id);
      await carryOn(world);
    },
    book: [THREE[0], THREE[2], NEXT],
  },

  staged: {
    title: 'parts that went ahead of a commit',
    leave: (world) => sendAhead(world, () => {}),
    async finish({ open, billing, topic }) {
      assert.equal((await billing.stats(topic)).staged.messages, 2);
      await carryOn({ shop: await open(topic), billing, topic });
    },
    book: [THREE[0], NEXT],
  },

  abandoned: {
    title: 'parts that went ahead of a rollback, which are never handled',
    leave: (world) =>
      assert.rejects(
        sendAhead(world, () => assert.fail('Rolled back')),
        /Rolled back/,
      ),
    finish: async ({ open, billing, topic }) => carryOn({ shop: await open(topic), billing, topic }),
    book: [NEXT],
  },

  requests: {
    title: 'responses in both stages, and a request that has none yet',
    async leave({ shop, billing, topic }) {
      const server = await billing.serve(topic, 'the release');
      await shop.request(topic, 'answered');
      await server.close();
      await assert.rejects(shop.request(topic, 'open', { timeoutMs: 0 }), { code: 'NOT_READY' });
    },
    async finish({ open, shop, billing, topic }) {
      const answered = { body: 'answered', by: 'the release' };
      assert.deepEqual(await shop.request(topic, 'answered'), answered);
      await assert.rejects(shop.request(topic, 'another', { id: 'answered' }), { code: 'ID_REUSED' });
      await billing.serve(topic, 'today');
      assert.deepEqual(await shop.request(topic, 'open'), { body: 'open', by: 'today' });
      assert.deepEqual(await (await open('till')).request(topic, 'answered'), answered);
    },
    book: [['answered'], ['open']],
  },

  once: {
    title: 'the responses and errors of once',
    async leave({ billing, topic }) {
      await billing.bus.once('paid', { fingerprint: { cents: 900 } }, async (tx) => {
        await billing.write(tx, topic, ['paid']);
        return { receipt: 17 };
      });
      const decline = () => Promise.reject(new PermanentError('Declined'));
      await assert.rejects(billing.bus.once('declined', { fingerprint: 1 }, decline), /Declined/);
    },
    async finish({ billing, topic }) {
      const again = (id, fingerprint) => billing.bus.once(id, { fingerprint }, (tx) => billing.write(tx, topic, [id]));
      assert.deepEqual(await again('paid', { cents: 900 }), { receipt: 17 });
      await assert.rejects(again('paid', { cents: 901 }), { code: 'ID_REUSED' });
      await assert.rejects(again('declined', 1), (error) => error instanceof PermanentError);
    },
    book: [['paid']],
  },

  triggers: {
    title: 'a trigger, which does not fire again for what it has seen',
    async leave({ shop, billing, topic }) {
      const rules = [
        { when: 'body.matches("^b")', consume: true },
        { run: { module: 'note' }, consume: true },
      ];
      await billing.bus.triggers.put({ name: 'notes', destination: billing.to(topic), rules });
      const service = await startTriggers(billing, topic);
      await shop.send(topic, ['first']);
      await billing.hasEntries(topic, 1);
      await service.close();
      await sendThree({ shop, topic });
      await published({ shop, topic });
    },
    async finish(world) {
      await resend(world);
      await world.shop.send(world.topic, NEXT);
      await startTriggers(world.billing, world.topic);
    },
    book: ['first', 'a1', 'a2', 'c1', 'c2', 'c3', 'next'],
  },
};

function startTriggers(billing, topic) {
  return billing.bus.triggers.start({ modules: { note: ({ body }, tx) => billing.write(tx, topic, body) } });
}
