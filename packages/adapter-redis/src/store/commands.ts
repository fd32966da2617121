interface WriteRule {
  /** The fewest arguments after the key. */
  readonly least: number;
  /** Whether it takes no more than those. */
  readonly exact?: boolean;
  /** The type that the key must have, if it exists. */
  readonly needs?: string;
  /** Its type afterwards, for a command that replaces or deletes it. */
  readonly leaves?: string;
}

function on(needs: string, least: number): WriteRule {
  return { needs, least };
}

function exactly(needs: string, least: number): WriteRule {
  return { needs, least, exact: true };
}

/** The commands that `tx.db` queues. Each writes one key, so the commit can check that key's type first. */
export const WRITES = {
  set: { least: 1, leaves: 'string' },
  setex: { least: 2, exact: true, leaves: 'string' },
  psetex: { least: 2, exact: true, leaves: 'string' },
  setnx: { least: 1, exact: true },
  del: { least: 0, leaves: 'none' },
  unlink: { least: 0, leaves: 'none' },
  expire: { least: 1 },
  pexpire: { least: 1 },
  expireat: { least: 1 },
  pexpireat: { least: 1 },
  persist: { least: 0, exact: true },
  append: exactly('string', 1),
  incr: exactly('string', 0),
  incrby: exactly('string', 1),
  incrbyfloat: exactly('string', 1),
  decr: exactly('string', 0),
  decrby: exactly('string', 1),
  setbit: exactly('string', 2),
  pfadd: on('string', 1),
  hset: on('hash', 2),
  hsetnx: exactly('hash', 2),
  hdel: on('hash', 1),
  hincrby: exactly('hash', 2),
  hincrbyfloat: exactly('hash', 2),
  lpush: on('list', 1),
  rpush: on('list', 1),
  lpop: on('list', 0),
  rpop: on('list', 0),
  lrem: exactly('list', 2),
  lset: exactly('list', 2),
  ltrim: exactly('list', 2),
  sadd: on('set', 1),
  srem: on('set', 1),
  zadd: on('zset', 2),
  zincrby: exactly('zset', 2),
  zrem: on('zset', 1),
  zremrangebyrank: exactly('zset', 2),
  zremrangebyscore: exactly('zset', 2),
  geoadd: on('zset', 3),
  xadd: on('stream', 3),
  xdel: on('stream', 1),
  xtrim: on('stream', 2),
} satisfies Record<string, WriteRule>;

export type WriteName = keyof typeof WRITES;

export function ruleOf(name: WriteName): WriteRule {
  return WRITES[name];
}

// biome-ignore format: one line for each type of key
export const READS = [
  'exists', 'type', 'ttl', 'pttl',
  'get', 'getBuffer', 'mget', 'strlen', 'getbit',
  'hget', 'hgetBuffer', 'hmget', 'hgetall', 'hexists', 'hkeys', 'hvals', 'hlen',
  'lindex', 'lrange', 'llen',
  'sismember', 'smembers', 'scard',
  'zscore', 'zrank', 'zrange', 'zcount', 'zcard',
  'xrange', 'xrevrange', 'xlen',
] as const;

export type ReadName = (typeof READS)[number];

/** Every argument of these is a key. */
export const TAKE_KEYS: ReadonlySet<string> = new Set(['del', 'unlink', 'exists', 'mget']);
