export { type TransactionalAdapterLike, type TransactionHostLike, withTxwire } from './cls.ts';
export { CurrentTransaction } from './current-transaction.ts';
export { OnFailure, Serve, Subscribe, SubscribeBatches, SubscribeTransactions } from './decorators.ts';
export { type HealthReport, TxwireHealthIndicator } from './health.ts';
export { TxwireModule, type TxwireModuleAsyncOptions } from './module.ts';
export { nestPackets, patternType } from './packets.ts';
export { TxwireBus, type TxwireModuleOptions } from './tokens.ts';
