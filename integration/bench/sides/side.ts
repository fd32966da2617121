import type { Run } from '../run.ts';

/** A way to get messages from an outbox to a handler. Its subscriber is running once it is open. */
export interface Side {
  /** Puts the run's messages in the outbox, while nothing relays them. */
  fill(): Promise<void>;
  /** Starts the relay, with its connections. */
  relay(): Promise<void>;
}

/** A side that also runs the workloads with live producers. */
export interface LiveSide extends Side {
  /** Commits a business row and a message. Call `relay` first. */
  order(n: number): Promise<unknown>;
  /** Commits a message alone, while nothing relays it. */
  send(n: number): Promise<unknown>;
}

/** A process loads only its own side's libraries. */
export async function openSide<S extends Side = Side>(run: Run): Promise<S> {
  return (await import(`./${run.trial.side}.ts`)).open(run);
}
