export { expressIdempotency } from './express.ts';
export { fastifyIdempotency } from './fastify.ts';
export type { IdempotencyOptions } from './guard.ts';
