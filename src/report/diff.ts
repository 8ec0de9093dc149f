import { structuredPatch } from 'diff';
import { stringify } from 'yaml';
import { str } from '../data/python.ts';
import { type Dict, isDict, isList, type Key, type Value } from '../data/value.ts';
import { linesOf, oneLine, type Paint, printable, type Style } from './text.ts';

const SERVER_FIELDS = ['managedFields', 'resourceVersion', 'generation', 'uid', 'creationTimestamp'];
const NOISE: readonly (readonly Key[])[] = [
  ...SERVER_FIELDS.map((field) => ['metadata', field]),
  ['metadata', 'annotations', 'kubectl.kubernetes.io/last-applied-configuration'],
];
const STYLES: Readonly<Record<string, Style>> = { '+': 'green', '-': 'red', '@': 'cyan' };
/** Comparing takes quadratic time when two long texts share little. */
const TIMEOUT_MS = 2000;

/** A result's `diff` as the lines of a unified diff. There are none if only the server's bookkeeping differs. */
export function formatDiff(diff: Value, paint: Paint): string[] {
  return (isList(diff) ? diff : [diff])
    .filter(isDict)
    .flatMap((entry) => [...compare(entry), ...prepared(entry)])
    .map((line) => {
      const style = STYLES[line.charAt(0)];
      return style ? paint(style, line) : line;
    });
}

/** A diff that the module made itself. */
function prepared(entry: Dict): string[] {
  const text = entry.get('prepared');
  return text ? linesOf(str(text)) : [];
}

function compare(entry: Dict): string[] {
  const [before, after] = [textOf(entry.get('before')), textOf(entry.get('after'))];
  if (before === after) return [];
  const header = (mark: string, side: string) => {
    const title = entry.get(`${side}_header`);
    return `${mark} ${side}${title ? `: ${oneLine(str(title))}` : ''}`;
  };
  const patch = structuredPatch('', '', before, after, '', '', { context: 3, timeout: TIMEOUT_MS });
  const body = patch?.hunks.flatMap((hunk) => [
    `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`,
    ...hunk.lines.map(printable),
  ]);
  return [header('---', 'before'), header('+++', 'after'), ...(body ?? ['(too many differences to show)'])];
}

const range = (start: number, length: number): string =>
  length === 1 ? String(start) : `${length === 0 ? start - 1 : start},${length}`;

function textOf(side: Value = null): string {
  if (side === null || typeof side === 'string') return side ?? '';
  const quiet = isDict(side) ? NOISE.reduce(without, side) : side;
  return isDict(quiet) && quiet.size === 0 ? '' : readableYaml(quiet, { sortKeys: true });
}

/** Also drops the mappings that this leaves empty. */
function without(dict: Dict, [key = null, ...rest]: readonly Key[]): Dict {
  const copy = new Map(dict);
  const inner = dict.get(key);
  if (rest.length === 0) copy.delete(key);
  else if (isDict(inner)) {
    const left = without(inner, rest);
    if (left.size > 0) copy.set(key, left);
    else copy.delete(key);
  }
  return copy;
}

/** YAML for reading. Unlike `to_yaml`, it keeps the lines of a text as lines, so that a diff of a file stays short. */
export const readableYaml = (value: Value, { sortKeys = false } = {}): string =>
  stringify(value, {
    compat: 'yaml-1.1',
    aliasDuplicateObjects: false,
    indentSeq: false,
    lineWidth: 0,
    sortMapEntries: sortKeys,
  });
