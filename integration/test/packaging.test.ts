// What the manifests promise. packaging.check.ts makes real installs, and needs a registry.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join } from 'node:path';
import { ALL_CLIENTS, CLIENTS, manifestIn, PACKAGES, ROOT } from './packaging/workspace.ts';

const needsOf = (manifest) => ({ ...manifest.dependencies, ...manifest.peerDependencies });

function importsOf(folder: string): Set<string> {
  const sources = readdirSync(join(ROOT, 'packages', folder, 'src'), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8'));
  const found = sources
    .join('\n')
    .matchAll(/(?:^(?:import|export|\})[^'\n]* from |\bimport\()'((?:@[\w-]+\/)?\w[\w:.-]*)/gm);
  return new Set([...found].map(([, name]) => name).filter((name) => !name.startsWith('node:') && !isBuiltin(name)));
}

describe('manifests', () => {
  for (const manifest of PACKAGES) {
    it(`${manifest.name} declares what it imports, and needs only its own client, as a peer`, () => {
      const { folder, dependencies = {}, peerDependencies = {}, peerDependenciesMeta = {} } = manifest;
      const undeclared = [...importsOf(folder)].filter((name) => !(name in needsOf(manifest)));
      const depended = ALL_CLIENTS.filter((name) => name in dependencies);
      const required = ALL_CLIENTS.filter((name) => name in peerDependencies && !peerDependenciesMeta[name]?.optional);
      assert.deepEqual(
        { undeclared, depended, required },
        { undeclared: [], depended: [], required: CLIENTS[folder] ?? [] },
      );
    });
  }

  it('the root, which is what a git URL installs, declares every package and all that they need', () => {
    const expected = Object.fromEntries(PACKAGES.map(({ name, folder }) => [name, `file:dist/${folder}`]));
    for (const [name, range] of PACKAGES.flatMap((manifest) => Object.entries(needsOf(manifest)))) {
      if (name.startsWith('@txwire/')) continue;
      expected[name] ??= range;
      assert.equal(range, expected[name], `two packages ask for different versions of ${name}`);
    }
    assert.deepEqual(needsOf(manifestIn(ROOT)), expected);
  });
});
