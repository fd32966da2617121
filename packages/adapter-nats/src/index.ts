export { nats } from './nats.ts';
export type { NatsClient, NatsOptions, NatsRoute, NatsSource } from './options.ts';
export { type JetStreamMessage, type MessageCallback, wrapMessages } from './wrap-messages.ts';
