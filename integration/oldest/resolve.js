const CLIENTS = new Set(['amqplib', 'bullmq', 'ioredis', 'pg']);

/** Finds each client as this folder would, whoever imports it. */
export function resolve(specifier, context, next) {
  return next(specifier, CLIENTS.has(specifier) ? { ...context, parentURL: import.meta.url } : context);
}
