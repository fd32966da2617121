import { within } from '@txwire/core/adapter';
import pg from 'pg';

const CANCEL_WAIT_MS = 1000;

/** What pg's classes have beyond their declared types. */
export interface BackendKey {
  readonly processID: number;
  readonly secretKey: number;
}

interface CancelConnection extends pg.Connection {
  connect(portOrPath: number | string, host?: string): void;
  cancel(processID: number, secretKey: number): void;
}

/** Asks the server to stop the client's statement. It would not notice a closed socket until that statement ended. */
export async function cancelStatement(client: pg.PoolClient, { stream }: pg.PoolConfig): Promise<void> {
  const { host, port, processID, secretKey } = client as pg.PoolClient & pg.Client & BackendKey;
  const connection = new pg.Connection({ stream }) as CancelConnection;
  const ended = new Promise((resolve) => connection.on('end', resolve).on('error', resolve));
  connection.on('connect', () => connection.cancel(processID, secretKey));
  if (host.startsWith('/')) connection.connect(`${host}/.s.PGSQL.${port}`);
  else connection.connect(port, host);
  await within(CANCEL_WAIT_MS, ended, () => {});
  connection.stream.destroy();
}
