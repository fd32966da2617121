import type { Effect } from '@txwire/testing';

export const DATABASE_KINDS = ['postgres', 'mysql'] as const;
export type DatabaseKind = (typeof DATABASE_KINDS)[number];

export interface Progress {
  readonly committed: number;
  /** How many effects those messages must have, over all subscriptions. */
  readonly owed: number;
  readonly handled: number;
  /** How many entries each book has. */
  readonly books: ReadonlyMap<string, number>;
}

/** A line in a book. A subscription's has a message's id and digest. */
export interface Entry {
  readonly id: string;
  readonly digest: string;
}

/** Reads the services' own tables, past txwire. */
export interface Books {
  create(): Promise<void>;
  progress(): Promise<Omit<Progress, 'handled'>>;
  /** The position of each order that committed. */
  orders(): Promise<Map<string, number>>;
  effects(book: string): Promise<Effect[]>;
  close(): Promise<void>;
}

export const databaseKindOf = (url: string): DatabaseKind => (url.startsWith('mysql:') ? 'mysql' : 'postgres');

/** The services' own SQL for the database at this URL. */
export function booksOn(url: string) {
  return databaseKindOf(url) === 'mysql' ? import('./mysql-books.ts') : import('./postgres-books.ts');
}
