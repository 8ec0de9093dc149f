// The file of results: each part under its name, with the machine that it was measured on.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';

/** Empty if there is no such file yet. */
export function readResults(file) {
  if (!existsSync(file)) return {};
  try {
    const results = JSON.parse(readFileSync(file, 'utf8'));
    const stray = Object.keys(results).find((name) => !results[name]?.machine);
    if (stray !== undefined) throw new Error(`\`${stray}\` names no machine`);
    return results;
  } catch (error) {
    throw new Error(`${file} holds no results of this benchmark: ${error.message}`);
  }
}

/** Replaces the given parts, and keeps the file's others. */
export function saveParts(file, parts) {
  writeFileSync(file, `${JSON.stringify({ ...readResults(file), ...parts }, null, 2)}\n`);
}

/** Pairs of a name and a part, for whole groups such as `far` or single parts such as `growth query`. */
export const partsIn = (results, ...groups) =>
  groups.flatMap((group) => Object.entries(results).filter(([name]) => `${name} `.startsWith(`${group} `)));

export const rowsIn = (results, ...groups) => partsIn(results, ...groups).flatMap(([, { rows }]) => rows);
