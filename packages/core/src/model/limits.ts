/** The limits that docs/reference.md states. `send` refuses what is past them. */
export const LIMITS = {
  nameBytes: 120,
  idBytes: 200,
  keyBytes: 512,
  headerBytes: 32 * 1024,
  transactionMessages: 1_000_000,
  transactionBytes: 2 ** 30,
  destinations: 1000,
  /** Where a route splits a destination by type: how many stay together in a transaction, and in order in a key. */
  types: 16,
} as const;
