// A process that sends or receives plain transactions.
import { runReplica } from './replica.ts';

await runReplica({});
