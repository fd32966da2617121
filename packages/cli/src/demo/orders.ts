/** One thing to bill. Lines are numbered in the order that the shop sells them. */
export interface Line {
  readonly number: number;
  readonly order: number;
  readonly customer: string;
  readonly cents: number;
}

export const FAULTS = ['duplicate', 'reorder', 'shop crash', 'billing crash'] as const;
export type Fault = (typeof FAULTS)[number];

export const ORDERS = 200;
export const LINES_AN_ORDER = 3;
const CUSTOMERS = 12;

export function linesOf(order: number): Line[] {
  return Array.from({ length: LINES_AN_ORDER }, (_, index) => {
    const number = order * LINES_AN_ORDER + index;
    return { number, order, customer: `customer-${order % CUSTOMERS}`, cents: 199 + ((number * 7919) % 4800) };
  });
}

/** The faults follow from the lines, so both runs meet the same ones. Each hits the middle line of an order. */
export function faultOf({ number, order }: Line): Fault | undefined {
  if (number % LINES_AN_ORDER !== 1) return undefined;
  if (order % 50 === 20) return 'shop crash';
  if (order % 50 === 45) return 'billing crash';
  if (order % 10 === 3) return 'duplicate';
  return order % 10 === 7 ? 'reorder' : undefined;
}

export interface Audit {
  readonly soldCents: number;
  readonly billedCents: number;
  /** Lines that were sold and never billed. */
  readonly lost: number;
  /** Bills beyond the first for a line. */
  readonly doubled: number;
  /** Orders with some of their lines billed, and not all. */
  readonly torn: number;
  /** Lines first billed after a later one of the same customer. */
  readonly reordered: number;
}

/** Compares the two services' databases. `billed` is in commit order. */
export function audit(sold: readonly Line[], billed: readonly Line[]): Audit {
  const total = (lines: readonly Line[]): number => lines.reduce((sum, { cents }) => sum + cents, 0);
  const unique = new Map(billed.map((line) => [line.number, line]));
  const lost = sold.filter(({ number }) => !unique.has(number));
  const billedOrders = new Set(billed.map(({ order }) => order));
  const latest = new Map<string, number>();
  let reordered = 0;
  for (const { customer, number } of unique.values()) {
    if (number < (latest.get(customer) ?? 0)) reordered++;
    else latest.set(customer, number);
  }
  return {
    soldCents: total(sold),
    billedCents: total(billed),
    lost: lost.length,
    doubled: billed.length - unique.size,
    torn: new Set(lost.map(({ order }) => order).filter((order) => billedOrders.has(order))).size,
    reordered,
  };
}
