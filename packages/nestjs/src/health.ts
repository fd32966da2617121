import { ServiceUnavailableException } from '@nestjs/common';
import type { Bus, Health } from '@txwire/core';

/** The shape that @nestjs/terminus expects of an indicator. */
export type HealthReport<Key extends string> = Record<Key, { status: 'up' } & Health>;

/** For `health.check([…])` of @nestjs/terminus, or for a route of your own. A check that fails is a 503 in both. */
export class TxwireHealthIndicator {
  readonly #bus: Bus;

  /** @internal Inject it. */
  constructor(bus: Bus) {
    this.#bus = bus;
  }

  /** Up while the bus can commit, even with every broker away. Use this for a readiness probe. */
  isReady<Key extends string = 'txwire'>(key?: Key): Promise<HealthReport<Key>> {
    return this.#check('ready', key);
  }

  /** Up while work is flowing. Alert on this. */
  isHealthy<Key extends string = 'txwire'>(key?: Key): Promise<HealthReport<Key>> {
    return this.#check('ok', key);
  }

  async #check<Key extends string>(verdict: 'ok' | 'ready', key = 'txwire' as Key): Promise<HealthReport<Key>> {
    const health = await this.#bus.health();
    if (health[verdict]) return { [key]: { status: 'up', ...health } } as HealthReport<Key>;
    // Thrown, since Terminus 10 takes whatever is returned for healthy. The two fields make it one of its own errors.
    const causes = { [key]: { status: 'down', ...health } };
    const response = { status: 'error', info: {}, error: causes, details: causes };
    throw Object.assign(new ServiceUnavailableException(response), { isHealthCheckError: true, causes });
  }
}
