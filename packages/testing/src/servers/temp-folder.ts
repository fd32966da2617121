import { chown, mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { atExit } from './janitor.ts';
import { accountOf } from './programs.ts';

export type Files = Readonly<Record<string, string | Uint8Array>>;

export interface TempFolder extends AsyncDisposable {
  readonly path: string;
  /** Writes files that only the folder's owner can read, making subfolders as needed. */
  write(files: Files): Promise<void>;
  remove(): Promise<void>;
}

// A server that is being killed at the same moment can still add a file.
const REMOVE = 'for _ in 1 2 3 4 5; do rm -rf "$1" && break; sleep 1; done';

/** A private folder that is gone when this process ends. When run as root, `user` owns it. */
export async function tempFolder(user?: string): Promise<TempFolder> {
  const owner = accountOf(user);
  const path = await mkdtemp(join(tmpdir(), 'txwire-'));
  const cancelCleanup = atExit(REMOVE, [path]);
  const handOver = async (entry: string) => owner && chown(entry, owner.uid, owner.gid);
  await handOver(path);

  async function remove(): Promise<void> {
    await rm(path, { recursive: true, force: true, maxRetries: 5 });
    cancelCleanup();
  }

  return {
    path,
    async write(files) {
      for (const [name, content] of Object.entries(files)) {
        const file = join(path, name);
        await mkdir(dirname(file), { recursive: true });
        await writeFile(file, content, { mode: 0o600 });
        await handOver(file);
      }
    },
    remove,
    [Symbol.asyncDispose]: remove,
  };
}
