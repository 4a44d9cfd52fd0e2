import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from '@jest/globals';
import * as entry from 'mortise-cms';
import { CHECKOUT } from '../kit/project.ts';

const read = (file) => fs.readFileSync(path.join(CHECKOUT, file), 'utf8');

/** The code spans in the first column of a text's tables. */
const listedIn = (text) =>
  [...text.matchAll(/^\| (`.*?`) \|/gm)].flatMap(([, cell]) => [...cell.matchAll(/`(.*?)`/g)].map(([, code]) => code));

test('each error that the docs list is in the source', () => {
  const sources = ['packages', 'server']
    .flatMap((folder) =>
      fs.readdirSync(path.join(CHECKOUT, folder), { recursive: true }).map((name) => `${folder}/${String(name)}`),
    )
    .filter((file) => /\.c?ts$/.test(file))
    .map(read);
  const texts = listedIn(read('docs/errors.md'));
  expect(texts.length).toBeGreaterThan(40);
  expect(
    texts.filter((text) => !sources.some((source) => text.split('…').every((part) => source.includes(part)))),
  ).toEqual([]);
});

test('the public entry point exports exactly what the reference lists', () => {
  const [, section] = /## Exports([^]*?)## Types/.exec(read('docs/api.md'));
  const names = listedIn(section).map((code) => code.replace(/\(.*/, ''));
  expect(new Set(names)).toEqual(new Set([...Object.keys(entry), ...Object.keys(entry.errors)]));
});

const anchorsOf = (file) =>
  [...read(file).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test('each link leads to a file and a heading, and the README lists every page', () => {
  const pages = fs
    .readdirSync(path.join(CHECKOUT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`);
  const broken = ['README.md', 'CHANGELOG.md', ...pages].flatMap((page) => {
    const prose = read(page).replace(/```[^]*?```|`.*?`/g, '');
    return [...prose.matchAll(/\]\((?!https?:)([^#)]*)#?(.*?)\)/g)]
      .filter(([, target, anchor]) => {
        const file = target ? path.join(path.dirname(page), target) : page;
        return !fs.existsSync(path.join(CHECKOUT, file)) || (anchor && !anchorsOf(file).includes(anchor));
      })
      .map(([link]) => `${page}: ${link}`);
  });
  expect(broken).toEqual([]);
  expect(pages.filter((page) => !read('README.md').includes(`(${page}`))).toEqual([]);
});
