import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';

const ROOT = new URL('../../', import.meta.url);

const prose = (page) => readFileSync(page, 'utf8').replace(/^```.*?^```/gms, '');

/** As GitHub makes them. */
const anchorsOf = (page) =>
  [...prose(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

describe('the manual', () => {
  it('links only to files and headings that exist', () => {
    const within = (folder) => readdirSync(new URL(folder, ROOT)).map((name) => folder + name);
    const pages = [
      ...within('./'),
      ...within('docs/'),
      ...within('examples/').map((path) => `${path}/README.md`),
    ].filter((path) => path.endsWith('.md') && existsSync(new URL(path, ROOT)));
    const broken = pages.flatMap((path) => {
      const page = new URL(path, ROOT);
      return [...prose(page).matchAll(/\]\((?!https?:)([^)]+)\)/g)]
        .filter(([, link]) => {
          const target = new URL(link, page);
          return !existsSync(target) || (target.hash && !anchorsOf(target).includes(target.hash.slice(1)));
        })
        .map(([, link]) => `${path}: ${link}`);
    });
    assert.deepEqual(broken, []);
  });
});
