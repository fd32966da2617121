import type { Context } from '../environment/context.ts';
import { namespaces } from '../model/names.ts';
import type { RecordWrite } from '../ports/store-writes.ts';
import { type Entry, Records } from '../storage/records.ts';
import { Job } from '../support/job.ts';

type Needs = Pick<Context, 'destinations' | 'name' | 'poller' | 'report' | 'runtime' | 'store'>;

/** The paths that this sender has ever used, by destination. */
export type RouteTable = [destination: string, paths: string[]][];

const KEY = 'routes';

const recordsOf = ({ runtime, name }: Needs): Records<RouteTable> =>
  new Records(runtime, 'state', namespaces.relay(name));

export async function readRoutes(context: Needs): Promise<RouteTable> {
  return (await recordsOf(context).get(context.store, KEY))?.value ?? [];
}

/** Tells every replica where another may have left work, whatever its own settings name. */
export class Routes {
  readonly #context: Needs;
  readonly #onChange: (table: RouteTable) => void;
  readonly #loader: Job;
  #entry: Pick<Entry<RouteTable>, 'value' | 'version'> | undefined;
  #paths = new Map<string, string[]>();

  constructor(context: Needs, onChange: (table: RouteTable) => void) {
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
    this.#paths = new Map(this.table);
    this.#context.destinations.admit(this.#paths.keys());
    this.#onChange(this.table);
  }

  /** The write that adds these routes, unless the table has them. `load` after trying it. */
  add(routes: RouteTable): RecordWrite | undefined {
    const fresh = routes.filter(([destination, paths]) =>
      paths.some((path) => !this.#paths.get(destination)?.includes(path)),
    );
    if (fresh.length === 0) return undefined;
    const table = new Map(this.#paths);
    for (const [destination, paths] of fresh)
      table.set(destination, [...new Set([...(table.get(destination) ?? []), ...paths])]);
    return recordsOf(this.#context).replace(KEY, this.#entry, [...table]);
  }

  stop(): Promise<void> {
    return this.#loader.stop();
  }
}
