import { type Bus, TxwireError } from '@txwire/core';
import { extend, nameSchema, validate } from '@txwire/core/extension';
import { catalogueOf, type SagaInfo } from './catalogue.ts';
import { eraseSagasWith } from './erase.ts';
import { Instances } from './instances.ts';
import { getInstance, type InstanceFilter, type InstanceView, listInstances } from './view.ts';

export interface SagaInspector {
  /** Every saga that has run under the bus's name. */
  sagas(): Promise<SagaInfo[]>;
  get(saga: string, id: string | number): Promise<InstanceView | undefined>;
  list(saga: string, filter?: InstanceFilter): Promise<InstanceView[]>;
}

/** Reads sagas without their definitions. The bus needs the service's name and store, and no broker. State comes as it is stored. */
export function inspectSagas<Bodies, Db>(bus: Bus<Bodies, Db>): SagaInspector {
  const extension = extend(bus);
  eraseSagasWith(bus as Bus);
  const catalogue = catalogueOf(extension);
  const sagas = async () => (await catalogue.list({ limit: 1000 })).map(({ value }) => value);
  async function instancesOf(saga: string): Promise<Instances> {
    if (await catalogue.get(validate(nameSchema, saga, 'The name of a saga'))) return new Instances(extension, saga);
    const known = (await sagas()).map(({ name }) => `"${name}"`).join(', ') || 'none';
    throw new TxwireError('INVALID_OPTION', `"${bus.name}" has run no saga "${saga}" on this store. It has ${known}.`);
  }
  return {
    sagas,
    get: async (saga, id) => getInstance(await instancesOf(saga), id),
    list: async (saga, filter = {}) => listInstances(await instancesOf(saga), extension.runtime, filter),
  };
}
