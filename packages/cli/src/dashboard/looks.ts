import { isUtf8 } from 'node:buffer';
import { type Bus, type DelayedMessage, HELD_REASONS, type HeldMessage, PASSING_REASONS } from '@txwire/core';
import { type InstanceStatus, type InstanceView, inspectSagas } from '@txwire/sagas';
import { bodyText } from '../bodies.ts';
import { clipped } from '../output.ts';
import { Refusal } from './guard.ts';
import { choiceIn, filterIn, numberIn, type Query, type Route, required, skipIn } from './route.ts';

type Page<Cursor> = { limit: number; after?: Cursor };

const PAGE_ROWS = 25;
const SUMMARY_ROWS = 10;
const SHOWN_MESSAGES = 20;
const SHOWN_BODY_LENGTH = 64 * 1024;
const PREVIEW_LENGTH = 200;
/** An answer that takes longer may never come, and must not keep the page from recovering. */
const SHARED_MS = 3000;

/** The routes that change nothing. Those with pages answer with `rows`, and with `next` to pass as `after`. */
export function looksAt(bus: Bus, readOnly: boolean): Record<string, Route> {
  const sagas = inspectSagas(bus);
  const about = { name: bus.name, readOnly, reasons: HELD_REASONS, passingReasons: PASSING_REASONS };
  return {
    // This answers whatever is down, so it also has what the page cannot do without.
    health: shared(async () => ({ ...(await bus.health()), ...about, now: Date.now() })),
    stats: shared(async () => {
      const { process: _, ...stats } = await bus.stats();
      return { ...stats, now: Date.now() };
    }),
    replicas: shared(() => bus.replicas()),
    triggers: shared(() => bus.triggers.list()),
    groups: shared(async ({ after }) => {
      const offset = numberIn(after) ?? 0;
      const { groups, more } = await bus.held.groups({ limit: SUMMARY_ROWS, offset });
      return { rows: groups, next: more ? offset + SUMMARY_ROWS : undefined };
    }),
    blocked: shared(async ({ after }) => {
      const offset = numberIn(after) ?? 0;
      const { keys, complete } = await bus.blocked({ limit: SUMMARY_ROWS, offset });
      return { rows: keys, next: complete ? undefined : offset + SUMMARY_ROWS };
    }),
    held: ({ after, ...filter }) => bus.held.page({ ...filterIn(filter), after, limit: PAGE_ROWS }),
    count: (query, { signal, progress }) =>
      bus.held.count(choiceIn(query), { timeoutMs: Number.POSITIVE_INFINITY, signal, onProgress: progress }),
    skip: (query) => bus.held.planSkip(skipIn(query)),
    trace: (query) => bus.trace(required(query, 'id')),
    async detail(query) {
      const row = await bus.held.get(required(query, 'id'), { limit: SHOWN_MESSAGES });
      if (!row) throw new Refusal(404, 'It is no longer held.');
      return { ...row, parts: row.parts.map(asText) };
    },
    delayed: (query) =>
      pageOf(
        query,
        async (page: Page<Pick<DelayedMessage, 'destination' | 'id'>>) =>
          (await bus.delayed.list(page)).map(withPreview),
        ({ destination, id }) => ({ destination, id }),
      ),
    schedules: (query) =>
      pageOf(
        query,
        async (page: Page<string>) => (await bus.schedules.list(page)).map(withPreview),
        ({ name }) => name,
      ),
    sagas: shared(() => sagas.sagas()),
    async instances(query) {
      const saga = required(query, 'saga');
      if (query.id) return { rows: [(await sagas.get(saga, query.id)) ?? []].flat() };
      const filter = query.status ? { status: query.status as InstanceStatus } : { waitedMs: 0 };
      return pageOf(
        query,
        (page: Page<Pick<InstanceView, 'id' | 'updatedAt'>>) => sagas.list(saga, { ...filter, ...page }),
        ({ id, updatedAt }) => ({ id, updatedAt }),
      );
    },
  };
}

/** Viewers who ask while an answer is on its way share it, so that a slow store is not asked ever more often. */
function shared(ask: (query: Query) => Promise<unknown>): Route {
  const asking = new Map<string, { answer: Promise<unknown>; since: number }>();
  return (query) => {
    const question = JSON.stringify(query);
    const known = asking.get(question);
    if (known && performance.now() - known.since < SHARED_MS) return known.answer;
    const answer: Promise<unknown> = ask(query).finally(() => {
      if (asking.get(question)?.answer === answer) asking.delete(question);
    });
    asking.set(question, { answer, since: performance.now() });
    return answer;
  };
}

/** A list may end a page early for its size, so only another look tells whether there is more. */
async function pageOf<Row, Cursor>(
  query: Query,
  list: (page: Page<Cursor>) => Promise<Row[]>,
  cursorOf: (row: Row) => Cursor,
): Promise<{ rows: Row[]; next: string | undefined }> {
  const rows = await list({ limit: PAGE_ROWS, ...(query.after && { after: parseCursor(query.after) as Cursor }) });
  const last = rows.at(-1);
  const more = last && (await list({ limit: 1, after: cursorOf(last) })).length > 0;
  return { rows, next: more ? JSON.stringify(cursorOf(last)) : undefined };
}

function parseCursor(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new Refusal(400, '"after" must be the "next" of the page before.');
  }
}

function withPreview<T extends { body?: unknown }>({ body, ...rest }: T): Omit<T, 'body'> & { preview: string } {
  const text = body instanceof Uint8Array ? `(${body.length} bytes)` : (JSON.stringify(body) ?? '');
  return { ...rest, preview: clipped(text, PREVIEW_LENGTH) };
}

function asText({ bytes, original, ...part }: HeldMessage): object {
  const whole = bodyText({ bytes });
  const body = clipped(whole, SHOWN_BODY_LENGTH);
  // A text box would change a carriage return, and cannot show other control characters.
  const editable = isUtf8(bytes) && body === whole && !/[^\P{Cc}\n\t]/u.test(whole);
  return { ...part, body, editable, original: original && clipped(bodyText(original), SHOWN_BODY_LENGTH) };
}
