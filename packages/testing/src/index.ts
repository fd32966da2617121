export { type VirtualClock, type VirtualClockOptions, virtualClock } from './clock/virtual-clock.ts';
export { type BrokerConformanceOptions, brokerConformance } from './conformance/broker.ts';
export { type StoreFeature, type StoreFixture, type StoreSuite, storeConformance } from './conformance/store.ts';
export { type FaultyBroker, type FaultyOptions, faulty, type Published } from './faults/faulty.ts';
export type { Fault, Match } from './faults/rules.ts';
export { freePort } from './free-port.ts';
export { checkHistory, describeAnomalies } from './history/check-history.ts';
export type {
  Anomaly,
  AnomalyKind,
  Effect,
  Excuse,
  Execution,
  History,
  LeasedWrite,
  PlainConsumerHistory,
  RequestCall,
  SentMessage,
  SentTransaction,
  Sighting,
  SubscriptionHistory,
  TriggerHistory,
} from './history/history.ts';
export {
  type Appended,
  type MemoryDb,
  type MemorySnapshot,
  type MemoryStore,
  type MemoryStoreOptions,
  memoryStore,
} from './memory-store.ts';
export { type PrivateProcess, type ProcessOptions, startProcess } from './servers/process.ts';
export { findProgram } from './servers/programs.ts';
export { type SharedServer, sharedServer, startServer } from './servers/server.ts';
export { type TempFolder, tempFolder } from './servers/temp-folder.ts';
export type { RabbitServer, Server, ServerKind, ServerOptions } from './servers/types.ts';
export { type SettledOptions, settled } from './settled.ts';
export { type TcpProxy, tcpProxy } from './tcp-proxy.ts';
export type { BrokerKind } from './testbed/brokers.ts';
export type { StoreKind } from './testbed/stores.ts';
export { type Testbed, type TestbedOptions, testbed } from './testbed/testbed.ts';
export { uniqueName } from './unique-name.ts';
export { type UntilOptions, until } from './until.ts';
