import { execFile, execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { TxwireError } from '@txwire/core/adapter';

export const run = promisify(execFile);

const isRoot = process.getuid?.() === 0;
const DEBIAN_POSTGRES = '/usr/lib/postgresql';
const APT_LOCK = '/run/txwire-apt';
const BREW_FORMULAS: Record<string, string> = {
  'mariadb-server': 'mariadb',
  'rabbitmq-server': 'rabbitmq',
  'redis-server': 'redis',
};

/** The ids to run as. Only root can change user, and anyone else has no need to. */
export function accountOf(user: string | undefined): { uid: number; gid: number } | undefined {
  if (!user || !isRoot) return undefined;
  const id = (flag: string) => Number(execFileSync('id', [flag, user], { encoding: 'utf8' }));
  return { uid: id('-u'), gid: id('-g') };
}

/** Where programs are looked for, best first. */
export function searchPath(): string[] {
  const prefix = process.env.TXWIRE_SERVERS_PREFIX;
  if (prefix && !existsSync(join(prefix, 'bin'))) {
    throw new TxwireError('INVALID_OPTION', `TXWIRE_SERVERS_PREFIX is ${prefix}, which has no bin folder`);
  }
  const postgresVersions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES) : [];
  return [
    ...(prefix ? [join(prefix, 'lib/rabbitmq/sbin'), join(prefix, 'bin')] : []),
    // Debian's commands on PATH are wrappers that switch to the system's own RabbitMQ account and folders.
    '/usr/lib/rabbitmq/bin',
    ...(process.env.PATH ?? '').split(delimiter),
    ...postgresVersions.sort((a, b) => Number(b) - Number(a)).map((version) => join(DEBIAN_POSTGRES, version, 'bin')),
    '/usr/sbin',
  ];
}

/**
 * The path of a program. If it is missing, root on Debian or Ubuntu installs `debianPackage`; anyone else gets an
 * error with the line to run.
 */
export function findProgram(name: string, debianPackage: string = name): Promise<string> {
  return findAnyProgram([name], debianPackage);
}

/** As `findProgram`, for one that goes by several names. The folder decides first, and then the order of the names. */
export async function findAnyProgram(names: readonly string[], debianPackage: string): Promise<string> {
  const look = () =>
    searchPath()
      .flatMap((folder) => names.map((name) => join(folder, name)))
      .find(existsSync);
  if (isRoot && existsSync('/etc/debian_version')) {
    const lock = `${APT_LOCK}-${encodeURIComponent(debianPackage)}`;
    if (!look()) await install(debianPackage, lock);
    // Another process may be installing it, and a program is in place before its libraries and its account are.
    else if (existsSync(lock)) await run('flock', [lock, 'true']);
  }
  const path = look();
  if (path) return path;
  const line =
    process.platform === 'darwin'
      ? `brew install ${BREW_FORMULAS[debianPackage] ?? debianPackage}`
      : `sudo apt-get install -y ${debianPackage}`;
  throw new TxwireError('UNSUPPORTED', `${names.join(' or ')} is not installed. Install it with: ${line}`);
}

const INSTALL = `
  [ "$(dpkg-query -W -f '\${db:Status-Status}' "$1" 2>/dev/null)" = installed ] && exit
  apt-get -qq update && apt-get -qq -o DPkg::Lock::Timeout=300 install -y --no-install-recommends "$1"`;

/** Processes take turns, since `apt-get update` fails beside another. */
async function install(debianPackage: string, lock: string): Promise<void> {
  process.stderr.write(`@txwire/testing: installing ${debianPackage} with apt-get\n`);
  // RUNLEVEL asks the package not to start its system-wide service.
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive', RUNLEVEL: '1' };
  // With --close, a service that starts all the same does not keep the locks.
  const inTurn = ['--close', lock, 'flock', '--close', APT_LOCK];
  await run('flock', [...inTurn, 'sh', '-c', INSTALL, 'txwire-install', debianPackage], { env });
}
