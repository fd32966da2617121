import type { Context } from '../context.ts';
import { describeError } from '../errors.ts';
import { scopes } from '../names.ts';
import { readRoutes } from '../outbox/routes.ts';
import type { Finding } from '../ports/finding.ts';
import { registrationsOf } from '../receive/registry.ts';
import { within } from '../support/time.ts';

export interface Check {
  readonly ok: boolean;
  readonly error?: string;
}

export interface Health {
  /** The store answers, and so does at least one path if there are any. */
  readonly ok: boolean;
  readonly store: Check;
  readonly paths: Record<string, Check>;
}

const PATIENCE_MS = 2000;

export async function checkHealth({ store, runtime, destinations }: Context): Promise<Health> {
  const check = (probe: Promise<unknown>): Promise<Check> =>
    within(
      PATIENCE_MS,
      probe.then(
        (): Check => ({ ok: true }),
        (error) => ({ ok: false, error: describeError(error) }),
      ),
      () => ({ ok: false, error: `No answer in ${PATIENCE_MS} ms.` }),
      runtime,
    );
  const [stored, ...paths] = await Promise.all([
    check(store.get('state', scopes.subscriptions, [''])),
    ...destinations.paths.map(({ link }) => check(link.ping())),
  ]);
  return {
    ok: stored.ok && (paths.length === 0 || paths.some(({ ok }) => ok)),
    store: stored,
    paths: Object.fromEntries(destinations.paths.map(({ name }, index) => [name, paths[index] as Check])),
  };
}

export interface Diagnosis extends Finding {
  /** `store`, or the name of a path. */
  readonly where: string;
}

/** Settings of the store and brokers that can lose messages, for every destination that this bus has used. */
export async function diagnose(context: Context): Promise<Diagnosis[]> {
  const { store, destinations } = context;
  const subscribed = (await registrationsOf(context).all(store)).map(({ value }) => value.destination);
  const used = [
    ...new Set([
      ...destinations.known,
      ...subscribed,
      ...(await readRoutes(context)).map(([destination]) => destination),
    ]),
  ];
  const sources = [
    { where: 'store', findings: store.diagnose() },
    ...destinations.paths.map(({ name, link }) => ({ where: name, findings: link.diagnose(used) })),
  ];
  return (
    await Promise.all(
      sources.map(async ({ where, findings }) => (await findings).map((finding) => ({ ...finding, where }))),
    )
  ).flat();
}
