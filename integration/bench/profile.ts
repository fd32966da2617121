import { readFile } from 'node:fs/promises';
import type { Profiler } from 'node:inspector';

/** The functions, and the packages, with the most self time in a CPU profile. */
export async function summarize(path: string): Promise<string> {
  const { nodes }: Profiler.Profile = JSON.parse(await readFile(path, 'utf8'));
  const total = nodes.reduce((sum, { hitCount = 0 }) => sum + hitCount, 0);

  function top(limit: number, nameOf: (name: string, file: string, line: number) => string): string[] {
    const hits = new Map<string, number>();
    for (const { callFrame, hitCount = 0 } of nodes) {
      const file = callFrame.url.replace(/.*\/(node_modules|packages|integration)\//, '');
      const name = nameOf(callFrame.functionName || '(anonymous)', file, callFrame.lineNumber + 1);
      hits.set(name, (hits.get(name) ?? 0) + hitCount);
    }
    return [...hits]
      .sort(([, a], [, b]) => b - a)
      .slice(0, limit)
      .map(([name, count]) => `${((100 * count) / total).toFixed(1)}% ${name}`);
  }

  const packages = top(10, (name, file) => file.split(/[/:]/)[0] || (name.startsWith('(') ? name : 'native'));
  const functions = top(30, (name, file, line) => (file ? `${name}  ${file}:${line}` : name));
  return [path, packages.join(', '), ...functions].map((line) => `    ${line}`).join('\n');
}
