import type { ByType } from '@txwire/core';

export const TABLES = `
  create table if not exists orders (id text primary key, state text not null);
  create table if not exists stock (item text primary key, units int not null)`;

export interface Bodies {
  orders: ByType<{
    placed: { order: string; item: string; cents: number; address: string; payWithinMs: number };
    card: { order: string; card: string };
  }>;
  charges: { card: string; cents: number };
  refunds: { order: string };
  shipping: { order: string; item: string; address: string };
  emails: { order: string; state: string };
}
