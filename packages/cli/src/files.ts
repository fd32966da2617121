import { createReadStream } from 'node:fs';
import { addAbortSignal } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { describeError } from '@txwire/core/adapter';
import { Failure } from './failure.ts';

export const STANDARD_INPUT = '-';

export const nameOfInput = (path: string): string => (path === STANDARD_INPUT ? 'standard input' : path);

/** All of a file, or of standard input, without its byte-order mark. Bytes that are not such text are refused. */
export async function readText(
  path: string,
  signal: AbortSignal,
  { encoding = 'utf-8', advice = 'Save it as UTF-8.' } = {},
): Promise<string> {
  try {
    const decoder = new TextDecoder(encoding, { fatal: true });
    const source = path === STANDARD_INPUT ? process.stdin : createReadStream(path);
    return decoder.decode(await buffer(addAbortSignal(signal, source)));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ERR_ENCODING_INVALID_ENCODED_DATA')
      throw new Failure(`${nameOfInput(path)} is not ${encoding} text. ${advice}`);
    if (code === 'ENOENT') throw new Failure(`There is no file ${path}. Check the path.`);
    throw new Failure(`Cannot read ${nameOfInput(path)}: ${describeError(error)}`);
  }
}
