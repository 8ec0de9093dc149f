// Four ways to order version strings. Each turns a version into a list that sorts as Python's lists do.
import { compare } from '../../data/python.ts';
import type { List, Value } from '../../data/value.ts';
import { limitMatches, splitText } from '../text.ts';
import { refuse } from './errors.ts';

const isDigits = (text: string): boolean => /^\d+$/.test(text);
const numberOrText = (part: string): Value => (isDigits(part) ? BigInt(part) : part);
const numbers = (dotted: string): bigint[] => splitText(dotted, '.').map(BigInt);

const parse = (pattern: RegExp, version: string, scheme: string): readonly (string | undefined)[] =>
  pattern.exec(version)?.slice(1) ?? refuse(`'${version}' is not a ${scheme} version`);

const loose = (version: string): List =>
  limitMatches(version, /\d+|[a-z]+|\./g)
    .split(/(\d+|[a-z]+)|\./)
    .filter(Boolean)
    .map(numberOrText);

function strict(version: string): List {
  const [release = '', patch = '0', stage = 'final', number = '0'] = parse(
    /^(\d+\.\d+)(?:\.(\d+))?(?:([ab])(\d+))?$/,
    version,
    'strict',
  );
  return [...numbers(release), BigInt(patch), stage, BigInt(number)];
}

const SEMANTIC =
  /^((?:0|[1-9]\d*)(?:\.(?:0|[1-9]\d*)){2})(?:-((?!(?:[^+]*\.)?0\d+(?:[.+]|$))[\da-z-]+(?:\.[\da-z-]+)*))?(?:\+[\da-z-]+(?:\.[\da-z-]+)*)?$/i;

function semantic(version: string): List {
  const [release = '', preview] = parse(SEMANTIC, version, 'semantic');
  const labels = preview?.split('.').map((label) => [!isDigits(label), numberOrText(label)]);
  return [numbers(release), labels === undefined, labels ?? []];
}

const PEP_440 =
  /^v?(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[-_.]?(alpha|beta|preview|pre|rc|[abc])[-_.]?(\d*))?(?:-(\d+)|[-_.]?(?:post|rev|r)[-_.]?(\d*))?(?:[-_.]?dev[-_.]?(\d*))?(?:\+([a-z\d]+(?:[-_.][a-z\d]+)*))?$/;

function pep440(version: string): List {
  const parts = parse(PEP_440, version.trim().toLowerCase(), 'PEP 440');
  const [epoch = '0', release = '', stage, stageNumber = '0', barePost, post = barePost, dev, local] = parts;
  const unstaged = dev !== undefined && post === undefined ? -1 : 3;
  return [
    BigInt(epoch),
    numbers(release.replace(/(\.0+)+$/, '')),
    stage === undefined ? unstaged : stage.startsWith('a') ? 0 : stage.startsWith('b') ? 1 : 2,
    BigInt(stageNumber),
    post === undefined ? -1 : BigInt(post),
    dev === undefined ? Number.POSITIVE_INFINITY : BigInt(dev),
    local?.split(/[-_.]/).map((label) => [isDigits(label), numberOrText(label)]) ?? [],
  ];
}

const SCHEMES = { loose, strict, semver: semantic, semantic, pep440 };

export const parseVersion = (text: string, scheme: keyof typeof SCHEMES = 'loose') => ({
  text,
  parts: SCHEMES[scheme](text),
});

type Version = ReturnType<typeof parseVersion>;

export const compareVersions = (left: Version, right: Version): number =>
  compare(left.parts, right.parts) ??
  refuse(`cannot compare the versions '${left.text}' and '${right.text}': one has a number where the other has a word`);
