import { execFile } from 'node:child_process';
import { cpSync, existsSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { manifestIn } from './workspace.ts';

// pnpm hands its own settings to scripts, and a user's shell has none of them.
const PNPM_SETTING = /^(npm_(?!config_)|npm_config_(user_agent|frozen_lockfile|ignore_scripts|overrides)$|NODE_PATH$)/;

export const environment: Record<string, string> = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !PNPM_SETTING.test(name))),
  // None of these has a bearing on what npm accepts.
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
  npm_config_save_exact: 'true',
};

/** Resolves to what the command printed, and rejects with all of it. */
export function run(cwd: string, command: string, ...args: string[]): Promise<string> {
  return new Promise((resolve, reject) => {
    execFile(command, args, { cwd, env: environment, timeout: 240_000 }, (error, stdout) =>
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

/** A user's CommonJS project, in a new folder. */
export function createApp(path: string) {
  cpSync(new URL('app', import.meta.url), path, { recursive: true });
  writeFileSync(join(path, 'package.json'), '{}');
  return {
    path,
    has: (name: string) => existsSync(join(path, 'node_modules', name)),
    write: (name: string, text: string) => writeFileSync(join(path, name), text),
    run: (command: string, ...args: string[]) => run(path, command, ...args),
    tool: (name: string, ...args: string[]) => run(path, join(path, 'node_modules/.bin', name), ...args),
    install: (...specs: string[]) => run(path, 'npm', 'install', ...specs),
  };
}
