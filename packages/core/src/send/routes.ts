import type { Context } from '../environment/context.ts';
import { namespaces } from '../model/names.ts';
import type { RecordWrite } from '../ports/store-writes.ts';
import { type Entry, Records } from '../storage/records.ts';
import { Job } from '../support/job.ts';

type Needs = Pick<Context, 'destinations' | 'name' | 'poller' | 'report' | 'runtime' | 'store'>;

/** The paths that this sender has ever used, by destination, and those of them on which its broker has a route for it. */
export type RouteTable = [destination: string, paths: string[], routed?: string[]][];

const KEY = 'routes';
/** Without this pause, replicas would rewrite the table all through a deploy that adds a route. */
const WITHDRAW_MS = 60_000;

const recordsOf = ({ runtime, name }: Needs): Records<RouteTable> =>
  new Records(runtime, 'state', namespaces.relay(name));

export async function readRoutes(context: Needs): Promise<RouteTable> {
  return (await recordsOf(context).get(context.store, KEY))?.value ?? [];
}

/** Where this sender publishes by a route that this process lacks, so that it would publish somewhere else. */
export async function missingRoutes(context: Needs): Promise<{ destination: string; path: string }[]> {
  return (await readRoutes(context)).flatMap(([destination, , routed = []]) =>
    context.destinations.paths
      .filter(({ name, link }) => routed.includes(name) && !link.isRouted(destination))
      .map(({ name }) => ({ destination, path: name })),
  );
}

/** Tells every replica where another may have left work, whatever its own settings name. */
export class Routes {
  readonly #context: Needs & Pick<Context, 'relays'>;
  readonly #onChange: (table: RouteTable) => void;
  readonly #loader: Job;
  #entry: Pick<Entry<RouteTable>, 'value' | 'version'> | undefined;
  #rows = new Map<string, RouteTable[number]>();
  /** When this process may next withdraw a route of each destination, on the monotonic clock. */
  readonly #withdrawAt = new Map<string, number>();

  constructor(context: Needs & Pick<Context, 'relays'>, onChange: (table: RouteTable) => void) {
    this.#context = context;
    this.#onChange = onChange;
    this.#loader = new Job(context, () => this.load());
    const call = (version: string | null): void => {
      if (version !== (this.#entry?.version ?? null)) this.#loader.wake();
    };
    context.poller.on({ when: 'version', namespace: recordsOf(context).namespace, key: KEY, call });
  }

  get table(): RouteTable {
    return this.#entry?.value ?? [];
  }

  async load(): Promise<void> {
    this.#entry = await recordsOf(this.#context).get(this.#context.store, KEY);
    for (const [destination, , routed = []] of this.table)
      if (routed.length < (this.#rows.get(destination)?.[2]?.length ?? 0))
        this.#withdrawAt.set(destination, this.#context.runtime.elapsed() + WITHDRAW_MS);
    this.#rows = new Map(this.table.map((row) => [row[0], row]));
    this.#context.destinations.admit(this.#rows.keys());
    this.#onChange(this.table);
  }

  /** The write that adds these routes, unless the table has them. `load` after trying it. */
  add(routes: RouteTable): RecordWrite | undefined {
    const changed = routes.flatMap(([destination, paths]) => this.#changed(destination, paths));
    if (changed.length === 0) return undefined;
    const table = new Map([...this.#rows, ...changed.map((row) => [row[0], row] as const)]);
    return recordsOf(this.#context).replace(KEY, this.#entry, [...table.values()]);
  }

  stop(): Promise<void> {
    return this.#loader.stop();
  }

  /** The destination's row, if using these paths changes it. */
  #changed(destination: string, used: string[]): RouteTable {
    const { destinations, relays, runtime } = this.#context;
    const [, paths = [], routed = []] = this.#rows.get(destination) ?? [];
    const own = destinations.via(used).flatMap(({ name, link }) => (link.isRouted(destination) ? name : []));
    const now = runtime.elapsed();
    const withdraws = relays && now >= (this.#withdrawAt.get(destination) ?? now);
    const kept = routed.filter((path) => !withdraws || own.includes(path) || !used.includes(path));
    const same = kept.length === routed.length && own.every((path) => routed.includes(path));
    if (same && used.every((path) => paths.includes(path))) return [];
    return [[destination, [...new Set([...paths, ...used])], [...new Set([...kept, ...own])]]];
  }
}
