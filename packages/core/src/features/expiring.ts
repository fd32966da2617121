import type { Context } from '../environment/context.ts';
import { namespaces } from '../model/names.ts';
import { Records } from '../storage/records.ts';

/** The records that are simply deleted once they fall due. Any bus on the store does that, whichever features it uses. */
export function expiringRecords({ runtime, name }: Pick<Context, 'name' | 'runtime'>): Records<unknown>[] {
  const { asked, once, served, extensions, passedOver, replicas, rates, counters } = namespaces;
  return [
    ...[asked(name), once(name), served, extensions, passedOver].map((each) => new Records(runtime, 'requests', each)),
    ...[replicas, rates, counters(name)].map((each) => new Records(runtime, 'state', each)),
  ];
}
