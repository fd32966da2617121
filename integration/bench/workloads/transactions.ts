import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Tx } from '@txwire/core';
import { handlers, inTransaction } from '../handlers.ts';
import type { Run } from '../run.ts';
import { openSide } from '../sides/side.ts';
import type { TxwireSide } from '../sides/txwire.ts';
import { inParallel, inWindows } from '../trial.ts';

async function openRelaying(run: Run): Promise<TxwireSide> {
  const side = await openSide<TxwireSide>(run);
  await side.relay();
  return side;
}

/** A backlog in the broker, so that opening the senders is no part of the time. */
export async function receive(run: Run): Promise<void> {
  const { buses, fill, relay, sender } = await openSide<TxwireSide>(run);
  await Promise.all(buses.subscriptions.map((one) => one.pause()));
  await fill();
  await relay();
  const unsent = 'select (select count(*) from txwire.outbox) + (select count(*) from txwire.dispatch)';
  while (await run.number(unsent)) await sleep(50);
  await inParallel(run.trial.senders ?? 1, 16, (n) => sender(n).close());
  await run.timed(async () => {
    await Promise.all(buses.subscriptions.map((one) => one.resume()));
    await run.finished();
  });
}

/** One transaction that sends 5,000 messages a second: from its commit until the handler has the first, and all. */
export async function ahead(run: Run): Promise<void> {
  const { buses, sender } = await openRelaying(run);
  let firstAt = 0;
  run.onHandler = () => {
    firstAt ||= performance.now();
  };

  function produce(tx: Pick<Tx, 'send'>): Promise<void> {
    const start = performance.now();
    return inWindows(run.trial.count, 50, async (ns) => {
      await sleep(Math.max(0, start + (ns[0] as number) / 5 - performance.now()));
      for (const n of ns) await tx.send(...buses.message(n));
    });
  }

  await run.timed(async () => {
    // A joined transaction sends nothing ahead.
    if (run.trial.via === 'join') await inTransaction(run.pool(1), (client) => sender().join(client, produce));
    else await sender().transaction(produce);
    const committedAt = performance.now();
    await run.finished();
    Object.assign(run.figures, { toHandlerMs: firstAt - committedAt, toEffectsMs: performance.now() - committedAt });
  });
}

/** Every message in one transaction. */
export async function large(run: Run): Promise<void> {
  const { buses, sender } = await openRelaying(run);
  await run.timed(async () => {
    await sender().transaction(async (tx) => {
      for (let n = 0; n < run.trial.count; n++) await tx.send(...buses.message(n));
    });
    await run.finished();
  });
}

/** 64 callers. Repeats go round 200 requests that were answered before the timing. */
export async function requests(run: Run): Promise<void> {
  const { request } = await openRelaying(run);
  const { count, via } = run.trial;
  // The first ones also open the reply queue.
  const earlier = 200;
  await inParallel(earlier, 64, request);
  run.expected = via === 'repeat' ? earlier : earlier + count;
  await run.timed(() => inParallel(count, 64, (n) => request(via === 'repeat' ? n % earlier : earlier + n)));
}

/** 64 callers, each time with a new id. */
export async function once(run: Run): Promise<void> {
  const { sender } = await openRelaying(run);
  const { one } = handlers(run);
  await run.timed(() =>
    inParallel(run.trial.count, 64, (n) => {
      const body = run.body(n);
      return sender().once(`once-${n}`, { fingerprint: body }, ({ db }) => one(db, body));
    }),
  );
}

/** The same through an Express route, with the callers in this process too. */
export async function http(run: Run): Promise<void> {
  const [{ default: express }, { expressIdempotency }] = await Promise.all([import('express'), import('@txwire/http')]);
  const { sender } = await openRelaying(run);
  const { one } = handlers(run);
  const route = expressIdempotency(sender(), { caller: () => 'bench' })(async (request, response, { db }) => {
    await one(db, request.body);
    response.json({});
  });
  const server = express().post('/', express.json(), route).listen(0, '127.0.0.1');
  await new Promise((resolve) => server.once('listening', resolve));
  run.defer(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  await run.timed(() =>
    inParallel(run.trial.count, 64, async (n) => {
      const headers = { 'content-type': 'application/json', 'idempotency-key': `key-${n}` };
      await (await fetch(url, { method: 'POST', headers, body: JSON.stringify(run.body(n)) })).json();
    }),
  );
}
