import { mkdir, realpath, rm } from 'node:fs/promises';
import { dirname, isAbsolute, join } from 'node:path';
import { type PrivateProcess, spawnOptions, startProcess } from './process.ts';
import { findAnyProgram, run } from './programs.ts';
import { tempFolder } from './temp-folder.ts';
import type { Command, Instance, Plan, Recipe } from './types.ts';

/** Runs the machine's own copy of a server, in a temporary folder. */
export async function processInstance(recipe: Recipe, planAt: (dir: string, host: string) => Plan): Promise<Instance> {
  const program = await findAnyProgram([recipe.program, ...(recipe.otherPrograms ?? [])], recipe.debianPackage);
  const isolation = await recipe.isolate?.();
  const folder = await tempFolder(recipe.user);
  const data = join(folder.path, 'data');
  const { files, env, setup, command } = planAt(folder.path, '127.0.0.1');
  const { user, ready, killSignal } = recipe;
  const options = { cwd: folder.path, env: { ...isolation, ...env }, user };
  let running: PrivateProcess | undefined;
  let empty = true;

  async function exec([tool, ...args]: Command): Promise<string> {
    // A tool must be of the server's own version, so it is taken from beside it.
    const path = isAbsolute(tool) ? tool : join(dirname(await realpath(program)), tool);
    return (await run(path, args, spawnOptions(options))).stdout;
  }

  return {
    async start() {
      if (empty) {
        await folder.write(files);
        await (setup ? exec(setup) : mkdir(data, { recursive: true }));
        empty = false;
      }
      running = await startProcess(program, command.slice(1), { ...options, ready, killSignal });
    },
    async wipe() {
      await rm(data, { recursive: true, force: true });
      empty = true;
    },
    kill: async () => running?.kill(),
    freeze: async () => running?.freeze(),
    thaw: async () => running?.thaw(),
    logs: async () => running?.logs() ?? '',
    exec,
    remove: folder.remove,
  };
}
