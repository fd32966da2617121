import { execFile, fork } from 'node:child_process';
import { once } from 'node:events';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { tempFolder } from '@txwire/testing';

const RELEASE = 'c7d00ea';
const HERE = fileURLToPath(new URL('.', import.meta.url));
const run = promisify(execFile);

/** Unpacks the release from git history, with the dependencies that its own lockfile names. Resolves to its folder. */
export async function installRelease(): Promise<string> {
  const { path } = await tempFolder();
  const repository = process.env.TXWIRE_REPOSITORY ?? join(HERE, '../../..');
  const archive = join(path, 'release.tar');
  await run('git', ['-C', repository, 'archive', '--output', archive, RELEASE]).catch((cause) => {
    throw new Error(
      `The upgrade test needs commit ${RELEASE}, and ${repository} does not have it. In a shallow clone, run ` +
        '"git fetch --unshallow". In a copy with no history, set TXWIRE_REPOSITORY to a full clone.',
      { cause },
    );
  });
  await run('tar', ['-xf', archive], { cwd: path });
  const install = ['install', '--frozen-lockfile', '--prefer-offline', '--filter=txwire', '--filter=@txwire/*'];
  await run('npx', ['-y', 'pnpm@10', ...install], { cwd: path });
  // From there, the same programs import the release's packages.
  await cp(join(HERE, 'both'), join(path, 'both'), { recursive: true });
  return path;
}

/** A process that runs the release. `call` runs one of the commands in both/main.ts. */
export function startRelease(folder: string) {
  const child = fork(join(folder, 'both/main.ts'), {
    cwd: folder,
    execArgv: ['--conditions=txwire-source', '--import=tsx/esm'],
    env: { ...process.env, NODE_OPTIONS: '' },
  });
  const exit = once(child, 'exit');
  const answers = new Map<number, (answer) => void>();
  child.on('message', (answer: { id: number }) => answers.get(answer.id)(answer));

  async function call(command: string, ...args: unknown[]) {
    const id = answers.size;
    const answer = new Promise((resolve) => answers.set(id, resolve));
    child.send({ id, command, args });
    const { error, result } = await Promise.race([answer, exit.then(() => ({ error: 'its process ended' }))]);
    if (error) throw new Error(`The release failed at ${command}: ${error}`);
    return result;
  }

  return {
    call,
    /** Opens a `Service` there, and returns a stand-in with its methods. */
    async service(...args: unknown[]) {
      const handle = await call('open', ...args);
      const method = (name) => (name === 'then' ? undefined : (...args) => call('use', handle, name, args));
      return new Proxy({}, { get: (_, name) => method(name) });
    },
    async kill() {
      child.kill('SIGKILL');
      await exit;
    },
  };
}
