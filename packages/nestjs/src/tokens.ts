// biome-ignore-all lint/suspicious/noExplicitAny: the same defaults as txwire().
import type { Bus, BusOptions } from '@txwire/core';
import type { TransactionHostLike } from './cls.ts';

export interface TxwireModuleOptions<Bodies = Record<string, any>, Db = any> extends BusOptions<Bodies, Db> {
  /** Set to `false` for a process that sends, and leaves the decorated methods to other replicas. */
  handlers?: boolean;
  /** nestjs-cls's host for the store's database, whose adapter `withTxwire` has wrapped. `false` says that it has none. */
  transactionHost?: TransactionHostLike | false;
  /** How long handlers may take to finish at shutdown, and then the bus to close. Default 10 s each. */
  closeTimeoutMs?: number;
}

/** Inject this to get the bus that `txwire()` returns. */
// biome-ignore lint/correctness/noUnusedVariables: the interface below uses them.
// biome-ignore lint/suspicious/noUnsafeDeclarationMerging: the class is only a token, and the interface is what it stands for.
export abstract class TxwireBus<Bodies extends Record<string, any> = Record<string, any>, Db = any> {}
export interface TxwireBus<Bodies, Db> extends Bus<Bodies, Db> {}

/** The options as the app gave them. */
export const GIVEN_OPTIONS = Symbol('txwire: given options');
/** The options in force. */
export const OPTIONS = Symbol('txwire: options');
/** A function from the one to the other, which the testing module provides. */
export const OVERRIDE = Symbol('txwire: override');

export type Override = (options: TxwireModuleOptions) => TxwireModuleOptions;
