import type { Finding } from '@txwire/core/adapter';
import { isCluster, isReply, type RedisClient } from './connection.ts';

/** It suspends `appendfsync always` while a snapshot is saved or the log is rewritten. */
const SKIPS_FSYNC = 'no-appendfsync-on-rewrite';

/** The settings that can lose acknowledged writes, on the server or on any primary of a cluster. */
export async function diagnoseRedis(client: RedisClient): Promise<Finding[]> {
  const servers = isCluster(client) ? client.nodes('master') : [client];
  const findings = (await Promise.all(servers.map(diagnoseServer))).flat();
  return [...new Map(findings.map((finding) => [finding.problem, finding])).values()];
}

/** A server setting, or `undefined` where CONFIG is forbidden, as it is on most managed services. */
export async function readSetting(client: RedisClient, name: string): Promise<string | undefined> {
  const reply = await unlessRefused(client.config('GET', name));
  // A list of the name and its value, or a map from one to the other, depending on the app's reply mapping.
  return Object.values(reply ?? []).at(-1) as string | undefined;
}

async function diagnoseServer(server: RedisClient): Promise<Finding[]> {
  const [info, fsync, skips] = await Promise.all([
    unlessRefused(server.info()),
    readSetting(server, 'appendfsync'),
    readSetting(server, SKIPS_FSYNC),
  ]);
  const field = (name: string) => info?.match(new RegExp(`^${name}:(\\S+)`, 'm'))?.[1];
  const policy = field('maxmemory_policy');
  const appendOnly = field('aof_enabled')?.replace('1', 'yes').replace('0', 'no');
  return [
    ...expect('maxmemory-policy', policy, 'noeviction', 'Redis may delete whole keys when its memory is full'),
    ...expect('appendonly', appendOnly, 'yes', 'a crash loses every write since the last snapshot'),
    ...(appendOnly === 'no' ? [] : expect('appendfsync', fsync, 'always', 'a power failure loses the latest writes')),
    ...(appendOnly === 'no' || skips === undefined
      ? []
      : expect(SKIPS_FSYNC, skips, 'no', 'a power failure during a save loses the latest writes')),
  ];
}

function expect(setting: string, value: string | undefined, safe: string, risk: string): Finding[] {
  if (value === safe) return [];
  const fix = `Set "${setting} ${safe}" in the Redis configuration.`;
  return value === undefined
    ? [{ severity: 'notice', setting, problem: `${setting} could not be read. Unless it is ${safe}, ${risk}.`, fix }]
    : [{ severity: 'danger', setting, problem: `${setting} is ${value}, so ${risk}.`, fix }];
}

/** Turns an error that Redis answered with into `undefined`. A failed connection still rejects. */
export async function unlessRefused<T>(reply: Promise<T>): Promise<T | undefined> {
  try {
    return await reply;
  } catch (error) {
    if (isReply(error)) return undefined;
    throw error;
  }
}
