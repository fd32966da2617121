import { describeError, TxwireError } from '@txwire/core/adapter';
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
  #frameBytes: number;
  readonly #advice: string;

  constructor(frameBytes: number, advice = 'Move some headers into the body, or raise frameMax and frame_max') {
    this.#frameBytes = frameBytes;
    this.#advice = advice;
  }

  /** Returns the most bytes that these properties can take, or throws if they may not fit. */
  measure(properties: object): number {
    const bytes = encodedBytes(properties) + FRAMING_BYTES;
    const limit = Math.min(this.#frameBytes, ENCODING_BYTES);
    if (bytes <= limit) return bytes;
    throw new TxwireError(
      'MESSAGE_TOO_LARGE',
      `RabbitMQ takes ${limit} bytes of headers and properties on this connection, and these need about ${bytes}. ${this.#advice}`,
    );
  }

  /** amqplib does not tell what size it agreed on, but the server does when it closes a connection over it. */
  learnFrom(reason: unknown): void {
    const limit = /frame_too_large,\s*\d+,\s*(\d+)/.exec(describeError(reason));
    if (limit) this.#frameBytes = Math.min(this.#frameBytes, Number(limit[1]) + FRAMING_BYTES);
  }
}
