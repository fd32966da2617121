import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Message } from './message.ts';

/** For a destination whose bodies differ by type: `txwire<{ orders: ByType<{ 'order.paid': Payment }> }>(…)`. */
export interface ByType<Types> {
  readonly '~types': Types;
}

/** `never` for a destination that has one kind of body, or `any`. */
type TypesOf<Body> = 0 extends 1 & Body ? never : Body extends ByType<infer Types> ? Types : never;

/** The names among `Names` that fit a pattern. It errs on the wide side: `*` may cover several words here. */
type Matching<Names, Pattern> = Pattern extends `${infer Stem}.#`
  ? Extract<Names, Wide<Stem> | `${Wide<Stem>}.${string}`>
  : Extract<Names, Wide<Pattern>>;
type Wide<Pattern> = Pattern extends `${infer Start}#.${infer Rest}`
  ? `${Wide<Start>}${string}${Wide<Rest>}`
  : Pattern extends `${infer Start}*${infer Rest}`
    ? `${Start}${string}${Wide<Rest>}`
    : Pattern extends '#'
      ? string
      : Pattern & string;

type Each<Types, Names> = Names extends keyof Types ? Message<Types[Names]> & { readonly type: Names } : never;

/** What a handler gets for a destination's bodies, or for those of the types that fit a pattern. */
export type MessageOf<Body, Pattern = '#'> = [TypesOf<Body>] extends [never]
  ? Message<Body>
  : Each<TypesOf<Body>, Matching<keyof TypesOf<Body>, Pattern>>;

export type BodyOf<Body> = [TypesOf<Body>] extends [never] ? Body : TypesOf<Body>[keyof TypesOf<Body>];

export type SchemasOf<Body> = [TypesOf<Body>] extends [never]
  ? Record<string, StandardSchemaV1<unknown, Body>>
  : { [Type in keyof TypesOf<Body>]?: StandardSchemaV1<unknown, TypesOf<Body>[Type]> } & {
      [pattern: `${string}${'*' | '#'}${string}`]: StandardSchemaV1;
    };

/** The types of a destination that has `ByType`, and the body of one of them. */
export type TypeName<Body> = [TypesOf<Body>] extends [never] ? never : keyof TypesOf<Body> & string;
export type BodyOfType<Body, Type> = Type extends keyof TypesOf<Body> ? TypesOf<Body>[Type] : never;
