import type { PoolClient } from 'pg';
import type { Parameter } from '../sql/call.ts';

/** Makes an ORM's transaction object from a client whose transaction txwire has begun, and will end. */
export type Wrap<Db> = (client: PoolClient) => Db | Promise<Db>;

/** What `tx.db` is made by. */
export interface Orm<Db> {
  /** Called once each time the store opens. */
  openForTxwire(): Wrap<Db> | Promise<Wrap<Db>>;
}

/** Runs a statement through a handle of the app's, and resolves to its rows. */
export type Execute = (sql: string, values: readonly Parameter[]) => Promise<readonly unknown[]>;

/** Recognises one library's handles by their shape. */
export type Recognise = (handle: object) => Execute | undefined;

export function hasMethods<T>(handle: object, ...names: (keyof T & string)[]): handle is T & object {
  return names.every((name) => typeof Reflect.get(handle, name) === 'function');
}
