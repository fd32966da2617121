import { describeError } from '@txwire/core/adapter';
import type { AccountLimits, ApiError, ConsumerConfig, ConsumerInfo, StreamConfig, StreamInfo } from 'nats';
import type { Connection } from './connection.ts';
import { apiFailure, unavailable } from './failures.ts';

export const API = '$JS.API';
export const NANOS_PER_MS = 1_000_000;

const CONSUMER_NOT_FOUND = 10014;
const STREAM_NAME_IN_USE = 10058;
const STREAM_NOT_FOUND = 10059;

/**
 * JetStream's JSON API. The two NATS clients share their plain requests but not their JetStream layers, so going
 * through requests serves a connection from either.
 */
export class JetStream {
  readonly #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** A lone leaf node names a cluster too, though its JetStream has none. */
  async namesCluster(): Promise<boolean> {
    return Boolean((await this.#connection.client()).info?.cluster);
  }

  /** An account has either one set of limits, or one for each number of replicas. */
  async accountLimits(replicas: number): Promise<AccountLimits> {
    type Tier = { limits: AccountLimits };
    const account = await this.#call<Tier & { tiers?: Record<string, Tier> }>('INFO', undefined);
    return (account?.tiers?.[`R${replicas}`] ?? (account as Tier)).limits;
  }

  /** The name of the stream that stores this subject. */
  async streamFor(subject: string): Promise<string | undefined> {
    const answer = await this.#call<{ streams: string[] | null }>('STREAM.NAMES', { subject });
    return answer?.streams?.[0];
  }

  stream(name: string): Promise<StreamInfo | undefined> {
    return this.#call(`STREAM.INFO.${name}`, undefined, [STREAM_NOT_FOUND]);
  }

  /** Does nothing if the name is taken. */
  async addStream(config: Partial<StreamConfig>): Promise<void> {
    await this.#call(`STREAM.CREATE.${config.name}`, config, [STREAM_NAME_IN_USE]);
  }

  async updateStream(config: StreamConfig): Promise<void> {
    await this.#call(`STREAM.UPDATE.${config.name}`, config);
  }

  consumer(stream: string, durable: string): Promise<ConsumerInfo | undefined> {
    return this.#call(`CONSUMER.INFO.${stream}.${durable}`, undefined, [CONSUMER_NOT_FOUND, STREAM_NOT_FOUND]);
  }

  async consumers(stream: string): Promise<ConsumerInfo[]> {
    const all: ConsumerInfo[] = [];
    for (;;) {
      const page = await this.#call<{ total: number; consumers: ConsumerInfo[] }>(`CONSUMER.LIST.${stream}`, {
        offset: all.length,
      });
      all.push(...(page?.consumers ?? []));
      if (!page?.consumers?.length || all.length >= page.total) return all;
    }
  }

  /** Some servers update a durable that is added again, so look for it first. */
  async addConsumer(stream: string, config: Partial<ConsumerConfig>): Promise<ConsumerInfo> {
    const request = { stream_name: stream, config };
    return (await this.#call(`CONSUMER.DURABLE.CREATE.${stream}.${config.durable_name}`, request)) as ConsumerInfo;
  }

  /** Resolves to `undefined` for an error whose code is `expected`. */
  #call<T>(endpoint: string, request: object | undefined, expected: number[] = []): Promise<T | undefined> {
    const action = `answer ${endpoint}`;
    return this.#connection.ask(action, async (client) => {
      const body = request ? JSON.stringify(request) : '';
      const reply = await client
        .request(`${API}.${endpoint}`, body, { timeout: this.#connection.timeoutMs })
        .catch((cause) => {
          if (!/^503$|no responders/.test(describeError(cause))) throw cause;
          throw unavailable('has no JetStream to answer: it is starting, or was started without -js');
        });
      const answer = reply.json<T & { error?: ApiError }>();
      if (!answer.error) return answer;
      if (expected.includes(answer.error.err_code ?? 0)) return undefined;
      throw apiFailure(action, answer.error);
    });
  }
}
