// Claims the ids that its rivals also claim, and notes those it wins.
import { sqlite } from '../src/index.ts';

async function main(path: string, count: number): Promise<void> {
  const store = await sqlite(path).open({ onError: console.error });
  const session = await store.session();
  for (let n = 0; n < count; n++) {
    const claim = { namespace: 's', entries: [{ id: `${n}`, keepUntil: 1 }], probes: [], spans: [], held: [] };
    const begun = await session.begin({ claim, lazy: true });
    if (begun === 'busy') throw new Error('SQLite never answers busy');
    begun.db.exec('create table if not exists notes (value)');
    if (begun.existing.length === 0) begun.db.prepare('insert into notes values (?)').run(n);
    await session.commit({});
  }
  await store.close();
}

void main(String(process.argv[2]), Number(process.argv[3]));
