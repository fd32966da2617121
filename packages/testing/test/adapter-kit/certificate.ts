import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { findProgram, tempFolder } from '@txwire/testing';

/** A certificate for the loopback address that is its own authority. */
export async function selfSigned(): Promise<{ cert: string; key: string }> {
  await using folder = await tempFolder();
  const command = 'req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -days 1 -subj /CN=localhost -addext';
  const names = 'subjectAltName=IP:127.0.0.1,DNS:localhost';
  execFileSync(await findProgram('openssl'), [...command.split(' '), names], { cwd: folder.path, stdio: 'pipe' });
  const read = (name: string) => readFileSync(`${folder.path}/${name}`, 'utf8');
  return { cert: read('cert'), key: read('key') };
}
