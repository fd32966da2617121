import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { tempFolder } from '@txwire/testing';
import { build, type Plugin } from 'esbuild';

const SQLITE = fileURLToPath(import.meta.resolve('better-sqlite3'));
const programs = new Map<string, Promise<string>>();

/** The path of a program, built once from today's sources. Through tsx each start would cost over a second of CPU. */
export function bundled(entry: URL): Promise<string> {
  if (!programs.has(entry.href)) programs.set(entry.href, bundle(entry, []));
  return programs.get(entry.href);
}

/** The same program on the packages of another checkout. It must not load one that the checkout lacks. */
export function bundledOn(checkout: string, entry: URL): Promise<string> {
  const itsPackages: Plugin = {
    name: 'its-packages',
    setup({ onResolve, resolve }) {
      onResolve({ filter: /^@txwire\// }, async ({ path, kind, pluginData }) => {
        if (pluginData === checkout) return undefined;
        const found = await resolve(path, { kind, resolveDir: checkout, pluginData: checkout });
        return found.errors.length > 0 && kind === 'dynamic-import' ? { external: true } : found;
      });
    },
  };
  return bundle(entry, [itsPackages]);
}

/** Lets each source find the files that lie beside it. */
const keepUrls: Plugin = {
  name: 'keep-urls',
  setup({ onLoad }) {
    onLoad({ filter: /\.ts$/ }, async ({ path }) => {
      const source = await readFile(path, 'utf8');
      return { contents: source.replaceAll('import.meta.url', JSON.stringify(pathToFileURL(path))), loader: 'ts' };
    });
  },
};

async function bundle(entry: URL, plugins: Plugin[]): Promise<string> {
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
    plugins: [keepUrls, ...plugins],
    // better-sqlite3 looks for its compiled part beside its own files.
    alias: { 'better-sqlite3': SQLITE },
    external: [SQLITE],
    // The clients are CommonJS, and require Node's own modules.
    banner: { js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);" },
  });
  return join(path, 'main.mjs');
}
