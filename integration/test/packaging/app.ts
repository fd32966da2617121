import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { manifestIn } from './workspace.ts';

// pnpm hands its own settings to scripts, and a user's shell has none of them.
const PNPM_SETTING = /^(npm_(?!config_)|npm_config_(user_agent|frozen_lockfile|ignore_scripts|overrides)$|NODE_PATH$)/;

export const environment = Object.fromEntries(Object.entries(process.env).filter(([name]) => !PNPM_SETTING.test(name)));

/** Resolves to what the command printed, and rejects with all of it. */
export function run(cwd: string, command: string, ...args: string[]): Promise<string> {
  return new Promise((resolve, reject) => {
    execFile(command, args, { cwd, env: environment, timeout: 600_000 }, (error, stdout) =>
      error ? reject(new Error(`${error.message}\n${stdout}`)) : resolve(stdout),
    );
  });
}

/** Offers the workspace's build of better-sqlite3 to its installer, which takes it only for the same version and Node. */
export async function reuseSqliteBuild(folder: string): Promise<void> {
  const built = dirname(createRequire(import.meta.url).resolve('better-sqlite3/package.json'));
  const target = `node-v${process.versions.modules}-${process.platform}-${process.arch}`;
  const archive = `better-sqlite3-v${manifestIn(built).version}-${target}.tar.gz`;
  await run(folder, 'tar', '-czf', archive, '-C', built, 'build/Release/better_sqlite3.node');
  environment.npm_config_better_sqlite3_local_prebuilds = folder;
}

/** A user's project, in a new folder. */
export function createApp(path: string) {
  mkdirSync(path);
  writeFileSync(join(path, 'package.json'), '{}');
  return {
    path,
    write: (name: string, text: string) => writeFileSync(join(path, name), text),
    run: (command: string, ...args: string[]) => run(path, command, ...args),
    install: (...specs: string[]) => run(path, 'npm', 'install', '--prefer-offline', '--no-audit', ...specs),
  };
}
