import type { Extension, RecordSet } from '@txwire/core/extension';

/** A saga, as the replica that started last defined it. */
export interface SagaInfo {
  readonly name: string;
  readonly destination: string;
  readonly inbox: string;
  readonly version: number;
}

export const catalogueOf = (extension: Extension): RecordSet<SagaInfo> => extension.records('sagas');
