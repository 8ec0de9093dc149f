// Takes secrets out of diffs, and with them the old values that they replace, which the run may never have read.
import { equals } from '../../data/python.ts';
import { isDict, isList, type Key, type Value } from '../../data/value.ts';
import { MASK, type Secrets } from './secrets.ts';
import { isLine, maskDict, maskKey, maskLines, maskValue } from './values.ts';

export function maskDiff(diff: Value, secrets: Secrets): Value {
  if (isList(diff)) return diff.map((item) => maskDiff(item, secrets));
  if (!isDict(diff)) return maskValue(diff, secrets);
  const [before, after] = [diff.get('before'), diff.get('after')];
  if (before === undefined || after === undefined) return maskDict(diff, secrets);
  addReplaced(before, after, secrets);
  return new Map([...maskDict(diff, secrets), ['after', maskChange(before, after, secrets, '')]]);
}

/** Masks every value of these mappings, on both sides of a diff. */
export function withoutFields(diff: Value, fields: readonly string[]): Value {
  if (!isDict(diff) || fields.length === 0) return diff;
  const memberOf = (value: Value | undefined, key: Key) => (isDict(value) ? value.get(key) : undefined);
  const maskSide = (side: Value, old: Value | undefined): Value => {
    if (!isDict(side)) return side;
    const masked = new Map(side);
    for (const field of fields) {
      const values = side.get(field);
      const maskOf = (key: Key) => (memberOf(memberOf(old, field), key) === undefined ? MASK : markedAsChanged(MASK));
      if (isDict(values)) masked.set(field, new Map(Array.from(values.keys(), (key) => [key, maskOf(key)])));
    }
    return masked;
  };
  const [before = null, after = null] = [diff.get('before'), diff.get('after')];
  return new Map([...diff, ['before', maskSide(before, undefined)], ['after', maskSide(after, before)]]);
}

function addReplaced(before: Value, after: Value, secrets: Secrets): void {
  if (before === after) return;
  if (typeof before === 'string' && typeof after === 'string') addReplacedLines(before, after, secrets);
  else if (isDict(before) && isDict(after)) {
    for (const [key, item] of after) addReplaced(before.get(key) ?? null, item, secrets);
  } else if (isList(before) && isList(after)) {
    for (const [at, item] of after.entries()) {
      const name = nameOf(item);
      const old = name === undefined ? before[at] : before.find((each) => nameOf(each) === name);
      addReplaced(old ?? null, item, secrets);
    }
  }
}

/** Containers and their variables are known by their names, wherever they move. */
const nameOf = (item: Value): Value | undefined => (isDict(item) ? item.get('name') : undefined);

/** What tells which setting a line holds: all up to the first `=`, `: ` or `>`, or else its first word. */
const leadOf = (line: string): string => /^.*?(?:=|:\s|>)\s*|^\s*\S+\s+/.exec(line)?.[0].trim() ?? '';

function addReplacedLines(before: string, after: string, secrets: Secrets): void {
  const [oldLines, newLines] = [new Set(before.split('\n')), after.split('\n')];
  const maskedLines = maskLines(newLines, secrets);
  const isSecret = (at: number) => maskedLines[at] !== newLines[at];
  const added = maskedLines.flatMap((line, at) =>
    oldLines.has(newLines[at] ?? '') ? [] : { line, isSecret: isSecret(at) },
  );
  const secretLines = new Map(added.flatMap(({ line, isSecret }) => (isSecret ? [[leadOf(line), line]] : [])));
  if (secretLines.size === 0) return;
  const kept = new Set(newLines);
  const removed = [...oldLines].filter((line) => !kept.has(line));
  const [removedLeads, addedLeads] = [new Set(removed.map(leadOf)), new Set(added.map(({ line }) => leadOf(line)))];
  // A secret that stands alone, or under a new name, may have replaced any line that has no successor.
  const isUnpaired = [...secretLines.keys()].some((lead) => lead === '' || !removedLeads.has(lead));
  for (const line of removed) {
    const lead = leadOf(line);
    const successor = lead === '' ? undefined : secretLines.get(lead);
    if (successor !== undefined) secrets.add(differingPart(line, successor));
    else if (isUnpaired && (lead === '' || !addedLeads.has(lead))) secrets.add(line);
  }
}

/** The line without the start and the end that it shares with another. */
function differingPart(line: string, other: string): string {
  let [start, end] = [0, line.length];
  while (start < end && line[start] === other[start]) start += 1;
  while (end > start && line[end - 1] === other[other.length - 1 - (line.length - end)]) end -= 1;
  return line.slice(start, end);
}

/** Two masks look alike, so a secret that changed says so. */
function maskChange(before: Value, after: Value, secrets: Secrets, key: string): Value {
  if (isDict(before) && isDict(after)) {
    const changeOf = (name: Key, item: Value) => maskChange(before.get(name) ?? null, item, secrets, String(name));
    return new Map(Array.from(after, ([name, item]) => [maskKey(name, secrets), changeOf(name, item)]));
  }
  if (isList(before) && isList(after) && !after.every(isLine)) {
    return after.map((item, at) => maskChange(before[at] ?? null, item, secrets, key));
  }
  const masked = maskValue(after, secrets, key);
  if (masked === after || equals(before, after)) return masked;
  const maskedBefore = maskValue(before, secrets, key);
  if (typeof masked === 'string' && typeof after === 'string' && typeof before === 'string') {
    const marked = withChangedLines(before, String(maskedBefore), after, masked);
    if (marked !== masked) return marked;
  }
  return equals(maskedBefore, masked) ? markedAsChanged(masked) : masked;
}

/** Marks the new lines that look like old ones. That cannot be told if one mask has taken the place of several lines. */
function withChangedLines(before: string, maskedBefore: string, after: string, masked: string): string {
  const [lines, maskedLines] = [after.split('\n'), masked.split('\n')];
  if (lines.length !== maskedLines.length) return masked;
  const [old, maskedOld] = [new Set(before.split('\n')), new Set(maskedBefore.split('\n'))];
  return maskedLines
    .map((line, at) => (maskedOld.has(line) && !old.has(lines[at] ?? '') ? markedAsChanged(line) : line))
    .join('\n');
}

function markedAsChanged(masked: Value): Value {
  if (isList(masked)) return masked.map(markedAsChanged);
  return typeof masked === 'string' ? masked.replaceAll(MASK, `${MASK} (changed)`) : masked;
}
