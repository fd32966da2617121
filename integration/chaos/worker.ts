// A process that sends or receives, and plays its part in every workload.
import { runReplica } from '../support/fleet/replica.ts';
import { WORKLOADS } from './workloads/index.ts';

await runReplica(WORKLOADS);
