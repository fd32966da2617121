// A package's dist folder holds:
//   *.js    CommonJS. Node and test runners load this for both `import` and `require`, so a process has one copy.
//   *.mjs   The same as ES modules, for bundlers, which take them for both through the "module" condition.
//           The `txwire` command is one too, as it imports the user's own modules.
//   *.d.ts  The types of both.
// What a package imports and declares neither as a dependency nor as a peer is compiled into it.
import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, posix, resolve } from 'node:path';
import { build } from 'esbuild';

export async function buildPackage(folder, manifest, outdir) {
  const source = resolve('packages', folder, 'src');
  const entries = Object.keys(manifest.exports).map(
    (path) => /src\/(.*)\.ts/.exec(manifest.exports[path]['txwire-source'])[1],
  );
  const { dependencies = {} } = manifest;
  const peers = Object.keys(manifest.peerDependencies ?? {});
  const options = {
    bundle: true,
    platform: 'node',
    target: 'node20.19',
    external: [...peers, ...Object.keys(dependencies)],
    plugins: [embedAssets],
    metafile: true,
    logLevel: 'warning',
  };
  rmSync(outdir, { recursive: true, force: true });
  write(outdir, 'package.json', '{ "type": "commonjs" }\n');

  const { metafile } = await build({
    ...options,
    entryPoints: [...entries, ...(manifest.bin ? ['main'] : [])].map((out) => ({ in: `${source}/${out}.ts`, out })),
    format: 'esm',
    splitting: true,
    outdir,
    outExtension: { '.js': '.mjs' },
  });
  // The entry points share one file, in which calls between modules are direct.
  await build({
    ...options,
    stdin: {
      contents: entries.map((entry, index) => `export * as entry${index} from './${entry}.ts';`).join('\n'),
      resolveDir: source,
    },
    format: 'cjs',
    // Jest refuses import() unless Node has an experimental flag.
    supported: { 'dynamic-import': false },
    banner: { js: "'use strict';" },
    outfile: `${outdir}/code.js`,
  });

  const imports = Object.values(metafile.outputs).flatMap((output) => output.imports);
  const clients = peers.filter((name) => !name.startsWith('@txwire/') && imports.some(({ path }) => path === name));
  writeClientChecks(outdir, entries, clients);
  entries.forEach((entry, index) => {
    const lines = [
      "'use strict';",
      ...(clients.length > 0 ? [`require('${pathFrom(entry, 'clients.js')}');`] : []),
      `const entry = require('${pathFrom(entry, 'code.js')}').entry${index};`,
      "Object.defineProperty(exports, '__esModule', { value: true });",
      // Node finds the names that `import` may ask for by reading lines of this form.
      ...metafile.outputs[`${outdir}/${entry}.mjs`].exports.map((name) => `exports.${name} = entry.${name};`),
    ];
    write(outdir, `${entry}.js`, `${lines.join('\n')}\n`);
  });
  writeLicences(outdir, Object.keys(metafile.inputs));
  writeTypes(outdir, folder, dependencies);
}

function write(outdir, file, text) {
  mkdirSync(dirname(join(outdir, file)), { recursive: true });
  writeFileSync(join(outdir, file), text);
}

const pathFrom = (entry, file) => `./${posix.relative(posix.dirname(entry), file)}`;

/** Puts the dashboard's files into the code, as an app's bundle has no folder to read them from. */
const embedAssets = {
  name: 'embed-assets',
  setup({ onLoad }) {
    onLoad({ filter: /dashboard[\\/]assets\.ts$/ }, ({ path }) => {
      const folder = join(path, '../../../assets');
      const files = readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'utf8')]);
      return { contents: `export const ASSETS = new Map(${JSON.stringify(files)});` };
    });
  },
};

/** The checks run before the clients load, as one that is too old may lack what the package's code needs to load. */
function writeClientChecks(outdir, entries, clients) {
  if (clients.length === 0) return;
  // A literal `require` lets a bundler carry the version along, and the `try` lets it go on without.
  const checks = clients.map(
    (client) => `
version = undefined;
try {
  version = require('${client}/package.json').version;
} catch {
  // Only new releases hide their manifest, and a missing client is reported when it is loaded.
}
if (version) checkClient('${client}', version);
`,
  );
  const head = "'use strict';\nconst { checkClient } = require('@txwire/core/adapter');\nlet version;\n";
  write(outdir, 'clients.js', head + checks.join(''));
  for (const entry of entries) {
    const code = readFileSync(`${outdir}/${entry}.mjs`, 'utf8');
    write(outdir, `${entry}.mjs`, `import '${pathFrom(entry, 'clients.js')}';\n${code}`);
  }
}

/** A library that is compiled in brings its licence. */
function writeLicences(outdir, inputs) {
  const libraries = new Set(inputs.map((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0]).filter(Boolean));
  for (const library of libraries) {
    const { name, version } = JSON.parse(readFileSync(`${library}/package.json`, 'utf8'));
    const licence = readFileSync(`${library}/LICENSE`, 'utf8');
    appendFileSync(`${outdir}/THIRD-PARTY-NOTICES`, `${name} ${version}\n\n${licence}\n`);
  }
}

function writeTypes(outdir, folder, dependencies) {
  // npm does not read pnpm's lockfile, and a newer client's types must not stop an install from a git URL.
  const flags = ['--project', `packages/${folder}`, '--outDir', outdir, '--emitDeclarationOnly', '--noCheck'];
  const info = `${outdir}/tsbuildinfo`;
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', ...flags, '--tsBuildInfoFile', info], {
    stdio: 'inherit',
  });
  rmSync(info);

  // @txwire/testing names the types of every store, but an app has only the peers that it uses.
  const isPresent = (name) => /^(\.|node:|@txwire\/core)/.test(name) || name in dependencies;
  const excuse = (line, name) => (isPresent(name) ? line : `// @ts-ignore This package may be absent.\n${line}`);
  for (const file of readdirSync(outdir, { recursive: true }).filter((name) => name.endsWith('.d.ts'))) {
    const types = readFileSync(join(outdir, file), 'utf8').replace(/^import .* from '(.*)';$/gm, excuse);
    // An app's target may be older than this type.
    const lib = /\bErrorOptions\b/.test(types) ? '/// <reference lib="es2022" />\n' : '';
    write(outdir, file, lib + types);
  }
}
