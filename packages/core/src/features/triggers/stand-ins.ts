// Names that are swapped into an expression's text before the library reads it. Each is as long as the name that it
// stands for, so that positions in errors stay right.

/** CEL keeps `type` for the type of types. */
export const TYPE = '_typ';

/** The library's `matches` backtracks, and cannot be replaced. */
export const MATCHES = { literal: '_matchL', computed: '_matchC' } as const;

/** The library's `duration` takes time that grows with the cube of a run of digits. */
export const DURATION = '_duratio';
