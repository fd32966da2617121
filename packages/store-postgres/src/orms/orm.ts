import type { PoolClient } from 'pg';
import type { Parameter } from '../sql/call.ts';

/**
 * Makes an ORM's transaction object from a client whose transaction txwire has begun, and will end. `onEnd` takes a
 * function to call at that end, for an ORM that keeps something for each transaction.
 */
export type Wrap<Db> = (client: PoolClient, onEnd: (listener: () => void) => void) => Db | Promise<Db>;

/** What `tx.db` is made by. */
export interface Orm<Db> {
  /** Called once each time the store opens. */
  openForTxwire(): Wrap<Db> | Promise<Wrap<Db>>;
}

/** Runs a statement through a handle of the app's, and resolves to its rows. */
export interface Execute {
  (sql: string, values: readonly Parameter[]): Promise<readonly unknown[]>;
  /**
   * For a library that gathers statements before it sends them. This keeps one ahead of all that the app issues later,
   * though their answers may come together.
   */
  readonly ahead?: Execute;
}

/** Recognises one library's handles by their shape. */
export type Recognise = (handle: unknown) => Execute | undefined;

/** A class of an ORM's, reached through one of its instances so that the ORM is never imported. */
export type Class<T> = new (...args: unknown[]) => T;

export function classOf<T>(instance: T): Class<T> {
  return Object(instance).constructor;
}

export function hasMethods<T>(value: unknown, ...names: (keyof T & string)[]): value is T {
  return names.every((name) => typeof Object(value)[name] === 'function');
}
