import { readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../../..', import.meta.url));

export const manifestIn = (folder: string) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));

export const PACKAGES = readdirSync(join(ROOT, 'packages')).map((folder) => ({
  folder,
  ...manifestIn(join(ROOT, 'packages', folder)),
}));

export const entryPointsOf = ({ name, exports }) => Object.keys(exports).map((path) => posix.join(name, path));

export const CLIENTS = ['amqplib', 'better-sqlite3', 'bullmq', 'ioredis', 'mysql2', 'nats', 'pg'];
