// Installs txwire as its users do, outside the checkout. It needs a registry and a build: run `pnpm test:packaging`.
import assert from 'node:assert/strict';
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sharedServer, tempFolder } from '@txwire/testing';
import { build } from 'esbuild';
import { OLDEST_CLIENTS } from '../../packages/core/src/model/clients.ts';
import { FULL } from '../support/matrix.ts';
import { createApp, environment, reuseSqliteBuild, run } from './packaging/project.ts';
import { WAYS } from './packaging/ways.ts';
import { CLIENTS, entryPointsOf, manifestIn, PACKAGES, ROOT } from './packaging/workspace.ts';

const ENTRY_POINTS = PACKAGES.flatMap(entryPointsOf);
const USED = ['amqplib', 'bullmq', 'ioredis', 'pg'];
const tested = (...names: string[]) =>
  names.map((name) => `${name}@${manifestIn(join(ROOT, 'node_modules', name)).version}`);

const OLDEST = [
  ...USED.map((name) => `${name}@${OLDEST_CLIENTS[name]}`),
  ...['@opentelemetry/api@1.4.1', '@types/amqplib@0.10.0', '@types/node@20.11.0', '@types/pg@8.11.0'],
  // The types of later releases of this part of pg need TypeScript 5.7.
  'pg-protocol@1.6.0',
  ...['jest@29.7.0', 'typescript@5.4.5'],
];
const NEWEST = [
  ...tested(...CLIENTS, '@types/better-sqlite3', '@types/node', '@types/pg'),
  ...tested('@nestjs/common', '@nestjs/core', 'rxjs'),
  ...['@opentelemetry/api@1.10.0', 'jest@30.5.2', 'typescript@5.9.3', 'vitest@4.1.12'],
];
const nest = (version: string, ...names: string[]) => names.map((name) => `@nestjs/${name}@${version}`);
const WITH_NEST = ['nestjs-cls@6.3.1', '@nestjs-cls/transactional@3.3.0', 'amqp-connection-manager@4.1.14'];
const OLDEST_NEST = [
  ...nest(OLDEST_CLIENTS['@nestjs/core'], 'common', 'core', 'microservices', 'terminus', 'testing'),
  ...[...WITH_NEST, 'reflect-metadata@0.1.13', 'rxjs@7.8.2'],
];
const NEWEST_NEST = [
  ...['@nestjs/microservices@12.6.3', '@nestjs/terminus@12.2.0', '@nestjs/testing@12.8.0', 'reflect-metadata@0.2.2'],
  ...[...WITH_NEST, ...tested('esbuild')],
];

/** Each client, in a version that txwire cannot use, and the package that would load it. */
const TOO_OLD = [
  ['amqplib', '0.8.0', 'adapter-rabbitmq'],
  ['better-sqlite3', '7.6.2', 'store-sqlite'],
  ['bullmq', '4.18.0', 'adapter-bullmq'],
  ['ioredis', '4.28.5', 'adapter-redis'],
  ['mysql2', '3.9.8', 'store-mysql'],
  ['nats', '1.4.12', 'adapter-nats'],
  ['pg', '8.7.3', 'store-postgres'],
];

/** The clients are CommonJS. They require Node's own modules, and the first BullMQ 5 reads `__dirname`. */
const COMMONJS_GLOBALS = `
const require = process.getBuiltinModule('module').createRequire(import.meta.url);
const __dirname = import.meta.dirname;`;

/** These take minutes in all, so only `.ci/full` and `pnpm test:packaging` run them. */
const [inFull, groupInFull] = FULL ? [it, describe] : [it.skip, describe.skip];

before(async () => {
  const servers = await Promise.all(['rabbitmq', 'postgres', 'redis'].map((kind) => sharedServer(kind)));
  [environment.AMQP_URL, environment.DATABASE_URL, environment.REDIS_URL] = servers.map(({ url }) => url);
});

for (const [way, prepare] of Object.entries(WAYS)) {
  // One app goes through each set of clients, as an install from a git URL is slow.
  describe(`installed from ${way}`, function () {
    this.timeout(300_000);
    let scratch, app, source;
    // TypeScript 5 is slow, and both ways have the same declarations, so only one gets every setting.
    const everySetting = way === 'tarballs';

    before(async () => {
      scratch = await tempFolder();
      await reuseSqliteBuild(scratch.path);
      source = await prepare(scratch.path);
      app = createApp(join(scratch.path, 'app'));
      await app.install(...OLDEST);
      await app.install(...source.specs);
    });
    after(() => scratch?.remove());

    async function compile(compiler: string, module: string, files: string[], target = 'es2022') {
      const checks = { strict: true, skipDefaultLibCheck: true, noEmit: true };
      const compilerOptions = { module, target, types: ['node'], esModuleInterop: true, ...checks };
      app.write('tsconfig.json', JSON.stringify({ compilerOptions, files }));
      assert.equal(await app.run(compiler), '');
    }

    function runsNest(release: number, packages: string[], jest: object) {
      if (!everySetting) return;
      it(`runs a NestJS ${release} app, compiled to CommonJS, by itself and under Jest`, async () => {
        // Otherwise npm looks up each of Terminus's optional peers, and all of theirs. The next install takes these out.
        await app.install('--no-save', '--legacy-peer-deps', ...packages);
        assert.equal(await app.run(join(ROOT, 'node_modules/.bin/tsc'), '-p', 'nestjs'), '');
        await Promise.all([
          app.run('node', '--eval', "Object.values(require('./nestjs/scenarios.js').scenarios)[0]()"),
          app.tool('jest', '--config', JSON.stringify(jest), 'nest.test.js'),
        ]);
      });
    }

    describe('beside the oldest clients', () => {
      it("brings no client, and shares the app's OpenTelemetry API", async () => {
        assert.deepEqual(CLIENTS.filter(app.has), USED);
        const copies = await app.run('npm', 'ls', '--all', '--parseable', '@opentelemetry/api');
        assert.equal(copies.trim().split('\n').length, 1, copies);
      });

      it('runs under Jest 29', () => app.tool('jest', 'jest.test.js'));

      for (const module of everySetting ? ['commonjs', 'node16', 'nodenext'] : ['commonjs']) {
        inFull(`compiles under TypeScript 5.4 as ${module}, with no error in a declaration file`, async () => {
          cpSync(join(app.path, 'typed.ts'), join(app.path, 'typed.mts'));
          const files = module === 'commonjs' ? ['typed.ts'] : ['typed.ts', 'typed.mts'];
          await compile('node_modules/.bin/tsc', module, files, 'es2020');
        });
      }

      for (const [format, file, js] of [
        ['cjs', 'main.cjs', ''],
        ['esm', 'main.mjs', COMMONJS_GLOBALS],
      ]) {
        inFull(`runs from an esbuild bundle in ${format}, with no node_modules`, async () => {
          const folder = join(scratch.path, format);
          const options = { bundle: true, platform: 'node', format, banner: { js }, outfile: join(folder, file) };
          const { warnings } = await build({ ...options, entryPoints: [join(app.path, 'main.js')] });
          assert.deepEqual(warnings, []);
          cpSync(join(app.path, 'triggers.yaml'), join(folder, 'triggers.yaml'));
          assert.equal(await run(folder, 'node', file), '7\n');
        });
      }

      it('needs SQLite for no command but the demo, which says so', async () => {
        const order = '{"cents":500,"lines":[{"sku":"tea-1"}]}';
        const verdict = await app.tool('txwire', 'triggers', 'test', 'orders', order, '--file', 'triggers.yaml');
        assert.match(verdict, /review/);
        await assert.rejects(app.tool('txwire', 'demo'), /npm install .*better-sqlite3/);
      });

      it('carries the licences, and no tests', () => {
        for (const home of source.homes) {
          const folder = join(app.path, 'node_modules', home);
          assert.equal(readFileSync(join(folder, 'LICENSE'), 'utf8'), readFileSync(join(ROOT, 'LICENSE'), 'utf8'));
          const strays = readdirSync(folder, { recursive: true, encoding: 'utf8' })
            .filter((path) => !path.includes('node_modules'))
            .filter((path) => /(^|\/)(test|src)\/|\.test\.|tsbuildinfo$/.test(path));
          assert.deepEqual(strays, []);
        }
        const others = readFileSync(join(app.path, 'node_modules/@txwire/core/dist/THIRD-PARTY-NOTICES'), 'utf8');
        assert.match(others, /cel-js.*Copyright/s);
      });

      runsNest(10, OLDEST_NEST, { transform: {} });
    });

    groupInFull('beside pg alone', () => {
      before(() => app.run('npm', 'uninstall', 'amqplib', '@types/amqplib', 'bullmq', 'ioredis'));

      it('keeps the type of tx.db', () => compile('node_modules/.bin/tsc', 'commonjs', ['typed-postgres.ts']));
    });

    (everySetting ? describe : groupInFull)('beside the newest clients', () => {
      before(async () => {
        await app.run('npm', 'pkg', 'delete', 'dependencies.pg-protocol');
        await app.install(...NEWEST);
      });

      it("gives the sources' exports to both import and require", async () => {
        const expected = {};
        for (const entry of ENTRY_POINTS) expected[entry] = Object.keys(await import(entry));
        assert.deepEqual(JSON.parse(await app.run('node', 'load.js', ...ENTRY_POINTS)), expected);
      });

      inFull('runs under Jest 30', () => app.tool('jest', 'jest.test.js', '--testNamePattern', '^(?!.*is missing)'));

      inFull("knows SQLite's errors in the second Jest file of a process", () => {
        cpSync(join(app.path, 'sqlite.test.js'), join(app.path, 'sqlite-again.test.js'));
        return app.tool('jest', '--runInBand', 'sqlite.test.js', 'sqlite-again.test.js');
      });

      inFull('runs under Vitest', () => app.tool('vitest', 'run', 'vitest.spec.mjs'));

      for (const [version, compiler] of [
        ...(everySetting ? [['5.9', 'node_modules/.bin/tsc']] : []),
        ['7', join(ROOT, 'node_modules/.bin/tsc')],
      ]) {
        inFull(`has every public type under TypeScript ${version}, with no error in a declaration file`, async () => {
          const everyEntry = ENTRY_POINTS.map((entry, index) => `export * as entry${index} from '${entry}';`);
          const text = readFileSync(new URL('types/public.ts', import.meta.url), 'utf8');
          const files = ['public.mts', 'public.cts'];
          for (const file of files) app.write(file, [text, ...everyEntry].join('\n'));
          cpSync(new URL('types/clients.ts', import.meta.url), join(app.path, 'clients.ts'));
          await compile(compiler, 'nodenext', [...files, 'clients.ts']);
        });
      }

      it("runs from a bundle that has no `require`, and knows another copy's PermanentError", async () => {
        const options = { bundle: true, platform: 'node', format: 'esm', external: ['better-sqlite3'] };
        await build({ ...options, entryPoints: [join(app.path, 'sqlite.mjs')], outfile: join(app.path, 'bundle.mjs') });
        assert.deepEqual(JSON.parse(await app.run('node', 'bundle.mjs')), { reason: 'failed', attempts: 1 });
      });

      inFull('runs txwire demo', async () => {
        const report = JSON.parse(await app.run('npx', '--no', 'txwire', 'demo', '--json'));
        assert.deepEqual([report.ok, report.store], [true, 'sqlite']);
        assert.ok(report.without.doubled > 0);
      });

      runsNest(12, NEWEST_NEST, {
        transform: { '/@nestjs/.*js$': './nestjs/to-commonjs.js' },
        transformIgnorePatterns: [],
      });
    });

    groupInFull('beside clients that are too old', () => {
      before(async () => {
        await app.run('npm', 'pkg', 'delete', 'dependencies.vitest', 'dependencies.jest');
        const clients = TOO_OLD.map(([client, version]) => `${client}@${version}`);
        // That better-sqlite3 does not compile on today's Node, and is never loaded.
        await app.install('--ignore-scripts', ...clients, '@opentelemetry/api@1.0.4', 'testcontainers@9.12.0');
      });

      it('is in conflict with none of them', () => app.run('npm', 'ls', '--all'));

      it('loads the packages that need none of them', () =>
        app.run('node', 'load.js', '@txwire/core', '@txwire/http', '@txwire/sagas', '@txwire/cli', '@txwire/testing'));

      // The tarball of @txwire/testing brings its own.
      if (way !== 'tarballs') {
        it('names the version of testcontainers that Docker needs', async () => {
          const start = "require('@txwire/testing').startServer('redis', { backend: 'docker' })";
          await assert.rejects(app.run('node', '--eval', start), /needs testcontainers 11.14.0 or later, and 9.12.0/);
        });
      }

      for (const [client, version, folder] of TOO_OLD) {
        it(`names the version of ${client} that @txwire/${folder} needs`, async () => {
          const message = `txwire needs ${client} ${OLDEST_CLIENTS[client]} or later, and ${version} is installed`;
          await assert.rejects(app.run('node', 'load.js', `@txwire/${folder}`), new RegExp(message));
        });
      }
    });
  });
}
