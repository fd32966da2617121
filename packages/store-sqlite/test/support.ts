import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** A path for a database, in a folder that `remove` deletes. */
export function temporaryFile(): { path: string; remove(): void } {
  const folder = mkdtempSync(join(tmpdir(), 'txwire-sqlite-'));
  return { path: join(folder, 'app.db'), remove: () => rmSync(folder, { recursive: true }) };
}
