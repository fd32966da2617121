import type { Finding } from '@txwire/core/adapter';
import { type Sql, text } from './sql.ts';

type Variables = Record<string, string>;

const RULES: readonly (Finding & { readonly applies: (value: string | undefined, all: Variables) => boolean })[] = [
  {
    setting: 'innodb_flush_log_at_trx_commit',
    applies: (value) => value === '0' || value === '2',
    severity: 'danger',
    problem: 'Commits are not forced to disk, so a crash can lose messages or have them handled twice',
    fix: 'Set innodb_flush_log_at_trx_commit = 1',
  },
  {
    setting: 'sync_binlog',
    applies: (value, { log_bin }) => log_bin === 'ON' && value !== '1',
    severity: 'danger',
    problem: 'A power cut can lose commits from the binary log, and so from recovery and from replicas',
    fix: 'Set sync_binlog = 1',
  },
  {
    setting: 'binlog_format',
    applies: (value, { log_bin }) => log_bin === 'ON' && value === 'STATEMENT',
    severity: 'danger',
    problem: "The server refuses writes at READ COMMITTED, which txwire's own use",
    fix: 'Set binlog_format = ROW',
  },
  {
    setting: 'innodb_doublewrite',
    applies: (value) => value === 'OFF' || value === 'DETECT_ONLY',
    severity: 'danger',
    problem: 'A power cut can leave half-written pages that recovery cannot repair',
    fix: 'Set innodb_doublewrite = ON, unless the storage writes whole pages atomically',
  },
];

const WITHOUT_TRANSACTIONS = `select table_name from information_schema.tables join information_schema.engines using (engine)
  where table_schema = database() and transactions = 'NO' order by 1`;

export async function tablesWithoutTransactions(sql: Sql): Promise<string[]> {
  return (await sql.rows(WITHOUT_TRANSACTIONS)).map(([name]) => text(name));
}

export async function diagnose(sql: Sql): Promise<Finding[]> {
  const names = ['log_bin', ...RULES.map(({ setting }) => setting)];
  const rows = await sql.rows(`show variables where variable_name in ('${names.join("', '")}')`);
  const all: Variables = Object.fromEntries(rows.map((row) => row.map(text)));
  const findings = RULES.flatMap(({ applies, ...finding }) => (applies(all[finding.setting], all) ? [finding] : []));
  const tables = (await tablesWithoutTransactions(sql)).slice(0, 10);
  if (tables.length === 0) return findings;
  const problem = `Writes to these tables cannot roll back, so a retried handler repeats them: ${tables.join(', ')}`;
  return [...findings, { setting: 'engine', severity: 'danger', problem, fix: 'Convert them to InnoDB' }];
}
