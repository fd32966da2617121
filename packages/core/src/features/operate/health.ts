import type { Context } from '../../environment/context.ts';
import { describeError } from '../../model/errors.ts';
import { groupOf, namespaces } from '../../model/names.ts';
import type { HeldReason } from '../../model/reasons.ts';
import { senderOf } from '../../model/wire/stream.ts';
import type { Finding } from '../../ports/finding.ts';
import { readRoutes } from '../../send/routes.ts';
import { Records } from '../../storage/records.ts';
import { registrationsOf } from '../../storage/registrations.ts';
import { within } from '../../support/time.ts';
import { streamsWithGaps } from '../repair/watch.ts';

type Needs = Pick<Context, 'destinations' | 'name' | 'poller' | 'report' | 'runtime' | 'sessions' | 'store' | 'timing'>;

export interface Check {
  readonly ok: boolean;
  readonly error?: string;
}

export interface Health {
  /** Work is flowing: the bus is `ready`, a path answers if there are any, and there are no `problems`. Alert on this. */
  readonly ok: boolean;
  /** The bus can commit, so the app can take requests even while every broker is away. Use this for a readiness probe. */
  readonly ready: boolean;
  /** Whether each answers. */
  readonly store: Check;
  readonly paths: Record<string, Check>;
  /** Why work is stuck, other than a server that does not answer. */
  readonly problems: readonly string[];
}

/** What the rest of the bus knows about its own state. */
export interface Symptoms {
  /** Why the app's calls have lately failed to commit. */
  readonly commitFailure: string | undefined;
  readonly problems: readonly string[];
  /** By the namespace of each of this bus's subscriptions, its destination. */
  readonly subscribed: ReadonlyMap<string, string>;
}

const PATIENCE_MS = 2000;
/** How many `settleMs` a gap may last while it is repaired. */
const REPAIR_SETTLES = 12;
/** These keep a message from being handled, and block its key, until an operator acts. */
const STUCK_REASONS: readonly HeldReason[] = [
  'failed',
  'torn',
  'unreadable',
  'unhandled',
  'maybe-duplicate',
  'unsendable',
];

export async function checkHealth(context: Needs, symptoms: Symptoms): Promise<Health> {
  const { store, runtime, destinations, sessions, name } = context;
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
  const probe = new Records(runtime, 'state', namespaces.health).put(name, true);
  // If one of these is slow or fails, the checks of the store say whether that is to blame.
  const found = (problems: Promise<string[]>): Promise<string[]> =>
    within(PATIENCE_MS, problems, () => [], runtime).catch(() => []);
  const [read, written, held, gaps, ...paths] = await Promise.all([
    check(store.get('state', namespaces.subscriptions, [''])),
    check(store.write({ records: [probe] })),
    found(stuckRows(context, [...symptoms.subscribed.keys()])),
    found(lastingGaps(context, symptoms.subscribed)),
    ...destinations.paths.map(({ link }) => check(link.ping())),
  ]);
  const jam =
    sessions.jammedMs >= PATIENCE_MS ? `No transaction has been able to begin for ${sessions.jammedMs} ms.` : undefined;
  const failure = written.error ?? symptoms.commitFailure ?? jam;
  const ready = read.ok && failure === undefined;
  const problems = [
    ...(read.ok && !ready ? [`It cannot commit. ${failure}`] : []),
    ...symptoms.problems,
    ...held,
    ...gaps,
  ];
  return {
    ok: ready && problems.length === 0 && (paths.length === 0 || paths.some(({ ok }) => ok)),
    ready,
    store: read,
    paths: Object.fromEntries(destinations.paths.map(({ name }, index) => [name, paths[index] as Check])),
    problems,
  };
}

async function stuckRows({ store, name }: Needs, subscribed: readonly string[]): Promise<string[]> {
  // A count goes through every held row. A bus that only sends can have none but these, and one look finds any.
  if (subscribed.length === 0 && (await store.scan('held', { reasons: ['unsendable'], limit: 1 })).length === 0)
    return [];
  const own = new Set([...subscribed, namespaces.unsendable(name)]);
  return (await store.count('held', {}))
    .filter(({ namespace, reason }) => own.has(namespace) && STUCK_REASONS.includes(reason as HeldReason))
    .map(({ destination, reason, rows }) => `"${destination}" has ${rows} held as ${reason}, for an operator.`);
}

async function lastingGaps(context: Needs, subscribed: Symptoms['subscribed']): Promise<string[]> {
  const before = context.runtime.now() - REPAIR_SETTLES * context.timing.settleMs;
  const problems = [...subscribed].map(async ([namespace, destination]) => {
    const group = groupOf(namespace);
    const subject = group ? `The group "${group}" of "${destination}"` : `"${destination}"`;
    return (await streamsWithGaps(context, namespace))
      .filter(({ value }) => (value.missingSince ?? 0) <= before)
      .map(({ key }) => `${subject} has a gap that ${senderOf(key)} has not repaired. Resend or skip it.`);
  });
  return [...new Set((await Promise.all(problems)).flat())];
}

export interface Diagnosis extends Finding {
  /** `store`, or the name of a path. */
  readonly where: string;
}

/** Settings of the store and brokers that can lose messages, for every destination that this bus has used. */
export async function diagnose(context: Needs): Promise<Diagnosis[]> {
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
