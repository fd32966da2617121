import { TxwireError } from '@txwire/core/adapter';
import type { Channel } from 'amqplib';
import { encodedBytes } from './table.ts';

/** What every connection allows, and all that amqplib asks for before 0.10.7. RabbitMQ refuses it from 4.1. */
export const SMALLEST_FRAME_BYTES = 4096;
/** The server's default. */
export const USUAL_FRAME_BYTES = 131_072;

const FRAMING_BYTES = 8;
/** amqplib encodes headers into a buffer of this size, and older versions cut off what does not fit. */
const ENCODING_BYTES = 65_536;

/** A message's properties travel in one frame, and the server closes the whole connection if that is too large. */
export class FrameLimit {
  readonly #statedBytes: number | undefined;
  #agreedBytes = Number.POSITIVE_INFINITY;

  constructor(statedBytes: number | undefined) {
    this.#statedBytes = statedBytes;
  }

  /** Reads the agreed frame size from an undocumented field of amqplib. If that is missing, assumes a size that is safe. */
  readFrom({ connection }: Channel): void {
    const { frameMax } = Object(connection);
    this.#agreedBytes = Number.isInteger(frameMax) ? frameMax : (this.#statedBytes ?? SMALLEST_FRAME_BYTES);
  }

  /** Returns the most bytes that these properties can take, or throws if they may not fit. */
  measure(properties: object): number {
    const bytes = encodedBytes(properties) + FRAMING_BYTES;
    const limit = Math.min(this.#agreedBytes, this.#statedBytes ?? ENCODING_BYTES, ENCODING_BYTES);
    if (bytes <= limit) return bytes;
    throw new TxwireError(
      'MESSAGE_TOO_LARGE',
      `RabbitMQ takes ${limit} bytes of headers and properties on this connection, and these need about ${bytes}. Move some headers into the body, or raise frameMax and frame_max`,
    );
  }
}
