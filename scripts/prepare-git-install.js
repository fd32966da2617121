// npm runs this in a scratch clone when it installs the repository from a git URL, which can yield only one package.
// So each package is built into a folder of that one, and its "file:dist/…" dependencies give them their usual names.
import { mkdirSync, writeFileSync } from 'node:fs';
import { packagesInOrder } from './workspace.js';

// pnpm runs it too, after each install in a checkout, where the workspace links the packages.
if (!process.env.npm_config_user_agent?.startsWith('pnpm/')) {
  const { buildPackage } = await import('./build-package.js');
  for (const { folder, manifest } of packagesInOrder()) {
    // The root declares the dependencies of them all, as npm reads its manifest before any of this exists.
    const { name, version, license, type, main, types, typesVersions, exports } = manifest;
    const reduced = { name, version, license, type, main, types, typesVersions, exports };
    mkdirSync(`dist/${folder}`, { recursive: true });
    writeFileSync(`dist/${folder}/package.json`, JSON.stringify(reduced, null, 2));
    await buildPackage(folder, manifest, `dist/${folder}/dist`);
  }
}
