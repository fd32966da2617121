import assert from 'node:assert/strict';
import type { RowSet } from '@txwire/core/adapter';
import { type Case, claimOf, commitClaim, held, holding, message, NAMESPACE, put } from './store-kit.ts';

export const pollCases: Case[] = [
  {
    title: 'answers a poll in the order of its questions',
    async run({ store }) {
      await commitClaim(store, claimOf([], { entries: [{ id: 'a', keepUntil: 10 }] }));
      await store.write({
        enqueue: [message('a', { dueAt: 10 }), message('b', { sender: 'other' })],
        ...holding([held('a', { dueAt: 10 }), held('b', { namespace: 'other' })]),
        records: [put('a', { version: 'v9' }), put('b', { table: 'sent', dueAt: 10 })],
      });
      const due: RowSet[] = [
        { table: 'held', namespace: 'other' },
        { table: 'outbox', namespace: 'shop' },
        { table: 'held', namespace: NAMESPACE },
        { table: 'ledger', namespace: '' },
        { table: 'state', namespace: NAMESPACE },
        { table: 'sent', namespace: NAMESPACE },
        { table: 'outbox', namespace: 'other' },
        { table: 'held', namespace: NAMESPACE },
      ];
      const watch = ['b', 'a'].map((key) => ({ namespace: NAMESPACE, key }));
      for (const late of [false, true]) {
        assert.deepEqual(await store.poll({ due, watch, now: late ? 10 : 9 }), {
          due: [false, late, late, late, false, late, true, late],
          watch: [null, 'v9'],
        });
      }
      assert.deepEqual(await store.poll({ due: [], watch: [], now: 0 }), { due: [], watch: [] });
    },
  },
];
