import { refuseUnknown, Semaphore, TxwireError } from '@txwire/core/adapter';
import { freePort } from '../free-port.ts';
import { chooseBackend } from './choose-backend.ts';
import { dockerInstance } from './docker-backend.ts';
import { processInstance } from './process-backend.ts';
import { recipes } from './recipes.ts';
import type { Command, Instance, Plan, Recipe, ServerKind, ServerOf, ServerOptions, Site } from './types.ts';

/** Starts a private server, and resolves once it serves. It ends with this process at the latest. */
export async function startServer<K extends ServerKind>(kind: K, options: ServerOptions = {}): Promise<ServerOf<K>> {
  if (!Object.hasOwn(recipes, kind)) {
    const kinds = Object.keys(recipes).join(', ');
    throw new TxwireError('INVALID_OPTION', `startServer(): "${kind}" is not one of ${kinds}`);
  }
  refuseUnknown(options, ['backend', 'image', 'config', 'args', 'setup', 'env', 'files', 'port'], 'startServer()');
  const recipe = recipes[kind];
  const image = options.image ?? (process.env[`TXWIRE_IMAGE_${kind.toUpperCase()}`] || recipe.image);
  const backend = await chooseBackend(options.backend, image);
  const port = options.port ?? (await freePort());
  const planAt = (dir: string, host: string) => plan(recipe, { dir, host, port }, options);
  const instance =
    backend === 'process' ? await processInstance(recipe, planAt) : await dockerInstance(recipe, planAt, image, port);

  const controls = lifecycle(instance);
  await controls.restart().catch(async (error) => {
    await controls.stop();
    throw error;
  });
  return {
    kind,
    backend,
    port,
    url: recipe.url(port),
    ...controls,
    ...(kind === 'rabbitmq' && rabbitTools(instance)),
  } as ServerOf<K>;
}

/** What a shared server offers: nothing that would take it from the other tests. */
export type SharedServer<K extends ServerKind> = Omit<
  ServerOf<K>,
  'kill' | 'restart' | 'freeze' | 'thaw' | 'stop' | typeof Symbol.asyncDispose
>;

const shared = new Map<string, Promise<unknown>>();

/** One server of each kind and image for the whole process, started on first use. Keep tests apart with `uniqueName`. */
export async function sharedServer<K extends ServerKind>(
  kind: K,
  options: Pick<ServerOptions, 'image'> = {},
): Promise<SharedServer<K>> {
  refuseUnknown(options, ['image'], 'sharedServer()');
  const key = `${kind} ${options.image}`;
  if (!shared.has(key)) {
    const starting = startServer(kind, options).then(
      ({ kill, restart, freeze, thaw, stop, [Symbol.asyncDispose]: dispose, ...rest }) => rest,
    );
    shared.set(key, starting);
  }
  return shared.get(key) as Promise<SharedServer<K>>;
}

function rabbitTools(instance: Instance) {
  const ctl = (args: readonly string[]) => instance.exec(['rabbitmqctl', ...args]);
  // The catch is for nodes that keep their declarations in Khepri, and run no Mnesia.
  return { ctl, syncDeclarations: async () => void (await ctl(['eval', 'catch mnesia:sync_log(), ok.'])) };
}

function plan(recipe: Recipe, site: Site, options: ServerOptions): Plan {
  const fill = (text: string) => text.replaceAll('{dir}', () => site.dir).replaceAll('{port}', String(site.port));
  const fillValues = <V>(record: Readonly<Record<string, V>> = {}) =>
    Object.fromEntries(Object.entries(record).map(([name, v]) => [name, typeof v === 'string' ? fill(v) : v]));
  const config = [...recipe.config(site), fill(options.config ?? ''), ''].join('\n');
  return {
    files: { 'server.conf': config, ...recipe.files, ...fillValues(options.files) },
    env: { ...recipe.env?.(site), ...fillValues(options.env) },
    setup: (options.setup?.map(fill) as Command | undefined) ?? recipe.setup?.(site),
    command: [recipe.program, ...recipe.args(site), ...(options.args ?? []).map(fill)],
  };
}

/** Makes the controls safe to call in any order, and at the same time. */
function lifecycle(instance: Instance) {
  const turn = new Semaphore(1);
  let state: 'down' | 'up' | 'frozen' | 'stopped' = 'down';

  async function inTurn(step: () => Promise<void>): Promise<void> {
    const release = await turn.acquire();
    await step().finally(release);
  }

  async function move(from: (typeof state)[], step: () => Promise<void>, to: typeof state): Promise<void> {
    if (!from.includes(state)) return;
    await step();
    state = to;
  }

  const kill = () => move(['up', 'frozen'], instance.kill, 'down');
  const stop = () => inTurn(() => kill().then(() => move(['down'], instance.remove, 'stopped')));

  return {
    kill: () => inTurn(kill),
    freeze: () => inTurn(() => move(['up'], instance.freeze, 'frozen')),
    thaw: () => inTurn(() => move(['frozen'], instance.thaw, 'up')),
    restart: (options: { wipe?: boolean } = {}) =>
      inTurn(async () => {
        refuseUnknown(options, ['wipe'], 'restart()');
        if (state === 'stopped') throw new TxwireError('CLOSED', 'restart(): this server was stopped for good');
        await kill();
        if (options.wipe) await instance.wipe();
        await move(['down'], instance.start, 'up');
      }),
    logs: instance.logs,
    stop,
    [Symbol.asyncDispose]: stop,
  };
}
