import { randomUUID } from 'node:crypto';
import type { Pool, PoolClient } from 'pg';
import * as library from 'pg-transactional-outbox';
import { openClient } from '../clients/client.ts';
import { handlers, inTransaction } from '../handlers.ts';
import type { Run } from '../run.ts';
import { type Body, inParallel } from '../trial.ts';
import type { Side } from './side.ts';

const PARALLEL = 16;
const logger = library.getDisabledLogger();

/** Logical replication, its faster mode, in parallel, and without the protections that cost a transaction more. */
async function box(run: Run, outboxOrInbox: library.OutboxOrInbox) {
  const name = `${run.job.name}_${outboxOrInbox}`;
  const setup = {
    outboxOrInbox,
    database: run.job.name,
    schema: 'public',
    table: outboxOrInbox,
    listenerRole: 'postgres',
    publication: name,
    replicationSlot: name,
  };
  await run.admin.query(library.DatabaseSetup.dropAndCreateTable(setup));
  await run.admin.query(library.DatabaseSetup.setupReplicationCore(setup));
  await run.admin.query(`select pg_create_logical_replication_slot($1, 'pgoutput')`, [name]);
  const connection = { connectionString: run.job.urls.postgres, max: PARALLEL };
  const config: library.ReplicationListenerConfig = {
    outboxOrInbox,
    dbListenerConfig: connection,
    dbHandlerConfig: connection,
    settings: {
      dbSchema: 'public',
      dbTable: outboxOrInbox,
      dbPublication: name,
      dbReplicationSlot: name,
      enableMaxAttemptsProtection: false,
      enablePoisonousMessageProtection: false,
    },
  };
  const store = library.initializeMessageStorage(config, logger);
  const pool = run.pool(PARALLEL);
  const kind = { aggregateType: 'order', messageType: 'placed' };
  return {
    store: (id: string, payload: Body) =>
      inTransaction(pool, (db) => store({ ...kind, id, aggregateId: id, payload, concurrency: 'parallel' }, db)),
    listen(handle: (message: library.StoredTransactionalMessage, db: Pool | PoolClient) => Promise<void>): void {
      // Replication can show a row before its commit is visible, and the library then skips it for good.
      const warn = (message: library.StoredTransactionalMessage, text?: string) =>
        text?.endsWith('MESSAGE_NOT_FOUND') && handle(message, pool);
      const rescuing = { ...logger, warn } as typeof logger;
      const concurrencyStrategy = library.createReplicationSemaphoreConcurrencyController(PARALLEL);
      const [stop] = library.initializeReplicationMessageListener(
        config,
        { handle } as library.GeneralMessageHandler,
        rescuing,
        { concurrencyStrategy },
      );
      run.defer(stop);
    },
  };
}

export async function open(run: Run): Promise<Side> {
  const [outbox, inbox] = [await box(run, 'outbox'), await box(run, 'inbox')];
  const { one } = handlers(run);
  inbox.listen(({ payload }, db) => one(db, payload as Body));
  await (await openClient(run)).consume(({ id, json }) => inbox.store(id, JSON.parse(json)));
  const publisher = await openClient(run);
  return {
    fill: () => inParallel(run.trial.count, PARALLEL, (n) => outbox.store(randomUUID(), run.body(n))),
    relay: async () => outbox.listen(({ id, payload }) => publisher.publish([{ id, json: JSON.stringify(payload) }])),
  };
}
