// npm runs this in a scratch clone when it installs the repository from a git URL, which can yield only one package.
// So each package is built into a folder of that one, and its "file:dist/…" dependencies give them their usual names.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));
const built = new Set();

function build(folder) {
  if (built.has(folder)) return;
  built.add(folder);
  const [from, to] = [`packages/${folder}`, `dist/${folder}`];
  for (const { path } of readJson(`${from}/tsconfig.json`).references) build(basename(path));

  // The root declares the dependencies of them all, as npm reads its manifest before any of this exists.
  const { name, version, license, type, exports, files } = readJson(`${from}/package.json`);
  mkdirSync(to, { recursive: true });
  writeFileSync(`${to}/package.json`, JSON.stringify({ name, version, license, type, exports }, null, 2));
  for (const asset of files) if (asset !== 'dist') cpSync(`${from}/${asset}`, `${to}/${asset}`, { recursive: true });

  // npm does not read pnpm's lockfile, and a newer client's types must not stop an install.
  const flags = [
    '--project',
    from,
    '--outDir',
    `${to}/dist`,
    '--noCheck',
    '--tsBuildInfoFile',
    `${from}/git.tsbuildinfo`,
  ];
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', ...flags], { stdio: 'inherit' });
}

// pnpm runs it too, after each install in a checkout, where the workspace links the packages.
if (!process.env.npm_config_user_agent?.startsWith('pnpm/')) readdirSync('packages').forEach(build);
