import assert from 'node:assert/strict';
import { type Link, within } from '@txwire/core/adapter';
import type { RabbitServer } from '../servers/types.ts';
import { BOUND_MS, type Check, type Inbox, message, numbered, type Rig } from './broker-rig.ts';

function bounded<T>(work: Promise<T>, what: string): Promise<T> {
  return within(BOUND_MS, work, () => assert.fail(`${what} took more than ${BOUND_MS} ms`));
}

async function reconnects(rig: Rig, link: Link, outage: () => Promise<unknown>): Promise<void> {
  await rig.until(() => rig.observed(link).connects > 0, 'onConnect');
  const before = rig.observed(link).connects;
  await outage();
  await rig.until(() => rig.observed(link).connects > before, 'onConnect after the outage');
}

function arrives(rig: Rig, inbox: Inbox, text: string) {
  return rig.until(() => inbox.deliveries[inbox.texts.indexOf(text)], `"${text}" to arrive`);
}

export const outageChecks: readonly Check[] = [
  {
    title: 'opens while the server is out of reach, and catches up when it is back',
    needs: 'server',
    async run(rig) {
      const { link, proxy } = await rig.openProxied({ cut: true });
      const inbox = rig.listen(link);
      const [ready, [result]] = await bounded(
        Promise.all([inbox.consumer.ready, link.publish(rig.destination, [message('x')]), assert.rejects(link.ping())]),
        'ready, publish or ping',
      );
      assert.equal(ready, false);
      assert.equal(result?.outcome, 'unknown');
      assert.equal(rig.observed(link).connects, 0);
      await rig.until(() => rig.observed(link).errors.length > 0, 'onError');
      proxy.restore();
      await rig.insist(link, 'back');
      await arrives(rig, inbox, 'back');
      assert.ok(rig.observed(link).connects > 0);
    },
  },
  {
    title: 'closes while out of reach, and while still connecting',
    needs: 'server',
    async run(rig) {
      const away = await rig.openProxied({ cut: true });
      rig.listen(away.link).consumer.ready.catch(() => {});
      await rig.until(() => rig.observed(away.link).errors.length > 0, 'onError');
      await bounded(away.link.close(), 'close');
      const { link, proxy } = await rig.openProxied();
      await bounded(link.close(), 'close');
      await rig.until(() => proxy.connections === 0, 'its connections to end');
    },
  },
  {
    title: 'leaves no connection open after close',
    needs: 'server',
    async run(rig) {
      const { link, proxy } = await rig.openProxied();
      await rig.send(link, ['one']);
      await (await rig.consume(link)).take(1);
      await rig.backlogBecomes(link, 0);
      await link.close();
      await rig.until(() => proxy.connections === 0, 'its connections to end');
    },
  },
  {
    title: 'never confirms what a cut connection lost',
    needs: 'server',
    async run(rig) {
      const { link, proxy } = await rig.openProxied();
      await rig.send(link, ['first']);
      const direct = rig.open();
      const inbox = await rig.consume(direct);
      const messages = numbered(20).map((text) => message(text));
      proxy.stall();
      const publishing = link.publish(rig.destination, messages);
      await rig.lull(direct);
      proxy.cut();
      proxy.restore();
      const results = await bounded(publishing, 'publish');
      assert.equal(results.length, messages.length);
      for (const [index, outgoing] of messages.entries()) {
        assert.notEqual(results[index]?.outcome, 'refused');
        if (results[index]?.outcome === 'unknown') await rig.insist(link, outgoing);
      }
      for (const text of numbered(20)) await arrives(rig, inbox, text);
    },
  },
  {
    title: 'does not call a message refused when only its confirmation was lost',
    needs: 'server',
    async run(rig) {
      const { link, proxy } = await rig.openProxied();
      await rig.send(link, ['first']);
      const direct = rig.open();
      await rig.backlogBecomes(direct, 1);
      proxy.stall('replies');
      const publishing = link.publish(rig.destination, [message('second')]);
      await rig.lull(direct);
      proxy.cut();
      const [result] = await bounded(publishing, 'publish');
      assert.equal(result?.outcome, 'unknown');
    },
  },
  {
    title: 'resumes an idle consumer after a cut',
    needs: 'server',
    async run(rig) {
      const { link, proxy } = await rig.openProxied();
      const inbox = await rig.consume(link);
      await reconnects(rig, link, async () => {
        proxy.cut();
        await rig.send(rig.open(), ['during']);
        proxy.restore();
      });
      await arrives(rig, inbox, 'during');
    },
  },
  {
    title: 'delivers a message that a cut lost on its way to the consumer',
    needs: 'server',
    async run(rig) {
      const { link, proxy } = await rig.openProxied();
      const inbox = await rig.consume(link);
      const direct = rig.open();
      await rig.lull(link);
      proxy.stall('replies');
      await rig.send(direct, ['in flight']);
      await rig.lull(direct);
      proxy.cut();
      proxy.restore();
      await arrives(rig, inbox, 'in flight');
    },
  },
  {
    title: 'redelivers to another consumer when one is cut off before it acknowledges',
    needs: 'server',
    async run(rig) {
      const { link, proxy } = await rig.openProxied();
      await rig.send(link, ['unfinished']);
      const [lost] = await (await rig.consume(link, { ack: false })).take(1);
      proxy.cut();
      lost?.ack();
      const [again] = await (await rig.consume(rig.open())).take(1);
      assert.equal(again?.message.id, lost?.message.id);
      assert.equal(again?.redelivered, true);
      assert.equal(again.brokerId, lost?.brokerId);
      await bounded(link.close(), 'close');
    },
  },
  {
    title: 'lets no acknowledgement from before a cut remove another message',
    needs: 'server',
    async run(rig) {
      const { link, proxy } = await rig.openProxied();
      await rig.send(link, ['a', 'b']);
      const inbox = await rig.consume(link, { ack: false, sole: true });
      const [a, b] = await inbox.take(2);
      a?.ack();
      await rig.lull(link);
      await reconnects(rig, link, async () => {
        proxy.cut();
        proxy.restore();
      });
      await rig.insist(link, 'c');
      await arrives(rig, inbox, 'c');
      b?.ack();
      await rig.lull(link);
      await link.close();
      await arrives(rig, await rig.consume(rig.open(), { sole: true }), 'c');
    },
  },
  {
    title: 'makes a deleted destination again, and goes on consuming',
    needs: 'deleteDestination',
    async run(rig) {
      const link = rig.open();
      const inbox = await rig.consume(link);
      await rig.send(link, ['before']);
      const before = await arrives(rig, inbox, 'before');
      await rig.backlogBecomes(link, 0);
      await rig.subject.deleteDestination?.(rig.url, rig.destination);
      await rig.insist(link, 'after');
      const after = await arrives(rig, inbox, 'after');
      if (rig.subject.brokerIds) assert.notEqual(after.brokerId, before.brokerId);
    },
  },
  {
    title: 'keeps confirmed messages through a server crash, and carries on after a wipe',
    needs: 'server',
    async run(rig) {
      const server = await rig.privateServer();
      const link = rig.open();
      await rig.send(link, numbered(10));
      if (server.kind === 'rabbitmq') await (server as RabbitServer).syncDeclarations();
      await reconnects(rig, link, () => server.restart());
      const inbox = rig.listen(link);
      for (const text of numbered(10)) await arrives(rig, inbox, text);
      const earlierIds = inbox.deliveries.map((delivery) => delivery.brokerId);

      await reconnects(rig, link, () => server.restart({ wipe: true }));
      await rig.insist(link, 'after the wipe');
      const { brokerId } = await arrives(rig, inbox, 'after the wipe');
      if (rig.subject.brokerIds) assert.ok(!earlierIds.includes(brokerId), `brokerId ${brokerId} was used again`);
    },
  },
];
