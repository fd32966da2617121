import { readFile } from 'node:fs/promises';
import { describeError, TxwireError } from '../../model/errors.ts';
import type { Path, Source } from './compile.ts';

/** Reads YAML, of which JSON is a part. A file has `triggers:` with a list, a bare list, or one trigger. */
export async function readTriggers(file: string | URL): Promise<Source[]> {
  const { isNode, LineCounter, parseDocument, visit } = (await import('yaml')).default;
  const refuse = (place: string, fault: string): TxwireError =>
    new TxwireError('INVALID_TRIGGER', `${place}: ${fault}`);
  const bytes = await readFile(file).catch((error) => {
    throw refuse(`${file}`, `it cannot be read (${error.code ?? describeError(error)}).`);
  });
  let text: string;
  try {
    text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw refuse(`${file}`, 'it is not UTF-8 text. Save it as UTF-8.');
  }

  const lineCounter = new LineCounter();
  // The parser does not take a lone CR for the end of a line, as YAML does.
  const document = parseDocument(text.replace(/\r\n?/g, '\n'), { lineCounter, prettyErrors: false, merge: true });
  const lineAt = (offset = 0): string => `${file}, line ${lineCounter.linePos(offset).line}`;
  const locate = (path: Path): string => {
    const node = document.getIn(path, true);
    return isNode(node) || path.length === 0 ? lineAt(isNode(node) ? node.range?.[0] : 0) : locate(path.slice(0, -1));
  };
  // YAML takes the "!" of `when: ! body.paid` for a tag, which would turn the condition into its opposite.
  visit(document, {
    Node(_, { tag, range }) {
      if (tag) throw refuse(lineAt(range?.[0]), 'a value that starts with "!" must be in quotes.');
    },
  });
  const [fault] = [...document.errors, ...document.warnings];
  if (fault?.code === 'MULTIPLE_DOCS')
    throw refuse(lineAt(fault.pos[0]), 'put all triggers in one list, with no "---".');
  if (fault) throw refuse(lineAt(fault.pos[0]), `${fault.message}.`);

  let content: unknown;
  try {
    content = document.toJS();
  } catch (error) {
    throw refuse(`${file}`, `${describeError(error)}.`);
  }
  if (typeof content !== 'object' || content === null) throw refuse(`${file}`, 'it has no triggers.');
  const listed = (list: unknown[], root: Path): Source[] =>
    list.map((input, index) => ({ input, locate: (path) => locate([...root, index, ...path]) }));
  if (Array.isArray(content)) return listed(content, []);
  if (!('triggers' in content)) return [{ input: content, locate }];
  const stray = Object.keys(content).find((name) => name !== 'triggers');
  if (stray !== undefined) throw refuse(locate([stray]), `"${stray}" is not known beside "triggers".`);
  if (!Array.isArray(content.triggers)) throw refuse(locate(['triggers']), '"triggers" must be a list.');
  return listed(content.triggers, ['triggers']);
}
