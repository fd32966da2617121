import { randomBytes } from 'node:crypto';
import { freePort } from '../free-port.ts';
import { startProcess } from './process.ts';
import { findProgram } from './programs.ts';
import type { Recipe, ServerKind } from './types.ts';

const redis: Recipe = {
  image: 'redis:8-alpine',
  program: 'redis-server',
  otherPrograms: ['valkey-server'],
  debianPackage: 'redis-server',
  ready: /Ready to accept connections/,
  url: (port) => `redis://127.0.0.1:${port}`,
  args: ({ dir }) => [`${dir}/server.conf`],
  config: ({ dir, host, port }) => [
    `bind ${host}`,
    `port ${port}`,
    `dir "${dir}/data"`,
    'protected-mode no',
    'save ""',
    'appendonly yes',
    'appendfsync always',
    'maxmemory-policy noeviction',
  ],
};

const nats: Recipe = {
  image: 'nats:2.11-alpine',
  program: 'nats-server',
  debianPackage: 'nats-server',
  ready: /Server is ready/,
  url: (port) => `nats://127.0.0.1:${port}`,
  args: ({ dir }) => ['-c', `${dir}/server.conf`],
  config: ({ dir, host, port }) => [`listen: "${host}:${port}"`, `jetstream { store_dir: "${dir}/data" }`],
};

const postgres: Recipe = {
  image: 'postgres:17-alpine',
  program: 'postgres',
  debianPackage: 'postgresql',
  user: 'postgres',
  ready: /database system is ready to accept/,
  // As abrupt as SIGKILL for the data, but it gives the shared memory back.
  killSignal: 'SIGQUIT',
  url: (port) => `postgres://postgres@127.0.0.1:${port}/postgres`,
  setup: ({ dir }) => [
    'initdb',
    '-D',
    `${dir}/data`,
    '-U',
    'postgres',
    '-A',
    'trust',
    '-E',
    'UTF8',
    '--no-locale',
    '-N',
  ],
  args: ({ dir }) => ['-D', `${dir}/data`, '-c', `config_file=${dir}/server.conf`],
  files: { 'pg_hba.conf': 'host all all all trust\nhost replication all all trust\n' },
  config: ({ dir, host, port }) => [
    `listen_addresses = '${host}'`,
    `port = ${port}`,
    `hba_file = '${dir}/pg_hba.conf'`,
    "unix_socket_directories = ''",
    "lc_messages = 'C'",
    'fsync = on',
    'max_connections = 1000',
  ],
};

/** MySQL and MariaDB differ in how they fill an empty data folder. A `mysqld` may be either. */
const FILL_MYSQL = `if mysqld --version 2>/dev/null | grep -qv MariaDB
  then mysqld "$1" --initialize-insecure
  else mariadb-install-db "$1" --skip-test-db --innodb-flush-log-at-trx-commit=0; fi`;

const mysql: Recipe = {
  image: 'mysql:8.4',
  program: 'mysqld',
  otherPrograms: ['mariadbd'],
  debianPackage: 'mariadb-server',
  ready: /ready for connections/,
  url: (port) => `mysql://test@127.0.0.1:${port}/test`,
  setup: ({ dir }) => ['/bin/sh', '-c', FILL_MYSQL, 'sh', `--defaults-file=${dir}/server.conf`],
  args: ({ dir }) => [`--defaults-file=${dir}/server.conf`, '--user=root', `--init-file=${dir}/init.sql`],
  files: {
    'init.sql': `create database if not exists test character set utf8mb4;
create user if not exists test;
grant all on *.* to test with grant option;
`,
  },
  config: ({ dir, host, port }) => [
    '[mysqld]',
    `bind-address = ${host}`,
    `port = ${port}`,
    `datadir = "${dir}/data"`,
    `tmpdir = "${dir}"`,
    `socket = "${dir}/socket"`,
    `pid-file = "${dir}/server.pid"`,
    'secure-file-priv = ""',
    'skip-name-resolve',
    'skip-log-bin',
    'loose-mysqlx = off',
    'performance-schema = off',
    'loose-innodb-log-file-size = 32M',
    'innodb-flush-log-at-trx-commit = 1',
    'max-connections = 1000',
  ],
};

const rabbitmq: Recipe = {
  image: 'rabbitmq:4.2-alpine',
  program: 'rabbitmq-server',
  debianPackage: 'rabbitmq-server',
  ready: /Server startup complete/,
  url: (port) => `amqp://guest:guest@127.0.0.1:${port}`,
  args: () => [],
  // One cookie and one port mapper for all of this process's nodes, so that they can form a cluster.
  files: { enabled_plugins: '[].\n', '.erlang.cookie': randomBytes(16).toString('hex') },
  config: ({ host, port }) => [
    `listeners.tcp.1 = ${host}:${port}`,
    'loopback_users = none',
    'log.console = true',
    'log.console.level = info',
    'log.file = false',
  ],
  env: ({ dir, port }) => ({
    HOME: dir,
    // Idle schedulers would otherwise spin, and starve the tests on a small machine.
    ERL_AFLAGS: '+sbwt none +sbwtdcpu none +sbwtdio none -kernel inet_dist_use_interface {127,0,0,1}',
    ERL_CRASH_DUMP_SECONDS: '0',
    ERL_EPMD_ADDRESS: '127.0.0.1',
    RABBITMQ_NODENAME: `rabbit${port}@localhost`,
    RABBITMQ_CONF_ENV_FILE: `${dir}/rabbitmq-env.conf`,
    RABBITMQ_CONFIG_FILE: `${dir}/server.conf`,
    RABBITMQ_CONFIG_FILES: `${dir}/conf.d`,
    RABBITMQ_ADVANCED_CONFIG_FILE: `${dir}/advanced.config`,
    RABBITMQ_ENABLED_PLUGINS_FILE: `${dir}/enabled_plugins`,
    RABBITMQ_MNESIA_BASE: `${dir}/data`,
    RABBITMQ_LOG_BASE: `${dir}/log`,
    RABBITMQ_PID_FILE: `${dir}/server.pid`,
  }),
  async isolate() {
    portMapper ??= startPortMapper();
    return { ERL_EPMD_PORT: String(await portMapper), RABBITMQ_DIST_PORT: String(await freePort()) };
  },
};

let portMapper: Promise<number> | undefined;

/** Left to itself, Erlang starts an epmd that stays for ever. */
async function startPortMapper(): Promise<number> {
  const port = await freePort();
  const epmd = await findProgram('epmd', 'rabbitmq-server');
  await startProcess(epmd, ['-d', '-address', '127.0.0.1', '-port', String(port)], { ready: /epmd running/ });
  return port;
}

export const recipes: Readonly<Record<ServerKind, Recipe>> = { rabbitmq, redis, nats, postgres, mysql };
