import type { Outgoing } from '@txwire/core/adapter';
import { type Connection, isReply, Silence } from '../connection.ts';
import { readSetting } from '../diagnose.ts';

/** Redis takes more, but serves nobody else while it copies a value. */
const MAX_VALUE_BYTES = 64 * 2 ** 20;
/** What else can be in the server's query buffer beside a large value. */
const SLACK_BYTES = 2 ** 16;
/** Neither of the server's limits can be set below 1 MiB. */
const ALWAYS_FITS_BYTES = 2 ** 20 - SLACK_BYTES;
/** A value counts as too large only if it ends the connection twice, since one loss may have another cause. */
const TRIALS = 2;

/**
 * The longest value that the server takes. Redis answers a longer one by closing the connection, which would fail every
 * message beside it. Where its settings cannot be read, a value larger than any before is tried on another connection.
 */
export class SizeLimit {
  maxBytes = MAX_VALUE_BYTES;
  readonly #main: Connection;
  readonly #connect: () => Connection;
  #provenBytes = ALWAYS_FITS_BYTES;

  constructor(main: Connection, connect: () => Connection) {
    this.#main = main;
    this.#connect = connect;
  }

  /** Called for each new connection, which may be to another server. */
  async read(): Promise<void> {
    this.#provenBytes = ALWAYS_FITS_BYTES;
    const [value, buffer] = await this.#main.run((client) =>
      Promise.all([readSetting(client, 'proto-max-bulk-len'), readSetting(client, 'client-query-buffer-limit')]),
    );
    this.maxBytes = Math.min(MAX_VALUE_BYTES, Number(value ?? Infinity), Number(buffer ?? Infinity) - SLACK_BYTES);
    if (value && buffer) this.#provenBytes = this.maxBytes;
  }

  /** The least of these sizes that the server does not take, or infinity. Rejects if it is out of reach. */
  async leastRefused(sizes: readonly number[]): Promise<number> {
    let refused = Infinity;
    for (const bytes of sizes.filter((each) => each > this.#provenBytes).sort((a, b) => b - a)) {
      if (bytes === refused) continue;
      if (await this.#takes(bytes)) break;
      refused = bytes;
    }
    return refused;
  }

  async #takes(bytes: number): Promise<boolean> {
    // The ping fails at once in an outage. Its answer also comes after that of the pending read of the server's limits.
    await this.#main.run((client) => client.ping());
    for (let trial = 0; trial < TRIALS && bytes > this.#provenBytes && bytes <= this.maxBytes; trial++) {
      if (await this.#survives(bytes + SLACK_BYTES)) this.#provenBytes = bytes;
    }
    return bytes <= this.#provenBytes;
  }

  async #survives(bytes: number): Promise<boolean> {
    const connection = this.#connect();
    try {
      await connection.run((client) => client.ping());
      const trial = connection.run((client) =>
        client.eval('return', 0, Buffer.alloc(bytes)).catch((error) => {
          if (!isReply(error) || error.message.includes('Protocol error')) throw error;
        }),
      );
      return await trial.then(
        () => true,
        (error) => (error instanceof Silence ? Promise.reject(error) : false),
      );
    } finally {
      connection.close();
    }
  }
}

/** No less than the bytes of the longest value that a message can have. */
export function longestValue({ body, headers, native, original }: Outgoing): number {
  let bytes = body.length;
  if (native || original) bytes = Math.max(bytes, Buffer.byteLength(JSON.stringify([native, original])));
  for (const value of Object.values(headers)) {
    // Measuring is only worth it for a text that could be near a limit.
    if (value.length > SLACK_BYTES) bytes = Math.max(bytes, Buffer.byteLength(value));
  }
  return bytes;
}
