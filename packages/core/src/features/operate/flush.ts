import * as v from 'valibot';
import type { Context } from '../../environment/context.ts';
import type { Path } from '../../environment/destinations.ts';
import { describeError, TxwireError } from '../../model/errors.ts';
import { namespaces } from '../../model/names.ts';
import { validate } from '../../model/validate.ts';
import type { Runtime } from '../../ports/runtime.ts';
import type { OutboxRow } from '../../ports/store-rows.ts';
import { delayedOf, moveDue } from '../../send/delayed.ts';
import { readRoutes } from '../../send/routes.ts';
import { type Dispatch, dispatchesOf, withDispatches } from '../../send/sent.ts';
import { anyDue } from '../../storage/reads.ts';
import type { Entry } from '../../storage/records.ts';
import { paged, sum } from '../../support/collections.ts';
import { aborted, backoff, sleep, withDeadline, within } from '../../support/time.ts';
import type { Host } from '../host.ts';
import { schedulesOf, type Ticker } from '../schedules/ticker.ts';

type Needs = Pick<
  Context,
  'destinations' | 'middleware' | 'name' | 'poller' | 'report' | 'retention' | 'runtime' | 'store'
>;

const flushSchema = v.strictObject({
  timeoutMs: v.optional(v.pipe(v.number(), v.minValue(1), v.maxValue(2 ** 30)), 10_000),
});

const PAGE = 500;
const OUTBOX_BYTES = 4 * 1024 * 1024;
/** An outbox row of no transactions, which the relay takes in its turn. No other payload has an unescaped tab. */
const MARKER = '[\t]';

/** One place where messages wait, and a look at whether those that were there at the first look have all gone on. */
interface Stop {
  readonly trouble: string;
  readonly path?: string;
  isClear(): Promise<boolean>;
}

/**
 * Follows what is due now until brokers have confirmed it. It goes by the store, so it covers every replica's messages, and it
 * does not wait for what they send meanwhile.
 */
export async function flush(host: Host, ticker: Ticker, options: { timeoutMs?: number }): Promise<void> {
  const { context, relay } = host;
  const { runtime } = context;
  const { timeoutMs } = validate(flushSchema, options, 'flush');
  let trouble = 'The store has not answered.';
  let path: Path | undefined;
  await withDeadline(timeoutMs, runtime, async (deadline) => {
    const follow = async (): Promise<boolean> => {
      for await (const stop of stopsOf(host, ticker)) {
        trouble = stop.trouble;
        path = context.destinations.paths.find(({ name }) => name === stop.path);
        for (let looks = 1; !(await stop.isClear()); looks++) {
          await sleep(backoff(looks, 4, 250, runtime), deadline, runtime);
          if (deadline.aborted) return false;
        }
      }
      await refuseUnsendable(context);
      return true;
    };
    if (await Promise.race([follow(), aborted(deadline).then(() => false)])) return;
    const cause = `${trouble} ${relay.stuck() ?? (await whyAway(path, runtime))}`.trim();
    throw new TxwireError('UNPUBLISHED', `Not everything was published in ${timeoutMs} ms. ${cause}`);
  });
}

/** In the direction that messages move, so that none slips between two looks. */
async function* stopsOf({ context, relay }: Host, ticker: Ticker): AsyncGenerator<Stop> {
  const { store, runtime } = context;
  const start = runtime.now();
  const noneDue = async (): Promise<boolean> => {
    const [delayed, ticks] = await anyDue(store, [delayedOf(context), schedulesOf(context)], start);
    return !delayed && !(ticks && (await ticker.due(start)).length > 0);
  };
  if (!(await noneDue())) {
    yield {
      trouble: 'Delayed messages or ticks are due, and have not reached the outbox.',
      isClear: () => Promise.all([moveDue(context, 0), ticker.round(start)]).then(noneDue),
    };
  }
  relay.wake();
  yield outboxStop(context);
  const routes = (await readRoutes(context)).flatMap(([destination, paths]) =>
    paths.map((path) => ({ destination, path, records: dispatchesOf(context, destination, path) })),
  );
  const stops: Stop[] = [];
  for (const { destination, path, records } of await withDispatches(store, routes, (route) => route.records)) {
    const keys: string[] = [];
    for await (const page of paged<Entry<Dispatch>>(PAGE, (last, limit) => records.page(store, last?.key, limit)))
      for (const { key, value } of page) if (!value.resend) keys.push(key);
    stops.push({
      path,
      trouble: `Path "${path}" has not confirmed messages to "${destination}".`,
      async isClear() {
        while (keys.length > 0 && (await records.getMany(store, keys.slice(0, PAGE))).size === 0) keys.splice(0, PAGE);
        return keys.length === 0;
      },
    });
  }
  yield* stops;
}

/** A broker that is away says why at once. */
function whyAway(path: Path | undefined, runtime: Runtime): Promise<string> | string {
  return path
    ? within(
        250,
        path.link.ping().then(() => '', describeError),
        () => 'Its broker does not answer.',
        runtime,
      )
    : '';
}

function outboxStop({ store, runtime, name: sender }: Needs): Stop {
  let awaited: Set<string> | undefined;
  let search: string | undefined;
  return {
    trouble: 'Messages are still in the outbox. A bus of this name with a relay must be running to take them.',
    async isClear() {
      const now = runtime.now();
      const rows = await store.scan('outbox', { sender, dueBy: now, limit: PAGE, maxBytes: OUTBOX_BYTES, search });
      // Only a look that saw all the rows tells anything. Where there are too many, a marker behind them stands for them.
      if (rows.length === PAGE || sum(rows, ({ payload }) => Buffer.byteLength(payload)) >= OUTBOX_BYTES) {
        if (search) return false;
        const { destination } = rows[0] as OutboxRow;
        await store.write({
          enqueue: [{ sender, destination, dueAt: 0, createdAt: now, messages: 0, payload: MARKER }],
        });
        [search, awaited] = [MARKER, undefined];
        return false;
      }
      const first = awaited ?? new Set(rows.map(({ position }) => position));
      awaited = first;
      return !rows.some(({ position }) => first.has(position));
    },
  };
}

/** These wait for an operator, so waiting longer would not help. */
async function refuseUnsendable({ store, name }: Needs): Promise<void> {
  const where = { namespace: namespaces.unsendable(name), reasons: ['unsendable', 'retrying'] };
  const [row] = await store.scan('held', { ...where, limit: 1 });
  if (row)
    throw new TxwireError(
      'UNPUBLISHED',
      `A transaction for "${row.destination}" is held as unsendable (id ${row.id}): ${row.error}`,
    );
}
