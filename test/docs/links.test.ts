import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { lexer, walkTokens } from 'marked';
import { ROOT } from '../support/command.ts';

const MANUAL = readdirSync(join(ROOT, 'docs'))
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);

const read = (page: string) => readFileSync(join(ROOT, page), 'utf8');

function tokensOf(page: string, ...types: string[]) {
  const found = [];
  void walkTokens(lexer(read(page)), (token) => void (types.includes(token.type) && found.push(token)));
  return found;
}

/** As GitHub makes them. */
const anchorsOf = (page: string) =>
  tokensOf(page, 'heading').map(({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

const linksOf = (page: string) =>
  tokensOf(page, 'link', 'image')
    .filter(({ href }) => !/^\w+:/.test(href))
    .map(({ href }) => href.split('#'))
    .map(([path, anchor]) => ({ target: path ? join(dirname(page), path) : page, anchor }));

test.each(['README.md', ...MANUAL])('every link in %s leads somewhere', (page) => {
  const isBroken = ({ target, anchor }) =>
    !existsSync(join(ROOT, target)) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
  expect(linksOf(page).filter(isBroken)).toEqual([]);
});

test('the README links to every page of the manual', () => {
  const linked = linksOf('README.md').map(({ target }) => target);
  expect(MANUAL.filter((page) => !linked.includes(page))).toEqual([]);
});

describe('docs/architecture.md', () => {
  const paths = tokensOf('docs/architecture.md', 'codespan').map(({ text }) => text);

  test('has each folder of the source, and no other', () => {
    const folders = readdirSync(join(ROOT, 'src'), { withFileTypes: true }).filter((entry) => entry.isDirectory());
    const listed = new Set(paths.filter((path) => /^src\/\w+\/$/.test(path)));
    expect(listed).toEqual(new Set(folders.map(({ name }) => `src/${name}/`)));
  });

  test('names only files that exist', () => {
    const files = ['src', 'python', 'test'].flatMap((folder) =>
      readdirSync(join(ROOT, folder), { recursive: true }).map((path) => `/${folder}/${path}`),
    );
    const named = paths.filter((path) => /^[\w/-]+\.(ts|py)$/.test(path));
    expect(named.length).toBeGreaterThan(20);
    expect(named.filter((path) => !files.some((file) => file.endsWith(`/${path}`)))).toEqual([]);
  });
});
