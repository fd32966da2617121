export { bullmq } from './broker.ts';
export type { JobEnvelope } from './job.ts';
export type { BullmqOptions, BullmqRoute } from './options.ts';
