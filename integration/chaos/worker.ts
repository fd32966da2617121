// A process that sends or receives, and plays its part in every workload.
import { writeFile } from 'node:fs/promises';
import { runReplica } from '../support/fleet/replica.ts';
import { WORKLOADS } from './workloads/index.ts';

// Linux shares the cores equally among sessions, which starves the servers and proxies that all replicas wait for. So this one yields.
await writeFile('/proc/self/autogroup', '6').catch(() => undefined);
await runReplica(WORKLOADS);
