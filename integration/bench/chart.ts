import { round } from './result.ts';

export interface Bar {
  readonly label: string;
  readonly rate: number;
  readonly ours: boolean;
}

const [WIDTH, LEFT, LONGEST, LINE] = [760, 250, 440, 22];

/** Horizontal bars on one scale from zero, in titled groups. */
export function chart(title: string, groups: readonly { title: string; bars: readonly Bar[] }[]): string {
  const most = Math.max(...groups.flatMap(({ bars }) => bars.map(({ rate }) => rate)));
  let y = 28;
  const marks = [`<text x="16" y="${y}" font-size="15" font-weight="bold">${title}</text>`];
  for (const group of groups) {
    y += LINE + 10;
    marks.push(`<text x="16" y="${y}" font-weight="bold">${group.title}</text>`);
    for (const { label, rate, ours } of group.bars) {
      y += LINE;
      const width = Math.max(1, Math.round((LONGEST * rate) / most));
      marks.push(
        `<text x="${LEFT - 8}" y="${y}" text-anchor="end">${label}</text>`,
        `<rect x="${LEFT}" y="${y - 13}" width="${width}" height="16" fill="${ours ? '#0969da' : '#8c959f'}"/>`,
        `<text x="${LEFT + width + 6}" y="${y}">${round(rate)}</text>`,
      );
    }
  }
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${y + 20}" viewBox="0 0 ${WIDTH} ${y + 20}" role="img" font-family="sans-serif" font-size="13" fill="#1f2328">`,
    `<title>${title}</title>`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    ...marks,
    '</svg>\n',
  ].join('\n');
}
