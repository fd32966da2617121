// PostgreSQL with a synchronous standby, and the failover to it.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Server, startServer, until } from '@txwire/testing';
import pg from 'pg';
import type { Site } from './site.ts';

const CONFIG = `
  synchronous_standby_names = 'walreceiver'
  wal_keep_size = '1GB'
  wal_retrieve_retry_interval = '100ms'`;

/** For this long the primary goes on alone, and so shows commits that the standby will never have. */
const ALONE_MS = 300;

export async function startPair(): Promise<{ servers: Server[]; standby: Server }> {
  const primary = await startServer('postgres', { backend: 'process', config: CONFIG });
  return { servers: [primary], standby: await startStandby(primary) };
}

/** Kills the primary for good, and leads clients to the standby. No commit returns until `replaceStandby`. */
export async function failOver(site: Site): Promise<void> {
  const [[primary], standby] = [site.servers, site.standby as Server];
  await query(standby, "alter system set primary_conninfo = ''");
  await query(standby, 'select pg_reload_conf()');
  await sleep(ALONE_MS);
  await primary.stop();
  const [{ promoted }] = await query(standby, 'select pg_promote() as promoted');
  if (!promoted) throw new Error(`The standby was not promoted. It printed:\n${await standby.logs()}`);
  site.servers = [standby];
  site.standby = undefined;
  for (const proxy of site.proxies()) proxy.redirect(standby.url);
}

export async function replaceStandby(site: Site): Promise<void> {
  site.standby = await startStandby(site.servers[0]);
}

async function startStandby(primary: Server): Promise<Server> {
  const copy = [
    '--dbname',
    primary.url,
    '--pgdata',
    '{dir}/data',
    '--write-recovery-conf',
    '--checkpoint=fast',
    '--no-sync',
    '--no-manifest',
  ];
  const standby = await startServer('postgres', {
    backend: 'process',
    config: CONFIG,
    setup: ['pg_basebackup', ...copy],
  });
  const isSynchronous = async () =>
    (await query(primary, "select from pg_stat_replication where sync_state = 'sync'")).length;
  await until(isSynchronous, { timeoutMs: 60_000, intervalMs: 100, what: 'the standby to be synchronous' });
  return standby;
}

async function query({ url }: Server, sql: string) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(sql).finally(() => client.end())).rows;
}
