export type { RabbitmqOptions, RabbitmqRoute, RabbitmqSource } from './options.ts';
export { rabbitmq } from './rabbitmq.ts';
export { type ConsumeCallback, wrapConsume } from './wrap-consume.ts';
