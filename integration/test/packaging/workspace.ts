import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../../..', import.meta.url));

export const manifestIn = (folder: string) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));

export const PACKAGES = readdirSync(join(ROOT, 'packages')).map((folder) => ({
  folder,
  ...manifestIn(join(ROOT, 'packages', folder)),
}));

/** The clients that each package needs. The others need none. */
export const CLIENTS = {
  'adapter-bullmq': ['bullmq', 'ioredis'],
  'adapter-nats': ['nats'],
  'adapter-rabbitmq': ['amqplib'],
  'adapter-redis': ['ioredis'],
  'store-postgres': ['pg'],
  'store-sqlite': ['better-sqlite3'],
};

export const ALL_CLIENTS = [...new Set(Object.values(CLIENTS).flat())];
