import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { describeError, TxwireError } from '@txwire/core/adapter';
import { requireImage } from './docker-backend.ts';

type Backend = 'process' | 'docker';

const refusals = new Map<string, Promise<string | undefined>>();

/** The backend that was asked for, or else Docker if it can supply the image. */
export async function chooseBackend(option: Backend | undefined, image: string): Promise<Backend> {
  const wanted = option ?? (process.env.TXWIRE_SERVERS || undefined);
  if (wanted !== undefined && wanted !== 'process' && wanted !== 'docker') {
    const source = option ? 'startServer(): "backend"' : 'TXWIRE_SERVERS';
    throw new TxwireError('INVALID_OPTION', `${source} must be "process" or "docker", not "${wanted}"`);
  }
  if (wanted === 'process' || (!wanted && !mayHaveDocker())) return 'process';

  if (!refusals.has(image))
    refusals.set(
      image,
      requireImage(image).then(() => undefined, describeError),
    );
  const refusal = await refusals.get(image);
  if (refusal && wanted) throw new TxwireError('UNSUPPORTED', `Docker cannot supply ${image}: ${refusal}`);
  return refusal ? 'process' : 'docker';
}

/** Loading Testcontainers is slow, so first look for any of the places where it would find an engine. */
function mayHaveDocker(): boolean {
  const { DOCKER_HOST, XDG_RUNTIME_DIR = `/run/user/${process.getuid?.()}` } = process.env;
  const signs = [
    '/var/run/docker.sock',
    `${XDG_RUNTIME_DIR}/docker.sock`,
    `${homedir()}/.docker/run/docker.sock`,
    `${homedir()}/.docker/desktop/docker.sock`,
    `${homedir()}/.testcontainers.properties`,
  ];
  return Boolean(DOCKER_HOST) || signs.some(existsSync);
}
