import { el } from './dom.js';
import { count, duration } from './format.js';

const SHORTEST_MS = 30_000;
const [WIDTH, HEIGHT] = [600, 100];

/**
 * @param {{ title: string, note?: string, samples: object[], latest: object | undefined }} chart
 * @param {[field: string, label: string, colour: string][]} series
 */
export function chart({ title, note, samples, latest }, series) {
  const end = samples.at(-1)?.at ?? 0;
  const spanMs = Math.max(SHORTEST_MS, end - (samples[0]?.at ?? 0));
  const top = roundUp(Math.max(1, ...series.flatMap(([field]) => samples.map((it) => it[field] ?? 0))));
  const lines = series.toReversed().map(([field, , colour]) => {
    const point = (sample) => [WIDTH * (1 - (end - sample.at) / spanMs), HEIGHT * (1 - sample[field] / top)];
    const steps = samples.map((sample, index) => {
      if (sample[field] === undefined) return '';
      return `${samples[index - 1]?.[field] === undefined ? 'M' : 'L'}${point(sample)}`;
    });
    return el(`path.line.${colour}`, { d: steps.join('') });
  });
  const grid = [0, HEIGHT / 2, HEIGHT].map((y) => el('line', { x1: 0, x2: WIDTH, y1: y, y2: y }));
  const legend = series.map(([field, label, colour]) =>
    el(`span.key.${colour}`, {}, `${label} `, el('b', {}, count(latest?.[field]))),
  );
  const marks = [top, top / 2, 0].map((value) => el('span', {}, count(value)));
  const frame = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: 'none', role: 'img', 'aria-label': title };
  return el(
    'section.card',
    { 'aria-label': title },
    el('header', {}, el('h2', {}, title, el('small', {}, note)), el('div.legend', {}, legend)),
    el(
      'div.plot',
      {},
      el('div.y', {}, marks),
      el('svg', frame, grid, lines),
      el('div.x', {}, el('span', {}, `${duration(spanMs)} earlier`), el('span', {}, latest ? 'now' : 'last known')),
    ),
  );
}

function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 4, 6, 8, 10].find((step) => step * power >= value);
}
