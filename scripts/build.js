// Builds each package in place. scripts/build-package.js says what that makes.
import { buildPackage } from './build-package.js';
import { packagesInOrder } from './workspace.js';

for (const { folder, manifest } of packagesInOrder()) await buildPackage(folder, manifest, `packages/${folder}/dist`);
