// Installs txwire as its users do, outside the checkout. It needs a registry and a build: run `pnpm test:packaging`.
import assert from 'node:assert/strict';
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { pathToFileURL } from 'node:url';
import { tempFolder } from '@txwire/testing';
import { createApp, reuseSqliteBuild, run } from './packaging/app.ts';
import { ALL_CLIENTS, manifestIn, PACKAGES, ROOT } from './packaging/workspace.ts';

const fixture = (path: string) => readFileSync(new URL(path, import.meta.url), 'utf8');
const ENTRY_POINTS = PACKAGES.flatMap(({ name, exports }) =>
  Object.keys(exports).map((path) => posix.join(name, path)),
);
const tested = (...names: string[]) =>
  names.map((name) => `${name}@${manifestIn(join(ROOT, 'node_modules', name)).version}`);

/** Each gives what to install first, for the demo, and what to add for every other package. */
const WAYS = {
  async tarballs(scratch: string) {
    await run(ROOT, 'pnpm', '--filter', '@txwire/*', 'pack', '--pack-destination', scratch);
    const tarball = ({ folder, version }) => join(scratch, `txwire-${folder}-${version}.tgz`);
    const first = PACKAGES.filter(({ folder }) => ['core', 'store-sqlite', 'cli'].includes(folder));
    return { first: first.map(tarball), rest: PACKAGES.map(tarball), homes: PACKAGES.map(({ name }) => name) };
  },

  async 'a git URL'(scratch: string) {
    // The files as they are now, committed or not.
    const repository = join(scratch, 'repository');
    const files = await run(ROOT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
    for (const file of files.split('\0')) {
      if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(repository, file));
    }
    await run(repository, 'git', 'init');
    await run(repository, 'git', 'add', '.');
    await run(repository, 'git', '-c', 'user.name=test', '-c', 'user.email=test@localhost', 'commit', '-m', 'Snapshot');
    const rest = tested('amqplib', 'bullmq', 'ioredis', 'nats', 'pg');
    return { first: [`git+${pathToFileURL(repository)}`], rest, homes: ['txwire'] };
  },
};

for (const [way, prepare] of Object.entries(WAYS)) {
  describe(`installed from ${way}`, function () {
    this.timeout(900_000);
    let scratch, app, source;

    before(async () => {
      scratch = await tempFolder();
      await reuseSqliteBuild(scratch.path);
      source = await prepare(scratch.path);
      app = createApp(join(scratch.path, 'app'));
      await app.install(...source.first);
    });
    after(() => scratch?.remove());

    it('brings no client but SQLite', () => {
      const clients = [...ALL_CLIENTS, 'testcontainers'].filter((name) =>
        existsSync(join(app.path, 'node_modules', name)),
      );
      assert.deepEqual(clients, ['better-sqlite3']);
    });

    it('runs txwire demo', async () => {
      const report = JSON.parse(await app.run('npx', '--no', 'txwire', 'demo', '--json'));
      assert.deepEqual([report.ok, report.store], [true, 'sqlite']);
      assert.ok(report.without.doubled > 0);
    });

    it('sends and receives', async () => {
      app.write('send.cjs', fixture('packaging/send.cjs'));
      assert.deepEqual(JSON.parse(await app.run('node', 'send.cjs')), { cents: 900 });
    });

    describe('with every client', () => {
      before(() => app.install(...source.rest, ...tested('@types/node', '@types/pg', '@types/better-sqlite3')));

      it("gives the sources' exports to both import and require", async () => {
        app.write('load.cjs', fixture('packaging/load.cjs'));
        const expected = {};
        for (const entry of ENTRY_POINTS) expected[entry] = Object.keys(await import(entry));
        assert.deepEqual(JSON.parse(await app.run('node', 'load.cjs', ...ENTRY_POINTS)), expected);
      });

      it('has types in both, with no error in a declaration file', async () => {
        const everyEntry = ENTRY_POINTS.map((entry, index) => `export * as entry${index} from '${entry}';`);
        const files = ['app.mts', 'app.cts'];
        for (const file of files) app.write(file, [fixture('types/public.ts'), ...everyEntry].join('\n'));
        const compilerOptions = { module: 'nodenext', target: 'es2023', types: ['node'], strict: true, noEmit: true };
        app.write('tsconfig.json', JSON.stringify({ compilerOptions, files }));
        assert.equal(await app.run(join(ROOT, 'node_modules/.bin/tsc')), '');
      });

      it('carries the licence and the assets, and no tests', () => {
        for (const home of source.homes) {
          const folder = join(app.path, 'node_modules', home);
          assert.equal(readFileSync(join(folder, 'LICENSE'), 'utf8'), readFileSync(join(ROOT, 'LICENSE'), 'utf8'));
          const strays = readdirSync(folder, { recursive: true, encoding: 'utf8' })
            .filter((path) => !path.includes('node_modules'))
            .filter((path) => /(^|\/)(test|src)\/|\.test\.|\.tsbuildinfo$/.test(path));
          assert.deepEqual(strays, []);
        }
        for (const { name, files } of PACKAGES) {
          for (const file of files)
            assert.ok(existsSync(join(app.path, 'node_modules', name, file)), `${name}/${file}`);
        }
      });
    });
  });
}
