export { nats } from './nats.ts';
export type { NatsClient, NatsOptions, NatsRoute, NatsSource } from './options.ts';
