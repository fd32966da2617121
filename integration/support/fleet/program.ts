import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { tempFolder } from '@txwire/testing';
import { build } from 'esbuild';

let program: Promise<string> | undefined;

/** The worker, built once from today's sources. Loading those through tsx would cost each start over a second of CPU. */
export function workerProgram(): Promise<string> {
  program ??= bundle();
  return program;
}

async function bundle(): Promise<string> {
  const { path } = await tempFolder();
  await build({
    entryPoints: [fileURLToPath(new URL('worker.ts', import.meta.url))],
    outdir: path,
    outExtension: { '.js': '.mjs' },
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: `node${process.versions.node}`,
    conditions: ['txwire-source'],
    // The clients are CommonJS, and require Node's own modules.
    banner: { js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);" },
  });
  return join(path, 'worker.mjs');
}
