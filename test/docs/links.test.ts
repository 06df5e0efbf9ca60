import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import GithubSlugger from 'github-slugger';
import { packagePath } from '../../aif/platform/paths.js';
import { MANUAL, PAGES, textOf, tokensOf } from './support.js';

function anchorsOf(page) {
  const slugger = new GithubSlugger();
  return tokensOf(page, 'heading').map(({ text }) => slugger.slug(text));
}

function linksOf(page) {
  const addresses = tokensOf(page, 'link', 'image').map(({ href }) => href);
  return addresses.filter((href) => !URL.canParse(href));
}

function leadsSomewhere(from, href) {
  const [path, anchor] = href.split('#');
  const target = path === '' ? from : join(dirname(from), path);
  return existsSync(packagePath(target)) && (anchor === undefined || anchorsOf(target).includes(anchor));
}

test('a link needs its file and its heading', () => {
  const links = ['docs/results.md#data', 'docs/results.md#nothing', 'docs/nothing.md', '#limits', '#nothing'];
  expect(links.filter((href) => leadsSomewhere('README.md', href))).toEqual([
    'docs/results.md#data',
    '#limits',
  ]);
});

test.each(PAGES)('every link in %s leads somewhere', (page) => {
  expect(linksOf(page).filter((href) => !leadsSomewhere(page, href))).toEqual([]);
});

test('the README links to every page of the manual', () => {
  expect(linksOf('README.md')).toEqual(expect.arrayContaining(MANUAL));
});

test('every page that the code and the schemas name exists', () => {
  const folders = [
    'aif',
    'aims',
    'bench',
    'games',
    'netcode',
    'schemas',
    'scripts',
    'spg',
    'web',
    'workflows',
  ];
  const files = folders
    .flatMap((folder) =>
      readdirSync(packagePath(folder), { recursive: true }).map((name) => join(folder, name)),
    )
    .filter((path) => /\.(ts|js|json)$/.test(path));
  const mentions = [...files, 'Dockerfile'].flatMap((file) =>
    [...textOf(file).matchAll(/\bdocs\/[\w-]+\.md(#[\w-]+)?/g)].map(([href]) => ({ file, href })),
  );
  expect(mentions.length).toBeGreaterThan(0);
  expect(mentions.filter(({ href }) => !leadsSomewhere('README.md', href))).toEqual([]);
});
