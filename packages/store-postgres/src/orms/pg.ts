import type { ClientBase } from 'pg';
import { hasMethods, type Recognise } from './orm.ts';

export const recognisePg: Recognise = (handle) => {
  if (!hasMethods<ClientBase>(handle, 'query', 'connect', 'on')) return undefined;
  return async (sql, values) => (await handle.query(sql, [...values])).rows;
};
