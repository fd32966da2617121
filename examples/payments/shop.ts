import { randomUUID } from 'node:crypto';
import type { Bus } from '@txwire/core';
import { expressIdempotency } from '@txwire/http';
import express from 'express';

/** A real shop takes the user from its authentication, never from a header that the client may choose. */
const userOf = (request: express.Request): string => request.get('x-user') ?? '';

export async function openShop(bus: Bus): Promise<express.Express> {
  await bus.transaction(({ db }) =>
    db.exec('create table if not exists payments (id text primary key, user text, cents integer, state text)'),
  );
  await bus.subscribe('outcomes', ({ body }, { db }) => {
    db.prepare('update payments set state = ? where id = ?').run(body.state, body.id);
  });

  const idempotent = expressIdempotency(bus, { caller: userOf });
  const app = express().use(express.json());
  app.use((request, response, next) => (userOf(request) ? next() : response.sendStatus(401)));

  app.post(
    '/payments',
    idempotent((request, response: express.Response, tx) => {
      const cents = request.body?.cents;
      if (!Number.isSafeInteger(cents) || cents < 1) return response.status(400).json({ error: 'cents is not valid' });
      // The row, the message and the stored response are one commit.
      const id = randomUUID();
      tx.db.prepare("insert into payments values (?, ?, ?, 'pending')").run(id, userOf(request), cents);
      tx.send('charges', { cents }, { id });
      return response.status(202).location(`/payments/${id}`).json({ id });
    }),
  );

  app.get('/payments/:id', async (request, response) => {
    const payment = await bus.transaction(({ db }) =>
      db.prepare('select cents, state from payments where id = ? and user = ?').get(request.params.id, userOf(request)),
    );
    if (payment) response.json(payment);
    else response.sendStatus(404);
  });
  return app;
}
