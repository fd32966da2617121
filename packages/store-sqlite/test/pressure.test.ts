import assert from 'node:assert/strict';
import { copyFileSync, cpSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { txwire } from '@txwire/core';
import { sqlite } from '../src/index.ts';
import { temporaryFile } from './support.ts';

describe('sqlite beside others', () => {
  let file;
  const opened = [];
  const open = async (store) => opened[opened.push(await store.open({ onError: assert.fail })) - 1];

  beforeEach(() => {
    file = temporaryFile();
  });
  afterEach(async () => {
    for (const each of opened.splice(0)) await each.close();
    file.remove();
  });

  it('refuses to join a Database from a second copy of better-sqlite3', async () => {
    const require = createRequire(import.meta.url);
    const [original, copy] = [dirname(require.resolve('better-sqlite3')), join(dirname(file.path), 'copy')];
    const nativeBinding = join(copy, 'better_sqlite3.node');
    cpSync(original, copy, { recursive: true });
    copyFileSync(join(original, '../build/Release/better_sqlite3.node'), nativeBinding);
    const bus = await txwire({ name: 'shop', store: sqlite(file.path) });
    const app = new (require(copy))(file.path, { nativeBinding });
    opened.push(app, bus);
    await assert.rejects(
      bus.join(app.exec('begin'), () => assert.fail('The callback ran')),
      { code: 'UNSUPPORTED', message: /another copy of better-sqlite3.*npm ls better-sqlite3/ },
    );
  });

  const late = { code: 'STORE_UNAVAILABLE', message: /timeoutMs \(50\)/ };

  it('ends each wait behind an open transaction at timeoutMs, and goes on afterwards', async () => {
    const store = await open(sqlite(file.path, { timeoutMs: 50 }));
    const session = await store.session();
    await session.begin({});
    await Promise.all([store.session(), store.write({}), store.write({})].map((call) => assert.rejects(call, late)));
    await session.commit({});
    session.release();
    await store.write({});
    await (await store.session()).begin({});
  });

  it('ends the waits of an in-memory database too', async () => {
    const shared = sqlite(':memory:', { timeoutMs: 50 });
    const [first, second] = [await open(shared), await open(shared)];
    const session = await first.session();
    await session.begin({});
    await assert.rejects(second.get('ledger', 'billing', ['a']), late);
    await assert.rejects((await second.session()).begin({}), late);
    session.release();
    assert.deepEqual(await second.get('ledger', 'billing', ['a']), []);
  });
});
