import { resolve } from 'node:path';
import { RunbookError } from '../data/errors.ts';
import { ScalarNode } from '../data/node.ts';
import { Origin } from '../data/origin.ts';
import { readYaml } from '../data/yaml/read.ts';
import { parseKeyValues } from './key-values.ts';
import type { ProjectFiles } from './project-files.ts';
import { asMapping, asVariables, isText } from './shapes.ts';
import type { VariableNodes } from './tree.ts';

/** The `-e` arguments: `@file`, YAML or JSON, or `name=value` words. The last one wins. */
export function parseExtraVars(args: readonly string[], files: ProjectFiles, cwd: string): VariableNodes {
  return files.combine(args.map((text) => parseOne(text, files, cwd)));
}

function parseOne(text: string, files: ProjectFiles, cwd: string): VariableNodes {
  if (text.startsWith('@')) return files.readVariables(resolve(cwd, text.slice(1)));
  const source = { name: '<--extra-vars>', text };
  const node = /^\s*[[{]/.test(text) ? readYaml(source) : new ScalarNode(text, new Origin(source));
  if (!isText(node)) return asVariables(node && asMapping(node, '--extra-vars'), '--extra-vars');
  const { options, rest } = parseKeyValues(node);
  if (!rest) return asVariables(options, '--extra-vars');
  const hint = text.includes('=')
    ? `quote a value that holds blanks: -e 'name="two words"'`
    : `write name=value, or @${text} to read a file`;
  throw new RunbookError('usage', '--extra-vars holds a word that is not name=value', { origin: rest.origin, hint });
}
