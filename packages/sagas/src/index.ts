export type { SagaInfo } from './catalogue.ts';
export type { Failure, Instance, RequestOptions, SagaDefinition, SagaOptions } from './definition.ts';
export { inspectSagas, type SagaInspector } from './inspect.ts';
export { type Saga, saga } from './saga.ts';
export type { InstanceFilter, InstanceStatus, InstanceView } from './view.ts';
