import type { Runtime } from '@txwire/core';
import { countSchema, type RecordSet, validate } from '@txwire/core/extension';
import * as v from 'valibot';
import { type Instances, idSchema, isWaiting, placeOf, type Stored } from './instances.ts';

/** An `unstarted` instance has only messages that came before its start. */
export type InstanceStatus = 'unstarted' | 'running' | 'completed';

export interface InstanceView<State = unknown> {
  readonly id: string;
  readonly status: InstanceStatus;
  /** An unstarted one has neither. */
  readonly state: State | undefined;
  readonly version: number | undefined;
  readonly createdAt: number;
  /** When its last step ran, or its last early message came. */
  readonly updatedAt: number;
  /** Those that are pending, soonest first. */
  readonly timeouts: readonly { name: string; dueAt: number }[];
  /** Those whose outcomes have yet to be handled. */
  readonly requests: readonly { name: string; destination: string; id: string; sentAt: number }[];
  /** The messages that wait for its start. */
  readonly early: readonly { id: string; type: string | undefined }[];
  /** The last step that `onFailure` stood in for. */
  readonly failure: { kind: string; name: string; error: string; at: number } | undefined;
}

export interface InstanceFilter {
  status?: InstanceStatus;
  /**
   * Only those that still wait for something, and have had no step for this long. They come longest first, to the second.
   * Without it, instances come in order of id.
   */
  waitedMs?: number;
  /** Default 100. */
  limit?: number;
  /** The last instance of the page before. */
  after?: Pick<InstanceView, 'id' | 'updatedAt'> | undefined;
}

const filterSchema = v.strictObject({
  status: v.optional(v.picklist(['unstarted', 'running', 'completed'])),
  waitedMs: v.optional(v.pipe(v.number(), v.minValue(0))),
  limit: v.optional(v.pipe(countSchema, v.maxValue(10_000)), 100),
  after: v.optional(
    v.object(
      { id: idSchema, updatedAt: v.pipe(v.number(), v.minValue(0), v.finite()) },
      'must be the last instance of the page before',
    ),
  ),
});

const PAGE = 100;

export async function getInstance(instances: Instances, given: string | number): Promise<InstanceView | undefined> {
  const id = validate(idSchema, given, 'get: the id');
  const stored = await instances.byId.get(id);
  return stored && viewOf(id, stored);
}

export async function listInstances(
  instances: Instances,
  runtime: Runtime,
  filter: InstanceFilter,
): Promise<InstanceView[]> {
  const { status, waitedMs, limit, after } = validate(filterSchema, filter, 'list');
  const all =
    waitedMs === undefined
      ? byId(instances, after?.id)
      : waitingSince(instances, runtime.now() - waitedMs, after && placeOf(after.id, after.updatedAt));
  const views: InstanceView[] = [];
  for await (const view of all) {
    if (status && view.status !== status) continue;
    if (views.push(view) === limit) break;
  }
  return views;
}

async function* byId(instances: Instances, start: string | undefined): AsyncGenerator<InstanceView> {
  for await (const page of pages(instances.byId, start)) for (const { key, value } of page) yield viewOf(key, value);
}

async function* waitingSince(
  instances: Instances,
  time: number,
  start: string | undefined,
): AsyncGenerator<InstanceView> {
  for await (const page of pages(instances.waiting, start)) {
    const places = new Set(page.map(({ key }) => key));
    const ids = page.filter(({ value }) => value.updatedAt <= time).map(({ value }) => value.id);
    for (const { key: id, value } of await instances.byId.getMany(ids)) {
      // It may have had a step since the index was read.
      const unmoved = isWaiting(value) && places.has(placeOf(id, value.updatedAt));
      if (unmoved && value.updatedAt <= time) yield viewOf(id, value);
    }
    if (page.some(({ value }) => value.updatedAt >= time + 1000)) return;
  }
}

async function* pages<T>(records: RecordSet<T>, start = ''): AsyncGenerator<{ key: string; value: T }[]> {
  for (let after: string | undefined = start; after !== undefined; ) {
    const page = await records.list({ after, limit: PAGE });
    yield page;
    after = page[PAGE - 1]?.key;
  }
}

function viewOf(id: string, stored: Stored): InstanceView {
  const { status, state, version, createdAt, updatedAt, timeouts, requests, early, failure } = stored;
  return {
    id,
    status,
    state,
    version,
    createdAt,
    updatedAt,
    timeouts: timeouts.map(({ name, dueAt }) => ({ name, dueAt })).sort((a, b) => a.dueAt - b.dueAt),
    requests: requests.flatMap(({ token: _, abandoned, ...request }) => (abandoned ? [] : request)),
    early: early?.messages.map(({ id, type }) => ({ id, type })) ?? [],
    failure,
  };
}
