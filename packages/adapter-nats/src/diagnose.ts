import { describeError, type Finding, hasCode } from '@txwire/core/adapter';
import {
  type ConsumerInfo,
  DiscardPolicy,
  RetentionPolicy,
  StorageType,
  type StreamConfig,
  type StreamInfo,
} from 'nats';
import type { JetStream } from './jetstream.ts';
import type { Address } from './names.ts';
import { reads } from './suitability.ts';
import type { Topology } from './topology.ts';

const SYNC_INTERVAL: Finding = {
  severity: 'notice',
  setting: 'sync_interval',
  problem: 'JetStream confirms before fsync, so a power cut can lose messages. Clients cannot read this setting.',
  fix: 'Set "sync_interval: always" in the jetstream block of each server, which needs NATS 2.10 or later.',
};

/** A setting's name, whether it is set dangerously, what follows from that, and the fix. */
type Rule = readonly [name: string, applies: boolean, problem: string, fix: string];

export async function diagnose(api: JetStream, topology: Topology, addresses: readonly Address[]): Promise<Finding[]> {
  const findings = new Map<string, Finding>();
  for (const address of addresses) {
    try {
      for await (const finding of inspect(api, topology, address)) findings.set(finding.setting, finding);
    } catch (error) {
      if (!hasCode(error, 'BROKER_REFUSED')) throw error;
      const setting = `stream and durables of "${address.destination}"`;
      const problem = `They could not be read: ${describeError(error)}`;
      findings.set(setting, { severity: 'notice', setting, problem, fix: 'Check as a user who may read them.' });
    }
  }
  return [...findings.values(), SYNC_INTERVAL];
}

async function* inspect(api: JetStream, topology: Topology, address: Address): AsyncGenerator<Finding> {
  const name = await topology.findStream(address);
  const stream = name && (await api.stream(name));
  if (!stream) return;
  const { config } = stream;
  yield* broken(`stream "${name}"`, streamRules(config, isClustered(stream)));

  const consumers = (await api.consumers(name)).filter((consumer) => reads(consumer, address.filter));
  yield* broken(`stream "${name}" for "${address.destination}"`, [
    [
      'retention',
      config.retention === RetentionPolicy.Interest && consumers.length === 0,
      'An interest stream confirms and then drops messages that no consumer matches, and none does.',
      'Create the durable before anything is sent.',
    ],
  ]);
  for (const consumer of consumers) {
    if (address.owns(consumer.name)) yield* broken(`durable "${consumer.name}"`, durableRules(consumer));
  }
}

/** A lone leaf node reports a cluster too, named after itself. */
function isClustered({ cluster }: StreamInfo): boolean {
  return Boolean(cluster?.name) && cluster?.name !== cluster?.leader;
}

function broken(owner: string, rules: readonly Rule[]): Finding[] {
  return rules
    .filter(([, applies]) => applies)
    .map(([name, , problem, fix]) => ({ severity: 'danger', setting: `${name} of ${owner}`, problem, fix }));
}

function streamRules(config: StreamConfig, clustered: boolean): Rule[] {
  const limits = (['max_msgs', 'max_bytes'] as const).filter((limit) => config[limit] > 0);
  return [
    ['storage', config.storage === StorageType.Memory, 'Messages go when the server stops.', 'Use file storage.'],
    [
      'persist_mode',
      (config as { persist_mode?: string }).persist_mode === 'async',
      'The stream confirms before it writes, so a crash of the server loses messages.',
      'Create the stream again without persist_mode.',
    ],
    [
      'discard',
      config.discard !== DiscardPolicy.New && limits.length > 0,
      `At ${limits.join(' or ')} the oldest messages are dropped, read or not.`,
      'Set the discard policy to new.',
    ],
    [
      'max_msgs_per_subject',
      config.max_msgs_per_subject > 0 && !config.discard_new_per_subject,
      "At this limit a subject's oldest messages are dropped, read or not.",
      'Remove the limit, or set the discard policy to new with discard_new_per_subject.',
    ],
    ['max_age', config.max_age > 0, 'Messages that wait too long are dropped, read or not.', 'Set max_age to 0.'],
    ['no_ack', Boolean(config.no_ack), 'The stream confirms no publish.', 'Turn no_ack off.'],
    ['num_replicas', clustered && config.num_replicas < 3, 'The stream depends on one server.', 'Use 3 replicas.'],
  ];
}

function durableRules({ config }: ConsumerInfo): Rule[] {
  return [
    [
      'max_deliver',
      (config.max_deliver ?? -1) > 0,
      `A message is given up after ${config.max_deliver} deliveries, and each crash of a consumer counts.`,
      'Set max_deliver to -1.',
    ],
    [
      'inactive_threshold',
      (config.inactive_threshold ?? 0) > 0,
      'The durable, and its place in the stream, go after a time without consumers.',
      'Set inactive_threshold to 0.',
    ],
  ];
}
