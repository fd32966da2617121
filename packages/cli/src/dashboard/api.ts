import type { Bus, HeldFilter } from '@txwire/core';
import { bodyText } from '../bodies.ts';
import { clipped } from '../output.ts';
import { Refusal } from './guard.ts';

type Query = Record<string, string>;
type Route = (query: Query) => Promise<unknown>;

const PAGE_ROWS = 25;
const SHOWN_MESSAGES = 20;
const SHOWN_BODY_LENGTH = 64 * 1024;

/** Viewers who ask while an answer is on its way share it, so that a slow store is not asked ever more often. */
function shared<T>(ask: () => Promise<T>): () => Promise<T> {
  let asking: Promise<T> | undefined;
  return () => {
    asking ??= ask().finally(() => {
      asking = undefined;
    });
    return asking;
  };
}

function required(query: Query, name: string): string {
  const value = query[name];
  if (!value) throw new Refusal(400, `"${name}" is required.`);
  return value;
}

/** By method and path. Every input is in the query, so an app's body parser is never in the way. */
export function routesOf(bus: Bus, readOnly: boolean): Map<string, Route> {
  const looks: Record<string, Route> = {
    stats: shared(async () => {
      const { process: _, ...stats } = await bus.stats();
      return { ...stats, readOnly, now: Date.now() };
    }),
    health: shared(() => bus.health()),
    blocked: shared(() => bus.blocked()),
    triggers: shared(() => bus.triggers.list()),
    trace: (query) => bus.trace(required(query, 'id')),
    async held(query) {
      const rows = await bus.held.list({ ...(query as HeldFilter), limit: PAGE_ROWS + 1 });
      return { rows: rows.slice(0, PAGE_ROWS), more: rows.length > PAGE_ROWS };
    },
    async detail(query) {
      const row = await bus.held.get(required(query, 'id'), { limit: SHOWN_MESSAGES });
      if (!row) throw new Refusal(404, 'It is no longer held.');
      const parts = row.parts.map(({ bytes, ...part }) => ({
        ...part,
        body: clipped(bodyText({ bytes }), SHOWN_BODY_LENGTH),
      }));
      return { ...row, parts };
    },
  };
  const changes: Record<string, Route> = {
    retry: (query) => bus.held.retry(required(query, 'id')),
    discard: (query) => bus.held.discard(required(query, 'id')),
    skip: (query) =>
      bus.held.skip({ ...query, destination: required(query, 'destination'), key: required(query, 'key') }),
    enable: (query) => bus.triggers.enable(required(query, 'name')),
    disable: (query) => bus.triggers.disable(required(query, 'name')),
  };
  const refuse: Route = () => Promise.reject(new Refusal(403, 'This dashboard is read-only.'));
  return new Map([
    ...Object.entries(looks).map(([name, route]) => [`GET /api/${name}`, route] as const),
    ...Object.entries(changes).map(([name, route]) => [`POST /api/${name}`, readOnly ? refuse : route] as const),
  ]);
}
