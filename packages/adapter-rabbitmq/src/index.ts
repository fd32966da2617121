export type { RabbitmqOptions, RabbitmqRoute, RabbitmqSource } from './options.ts';
export { rabbitmq } from './rabbitmq.ts';
