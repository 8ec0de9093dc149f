import { stringify } from 'yaml';
import type { Value } from '../data/value.ts';

/** YAML for reading. Unlike `to_yaml`, it keeps the lines of a text as lines, so that a diff of a file stays short. */
export const readableYaml = (value: Value, { sortKeys = false } = {}): string =>
  stringify(value, {
    compat: 'yaml-1.1',
    aliasDuplicateObjects: false,
    indentSeq: false,
    lineWidth: 0,
    sortMapEntries: sortKeys,
  });
