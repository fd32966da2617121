import { readdirSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));

/** Every package, each after those that its tsconfig.json refers to. */
export function packagesInOrder() {
  const withNeeds = (folder) => [
    ...readJson(`packages/${folder}/tsconfig.json`).references.flatMap(({ path }) => withNeeds(basename(path))),
    folder,
  ];
  const folders = new Set(readdirSync('packages').flatMap(withNeeds));
  return [...folders].map((folder) => ({ folder, manifest: readJson(`packages/${folder}/package.json`) }));
}
