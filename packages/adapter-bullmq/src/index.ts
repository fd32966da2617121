export { bullmq } from './broker.ts';
export type { JobEnvelope } from './job.ts';
export type { BullmqOptions, BullmqRoute } from './options.ts';
export { type WrappedProcessor, wrapProcessor } from './wrap-processor.ts';
