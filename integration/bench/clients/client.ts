import type { Run } from '../run.ts';

export interface Wire {
  /** Empty where the receiver has no use for one. */
  readonly id: string;
  readonly json: string;
}

/** A broker's own client on the run's one durable queue. */
export interface Client {
  /** Sends them all at once, as persistent messages, and resolves when the broker has confirmed them. */
  publish(messages: readonly Wire[]): Promise<void>;
  /** Hands over up to `PREFETCH` messages at a time, and acknowledges each when its promise resolves. */
  consume(handle: (message: Wire) => Promise<void>): Promise<void>;
  /** Reads as fast as the client can, and acknowledges in batches. */
  consumeBare(handle: (json: string) => void): Promise<void>;
}

export const PREFETCH = 256;
export const BARE_PREFETCH = 2000;
export const ACK_EVERY = 250;

/** Each call opens connections of its own, which close with the run. */
export async function openClient(run: Run): Promise<Client> {
  return (await import(`./${run.job.broker}.ts`)).open(run);
}
