import { asError, describeError, redact } from './errors.ts';

/** One thrown value, as it is stored. */
export interface ErrorDetail {
  readonly name: string;
  readonly message: string;
  readonly code?: string | undefined;
  /** Its first frames, a line for each. */
  readonly stack?: string | undefined;
}

const MOST_CAUSES = 4;
const MOST_FRAMES = 10;
const MESSAGE_LENGTH = 500;
const FRAME_LENGTH = 200;

/** What was thrown and then its causes, in a bounded size. It never throws, whatever getters the value has. */
export function detailsOf(thrown: unknown): ErrorDetail[] {
  const details: ErrorDetail[] = [];
  try {
    for (const seen = new Set<unknown>(); !seen.has(thrown) && seen.size <= MOST_CAUSES; ) {
      seen.add(thrown);
      const error: Error & { code?: unknown; errors?: unknown[] } = asError(thrown);
      const { name, code, stack } = error;
      details.push({
        name: short(String(name), 100),
        message: short(describeError(thrown), MESSAGE_LENGTH),
        code: typeof code === 'string' || typeof code === 'number' ? short(String(code), 100) : undefined,
        stack: (error === thrown && framesIn(String(stack))) || undefined,
      });
      thrown = error.cause ?? (name === 'AggregateError' ? error.errors?.[0] : undefined);
      if (thrown === undefined) break;
    }
  } catch {
    // What was read before that is still of use.
  }
  return details;
}

export const short = (text: string, length: number): string =>
  (text.length > length ? `${text.slice(0, length)}…` : text).toWellFormed();

/** A stack starts with the message, which may have any number of lines, so the frames are taken from its end. */
function framesIn(stack: string): string {
  const lines = stack.slice(-20_000).split('\n');
  const last = lines.findLastIndex(isFrame);
  const frames = lines.slice(lines.findLastIndex((line, index) => index < last && !isFrame(line)) + 1, last + 1);
  return frames
    .slice(0, MOST_FRAMES)
    .map((frame) => short(frame.includes('file://') ? frame.trim() : redact(frame.trim()), FRAME_LENGTH))
    .join('\n');
}

const isFrame = (line: string): boolean => /^\s+at /.test(line);
