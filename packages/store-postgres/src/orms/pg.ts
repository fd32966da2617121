import type { ClientBase } from 'pg';
import { type Execute, hasMethods, type Recognise } from './orm.ts';

export function isPg(handle: unknown): handle is ClientBase {
  return hasMethods<ClientBase>(handle, 'query', 'connect', 'on');
}

/** For handles that can show their pg client. Going past the ORM keeps messages out of its logs and errors. */
export function throughClient(client: () => ClientBase | Promise<ClientBase>): Execute {
  return async (sql, values) => (await (await client()).query(sql, [...values])).rows;
}

/** It queries at once, so that a savepoint's mark goes ahead of whatever the app sends next. */
export const recognisePg: Recognise = (handle) =>
  isPg(handle) ? async (sql, values) => (await handle.query(sql, [...values])).rows : undefined;
