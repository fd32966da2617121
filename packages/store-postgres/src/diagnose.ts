import type { Finding } from '@txwire/core/adapter';
import { call } from './sql/call.ts';
import type { Query } from './sql/query.ts';

const RULES: readonly (Finding & { readonly applies: (value: string) => boolean })[] = [
  {
    setting: 'fsync',
    applies: (value) => value === 'off',
    severity: 'danger',
    problem: 'Commits are not forced to disk, so a power cut can lose or corrupt them',
    fix: 'Set fsync = on',
  },
  {
    setting: 'full_page_writes',
    applies: (value) => value === 'off',
    severity: 'danger',
    problem: 'A power cut can leave half-written pages that recovery cannot repair',
    fix: 'Set full_page_writes = on, unless the storage writes whole pages atomically',
  },
  {
    setting: 'synchronous_commit',
    applies: (value) => value === 'off',
    severity: 'danger',
    problem: 'A crash can lose a transaction that the app committed itself, with the messages that joined it',
    fix: 'Set synchronous_commit = on',
  },
];

/** Reads the settings as the store's own connections have them. */
export const diagnosis: Query<Finding[]> = {
  call: call(`select ${RULES.map(({ setting }) => `current_setting('${setting}')`).join(', ')}`),
  parse: ([values]) =>
    RULES.flatMap(({ applies, ...finding }, index) => (applies(values?.[index] ?? '') ? [finding] : [])),
};
