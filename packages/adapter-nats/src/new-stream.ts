import { DiscardPolicy, RetentionPolicy, StorageType, type StreamConfig } from 'nats';
import { apiCode } from './failures.ts';
import type { JetStream } from './jetstream.ts';
import type { Settings } from './options.ts';

const CLUSTER_REPLICAS = 3;

const NOT_CLUSTERED = 10074;
const MAX_BYTES_REQUIRED = 10113;

/** A stream's `max_bytes` is reserved from the account's quota, so each stream takes only a share. */
const SHARES_OF_QUOTA = 16;
const SMALLEST_SHARE_BYTES = 2 * 1024 * 1024;
const LARGEST_SHARE_BYTES = 256 * 1024 * 1024;

/** Adds a stream that keeps each message until it is acknowledged. Defaults give way to what the server demands. */
export async function addStream(api: JetStream, name: string, { replicas, streamLimits }: Settings): Promise<void> {
  const config = {
    name,
    retention: RetentionPolicy.Interest,
    storage: StorageType.File,
    discard: DiscardPolicy.New,
    num_replicas: replicas ?? ((await api.namesCluster()) ? CLUSTER_REPLICAS : 1),
    max_bytes: streamLimits.maxBytes ?? -1,
    max_msgs: streamLimits.maxMessages ?? -1,
  } satisfies Partial<StreamConfig>;
  for (;;) {
    try {
      return await api.addStream(config);
    } catch (error) {
      const code = apiCode(error);
      if (code === NOT_CLUSTERED && !replicas && config.num_replicas > 1) config.num_replicas = 1;
      else if (code === MAX_BYTES_REQUIRED && config.max_bytes < 0) {
        config.max_bytes = await shareOfQuota(api, config.num_replicas);
      } else throw error;
    }
  }
}

async function shareOfQuota(api: JetStream, replicas: number): Promise<number> {
  const { max_storage, storage_max_stream_bytes } = await api.accountLimits(replicas);
  const limit = (bytes: number) => (bytes > 0 ? bytes : Number.POSITIVE_INFINITY);
  const quota = limit(max_storage) / replicas;
  const share = Math.max(quota / SHARES_OF_QUOTA, SMALLEST_SHARE_BYTES);
  return Math.floor(Math.min(share, LARGEST_SHARE_BYTES, quota, limit(storage_max_stream_bytes)));
}
