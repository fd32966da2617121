import { PassThrough, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { checkClient } from '@txwire/core/adapter';
import type { StartedTestContainer } from 'testcontainers';
import { atExit } from './janitor.ts';
import { loadPeer } from './peers.ts';
import { untilReady } from './process.ts';
import type { Command, Instance, Plan, Recipe } from './types.ts';

const SEED = '/txwire-seed';
const DIR = '/tmp/txwire';
/** The server waits for this file. One that ended before Testcontainers had seen its ports would give only a timeout. */
const GO = '/txwire-go';
const STARTING = 'txwire: starting';

async function loadTestcontainers() {
  const name = 'testcontainers';
  const library = await loadPeer<typeof import('testcontainers')>(name);
  const { default: manifest } = await import(`${name}/package.json`, { with: { type: 'json' } });
  checkClient(name, manifest.version);
  return library;
}

/** Rejects unless an engine on this machine has the image, or can pull it. */
export async function requireImage(image: string): Promise<void> {
  const { getContainerRuntimeClient, ImageName } = await loadTestcontainers();
  const client = await getContainerRuntimeClient();
  const { host } = client.info.containerRuntime;
  if (host !== 'localhost' && host !== '127.0.0.1') throw new Error(`its ports are on ${host}, not on loopback`);
  await client.image.pull(ImageName.fromString(image));
}

/** Runs a server in a container. The image needs only `sh`, `cp`, `mkdir`, `sleep` and the server's programs on its PATH. */
export async function dockerInstance(
  recipe: Recipe,
  planAt: (dir: string, host: string) => Plan,
  image: string,
  port: number,
): Promise<Instance> {
  const { GenericContainer, getContainerRuntimeClient, Wait } = await loadTestcontainers();

  /** Testcontainers would publish the port on every interface, and these servers have no secret password. */
  class LoopbackContainer extends GenericContainer {
    withLoopbackPort(port: number): this {
      this.withExposedPorts({ container: port, host: port });
      this.hostConfig.PortBindings = { [`${port}/tcp`]: [{ HostIp: '127.0.0.1', HostPort: String(port) }] };
      return this;
    }
  }

  const { dockerode } = (await getContainerRuntimeClient()).container;
  const plan = planAt(DIR, '0.0.0.0');
  let current: { started: StartedTestContainer; cancelCleanup(): void } | undefined;

  function started(): StartedTestContainer {
    if (!current) throw new Error(`The container for ${image} did not start`);
    return current.started;
  }
  const container = () => dockerode.getContainer(started().getId());
  const isRunning = async () => (await container().inspect()).State.Running;

  async function create(): Promise<void> {
    const started = await new LoopbackContainer(image)
      .withLoopbackPort(port)
      .withUser(recipe.user ?? 'root')
      .withEnvironment(plan.env)
      .withCopyContentToContainer(
        Object.entries(plan.files).map(([name, content]) => ({
          content: Readable.from([Buffer.from(content)]),
          target: `${SEED}/${name}`,
          mode: 0o644,
        })),
      )
      .withEntrypoint(['sh', '-c'])
      .withCommand([bootScript(plan)])
      .withWaitStrategy(Wait.forLogMessage(STARTING))
      .start();
    // Testcontainers' own reaper does this too, unless it is turned off.
    current = { started, cancelCleanup: atExit('docker rm --force --volumes "$1"', [started.getId()]) };
    await started.copyContentToContainer([{ content: 'go', target: GO, mode: 0o644 }]);
  }

  async function allLogs(): Promise<string[]> {
    const framed = Readable.from([await container().logs({ stdout: true, stderr: true })]);
    const plain = new PassThrough();
    dockerode.modem.demuxStream(framed, plain, plain);
    framed.on('end', () => plain.end());
    return (await text(plain)).split(`${STARTING}\n`).slice(1);
  }

  async function remove(): Promise<void> {
    await current?.started.stop();
    current?.cancelCleanup();
    current = undefined;
  }

  return {
    async start() {
      const earlierRuns = current ? (await allLogs()).length : 0;
      await (current ? container().start() : create());
      await untilReady(image, recipe.ready, async () => ({
        ended: !(await isRunning()),
        output: (await allLogs())[earlierRuns] ?? '',
      }));
    },
    async kill() {
      if (!current || !(await isRunning())) return;
      await container().kill();
      await container().wait();
    },
    freeze: () => container().pause(),
    thaw: () => container().unpause(),
    logs: async () => (await allLogs()).at(-1) ?? '',
    async exec(command) {
      const { exitCode, stdout, output } = await started().exec([...command]);
      if (exitCode !== 0) throw new Error(`${command[0]} ended with code ${exitCode}:\n${output}`);
      return stdout;
    },
    wipe: remove,
    remove,
  };
}

/** The first start copies the files, so that the server's own account has them to itself. */
function bootScript({ setup = ['mkdir', '-p', `${DIR}/data`], command }: Plan): string {
  const quote = (words: Command) => words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(' ');
  return `exec 2>&1; set -e; echo '${STARTING}'; umask 077
    until [ -e ${GO} ]; do sleep 0.05; done
    if [ ! -d ${DIR} ]; then cp -R ${SEED} ${DIR}; ${quote(setup)}; fi
    cd ${DIR}; exec ${quote(command)}`;
}
