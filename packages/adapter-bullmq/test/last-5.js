// Preload this to run a test on the last BullMQ 5. It registers itself as the hook that resolves modules.
import { register } from 'node:module';
import { isMainThread } from 'node:worker_threads';

if (isMainThread) register(import.meta.url);

const OLDEST = new URL('../../../integration/oldest/package.json', import.meta.url).href;

export function resolve(specifier, context, next) {
  return specifier === 'bullmq' ? next('bullmq-last-5', { ...context, parentURL: OLDEST }) : next(specifier, context);
}
