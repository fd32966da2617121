// Arrays in PostgreSQL's binary format, which neither side has to escape or parse.

const HEADER_BYTES = 20;
const TEXT_OID = 25;
const BIGINT_OID = 20;
const BOOLEAN_OID = 16;

type Items<T> = readonly (T | null | undefined)[];

function encode<T>(
  oid: number,
  items: Items<T>,
  sizeOf: (item: T) => number,
  write: (buffer: Buffer, item: T, offset: number) => number,
): Buffer {
  const bytes = items.reduce((total: number, item) => total + 4 + (item == null ? 0 : sizeOf(item)), HEADER_BYTES);
  const buffer = Buffer.allocUnsafe(bytes);
  // Dimensions, flags, element type, length and lower bound. The server finds the nulls by itself.
  let offset = 0;
  for (const field of [1, 0, oid, items.length, 1]) offset = buffer.writeInt32BE(field, offset);
  items.forEach((item) => {
    const size = item == null ? -1 : write(buffer, item, offset + 4);
    offset = buffer.writeInt32BE(size, offset) + Math.max(size, 0);
  });
  return buffer;
}

function writeText(buffer: Buffer, item: string, offset: number): number {
  return buffer.write(item, offset);
}

function writeBigint(buffer: Buffer, item: number, offset: number): number {
  buffer.writeInt32BE(Math.floor(item / 2 ** 32), offset);
  buffer.writeUInt32BE(item >>> 0, offset + 4);
  return 8;
}

function writeBoolean(buffer: Buffer, item: boolean, offset: number): number {
  buffer[offset] = Number(item);
  return 1;
}

export const textArray = (items: Items<string>): Buffer => encode(TEXT_OID, items, Buffer.byteLength, writeText);
export const bigintArray = (items: Items<number>): Buffer => encode(BIGINT_OID, items, () => 8, writeBigint);
export const booleanArray = (items: Items<boolean>): Buffer => encode(BOOLEAN_OID, items, () => 1, writeBoolean);
