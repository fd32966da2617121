import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { run } from './project.ts';
import { PACKAGES, ROOT } from './workspace.ts';

/** The ways to install txwire. Each gives what to pass to `npm install`, and the packages that this puts in place. */
export const WAYS = {
  async tarballs(scratch: string) {
    await run(ROOT, 'pnpm', '--filter', '@txwire/*', 'pack', '--pack-destination', scratch);
    const specs = PACKAGES.map(({ folder, version }) => join(scratch, `txwire-${folder}-${version}.tgz`));
    return { specs, homes: PACKAGES.map(({ name }) => name) };
  },

  async 'a git URL'(scratch: string) {
    // The files as they are now, committed or not.
    const repository = join(scratch, 'repository');
    const files = await run(ROOT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
    for (const file of files.split('\0')) {
      if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(repository, file));
    }
    await run(repository, 'git', 'init');
    await run(repository, 'git', 'add', '.');
    await run(repository, 'git', '-c', 'user.name=test', '-c', 'user.email=test@localhost', 'commit', '-m', 'Snapshot');
    return { specs: [`git+${pathToFileURL(repository)}`], homes: ['txwire'] };
  },
};
