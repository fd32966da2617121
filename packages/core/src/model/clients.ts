import { TxwireError } from './errors.ts';

/** The manifests accept any version of a client, so that one which the app does not use with txwire installs beside it. */
export const OLDEST_CLIENTS = {
  '@nestjs/common': '10.0.0',
  '@nestjs/core': '10.0.0',
  amqplib: '0.10.0',
  'better-sqlite3': '12.11.1',
  bullmq: '5.0.0',
  ioredis: '5.3.0',
  mysql2: '3.15.0',
  nats: '2.29.3',
  pg: '8.11.0',
  rxjs: '7.1.0',
  testcontainers: '11.14.0',
};

/** Throws if this version of a client is too old. A built package calls it before it loads the client. */
export function checkClient(client: keyof typeof OLDEST_CLIENTS, version: string): void {
  const oldest = OLDEST_CLIENTS[client];
  if (version.localeCompare(oldest, 'en', { numeric: true }) >= 0) return;
  throw new TxwireError(
    'UNSUPPORTED',
    `txwire needs ${client} ${oldest} or later, and ${version} is installed. Upgrade ${client}.`,
  );
}
