// What the manifests promise. packaging.check.ts makes real installs, and needs a registry.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join } from 'node:path';
import { checkClient, OLDEST_CLIENTS } from '../../packages/core/src/model/clients.ts';
import { CLIENTS, manifestIn, PACKAGES, ROOT } from './packaging/workspace.ts';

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

/** What the build compiles into a package. */
const COMPILED_IN = { core: ['@marcbachmann/cel-js'], cli: ['@txwire/sagas', '@txwire/testing'] };

describe('manifests', () => {
  for (const manifest of PACKAGES) {
    it(`${manifest.name} declares what it imports, and brings no client`, () => {
      const { folder, dependencies = {} } = manifest;
      const undeclared = [...importsOf(folder)].filter((name) => !(name in needsOf(manifest))).sort();
      const brought = CLIENTS.filter((name) => name in dependencies);
      assert.deepEqual({ undeclared, brought }, { undeclared: COMPILED_IN[folder] ?? [], brought: [] });
    });
  }

  it("accept any version of the app's own packages, or none", () => {
    for (const { name, peerDependencies = {}, peerDependenciesMeta } of [...PACKAGES, manifestIn(ROOT)]) {
      for (const [peer, range] of Object.entries(peerDependencies)) {
        if (peer.startsWith('@txwire/')) continue;
        assert.deepEqual([range, peerDependenciesMeta?.[peer]], ['*', { optional: true }], `${name} asks for ${peer}`);
      }
    }
  });

  it('the root, which is what a git URL installs, declares every package and all that they need', () => {
    const expected = Object.fromEntries(PACKAGES.map(({ name, folder }) => [name, `file:dist/${folder}`]));
    for (const [name, range] of PACKAGES.flatMap((manifest) => Object.entries(needsOf(manifest)))) {
      if (name.startsWith('@txwire/')) continue;
      expected[name] ??= range;
      assert.equal(range, expected[name], `two packages ask for different versions of ${name}`);
    }
    // Production installs get the root too, so it leaves this large package of @txwire/testing's to the app.
    expected.testcontainers = '*';
    assert.deepEqual(needsOf(manifestIn(ROOT)), expected);
  });
});

describe('the oldest clients', () => {
  it('are the ones that the tests run on', () => {
    const pinned = manifestIn(join(ROOT, 'integration/oldest')).devDependencies;
    for (const name of ['amqplib', 'bullmq', 'ioredis', 'pg']) assert.equal(pinned[name], OLDEST_CLIENTS[name]);
  });

  it('are compared by number', () => {
    for (const version of ['8.11.0', '8.11.1', '8.100.0', '9.0.0-beta.1', '10.0.0']) checkClient('pg', version);
    for (const version of ['8.10.9', '8.9.0', '7.18.2']) {
      const message = `txwire needs pg 8.11.0 or later, and ${version} is installed. Upgrade pg.`;
      assert.throws(() => checkClient('pg', version), { code: 'UNSUPPORTED', message });
    }
  });
});
