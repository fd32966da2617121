import { TxwireError } from '@txwire/core/adapter';
import { isCluster, keyPrefixOf, type RedisClient } from '../connection.ts';

/** The part of a key that decides its slot in a cluster, if it has one. */
function hashTag(key: string): string | undefined {
  return /^[^{]*\{([^}]+)\}/.exec(key)?.[1];
}

/** Where the store's keys are, and which others a transaction may touch. */
export class Keyspace {
  /** The start of all the store's own keys. */
  readonly prefix: string;
  readonly #clientPrefix: string;
  readonly #tag: string | undefined;

  constructor(client: RedisClient, prefix: string) {
    this.#clientPrefix = keyPrefixOf(client);
    this.prefix = this.#clientPrefix + prefix;
    if (!isCluster(client)) return;
    this.#tag = hashTag(this.prefix);
    if (this.#tag === undefined) {
      throw new TxwireError(
        'INVALID_OPTION',
        `redisStore: on Redis Cluster, "prefix" needs a hash tag, as in '{shop}:txwire:', because a commit can reach only one slot`,
      );
    }
  }

  /** The key that the app's own client would use for this name. */
  userKey(name: unknown, call: string): string {
    if (typeof name !== 'string') throw new TxwireError('INVALID_OPTION', `${call}: the key must be a string`);
    const key = this.#clientPrefix + name;
    if (key.startsWith(this.prefix)) {
      throw new TxwireError('INVALID_OPTION', `${call}: keys that start with "${this.prefix}" belong to the store`);
    }
    if (this.#tag !== undefined && hashTag(key) !== this.#tag) {
      throw new TxwireError(
        'INVALID_OPTION',
        `${call}: on Redis Cluster, "${key}" needs the hash tag {${this.#tag}}, to be in the same slot as the store`,
      );
    }
    return key;
  }
}
