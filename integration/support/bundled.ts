import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { tempFolder } from '@txwire/testing';
import { build } from 'esbuild';

const programs = new Map<string, Promise<string>>();

/** The path of a program, built once from today's sources. Through tsx each start would cost over a second of CPU. */
export function bundled(entry: URL): Promise<string> {
  if (!programs.has(entry.href)) programs.set(entry.href, bundle(entry));
  return programs.get(entry.href);
}

async function bundle(entry: URL): Promise<string> {
  const { path } = await tempFolder();
  await build({
    entryPoints: { main: fileURLToPath(entry) },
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
  return join(path, 'main.mjs');
}
