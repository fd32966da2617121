import type { Span } from '../ports/store-rows.ts';
import { ensure } from '../support/collections.ts';

export interface Interval {
  readonly from: number;
  readonly to: number;
}

export type MaybeNumbered = {
  readonly stream?: string | null | undefined;
  readonly number?: number | null | undefined;
};

/** The fewest spans that cover exactly these numbers. Items with none are left out. */
export function spansOf(items: Iterable<MaybeNumbered>): Span[] {
  const numbers = new Map<string, number[]>();
  for (const { stream, number } of items)
    if (stream && typeof number === 'number') ensure(numbers, stream, () => []).push(number);
  const spans: { stream: string; from: number; to: number }[] = [];
  for (const [stream, list] of numbers) {
    for (const number of Float64Array.from(list).sort()) {
      const last = spans.at(-1);
      if (last?.stream === stream && number <= last.to + 1) last.to = number;
      else spans.push({ stream, from: number, to: number });
    }
  }
  return spans;
}

export function covers(spans: readonly Span[], { stream, number }: MaybeNumbered): boolean {
  return (
    typeof number === 'number' &&
    spans.some((span) => span.from <= number && number <= span.to && span.stream === stream)
  );
}

/** What is left of `whole` without the `parts`, in order. */
export function subtract(whole: Interval, parts: readonly Interval[]): Interval[] {
  const rest: Interval[] = [];
  let from = whole.from;
  for (const part of parts.toSorted((a, b) => a.from - b.from)) {
    if (part.from > whole.to) break;
    if (part.from > from) rest.push({ from, to: part.from - 1 });
    from = Math.max(from, part.to + 1);
  }
  if (from <= whole.to) rest.push({ from, to: whole.to });
  return rest;
}

/** Joins the intervals that overlap, touch, or have at most `slack` numbers between them. The result is in order. */
export function union(intervals: readonly Interval[], slack = 0): Interval[] {
  const joined: { from: number; to: number }[] = [];
  for (const { from, to } of intervals.toSorted((a, b) => a.from - b.from)) {
    const last = joined.at(-1);
    if (last && from - last.to <= slack + 1) last.to = Math.max(last.to, to);
    else joined.push({ from, to });
  }
  return joined;
}

/** The writes that mark these numbers as done or held whole. */
export function taken(
  namespace: string,
  items: Iterable<MaybeNumbered>,
): (Span & { namespace: string; kind: 'taken' })[] {
  return spansOf(items).map((span) => ({ ...span, namespace, kind: 'taken' }));
}
