// The options that name a chart and its values.
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { readBytes } from '../../../data/files.ts';
import { loadJson, stringifyJson } from '../../../data/json.ts';
import { toJson } from '../../../data/plain.ts';
import { isDict, type Value } from '../../../data/value.ts';
import { splitWords } from '../../../data/words.ts';
import { ModuleFailure } from '../../../engine/module.ts';
import { bytesToText } from '../../../template/python/bytes.ts';
import type { Args } from '../../generated/helm_template.ts';
import { locate } from '../../local.ts';
import { type Assignment, assign, integerFlags, parseAssignments, parseSetValue } from './assignments.ts';
import { flags, type Helm, notePassword } from './program.ts';
import { noteCredentialsIn } from './releases.ts';

type ChartArgs = Pick<
  Args,
  'chart_repo_url' | 'chart_version' | 'plain_http' | 'release_values' | 'values_files' | 'set_values'
> & {
  readonly chart_ref?: string;
};

/** Helm applies its flags by kind, whatever order they were written in. */
const SET_ORDER = ['json', 'raw', 'string', 'file'];

/** The flags that say where the chart comes from. */
export function sourceFlags(args: ChartArgs, insecure: boolean, helm: Helm): string[] {
  for (const url of [args.chart_ref, args.chart_repo_url, ...args.values_files]) notePassword(url, helm.context);
  return flags({
    repo: args.chart_repo_url,
    version: args.chart_version,
    'plain-http': args.plain_http,
    'insecure-skip-tls-verify': insecure,
  });
}

/** Merges all of a task's values, and gives the flags that pass them to helm in a file. */
export async function valuesOf(args: ChartArgs, helm: Helm): Promise<{ values: Value; valueFlags: string[] }> {
  const merged = mergeValues(await readValuesFiles(args.values_files, helm), args.release_values ?? new Map());
  const sets = SET_ORDER.flatMap((type) => args.set_values.filter((each) => each.value_type === type));
  const all = sets.flatMap((each) => assignmentsOf(each, helm)).reduce(assign, merged);
  const raw = sets.filter((each) => each.value_type === 'raw').flatMap((each) => assignmentsOf(each, helm));
  noteCredentialsIn(all, helm.context);
  // JSON leaves no doubt about `y` or `1e3`. Helm reads it as YAML, which cannot hold these characters bare.
  const text = stringifyJson(toJson(all)).replace(
    /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  const valueFlags = text === '{}' ? [] : [valuesFlag(await helm.privateFile('values.json', text))];
  return { values: loadJson(text), valueFlags: [...valueFlags, ...raw.flatMap((each) => integerFlags(each, all))] };
}

/** Helm reads this flag as a row of CSV. */
const valuesFlag = (path: string): string => `--values=${/[",]/.test(path) ? `"${path.replaceAll('"', '""')}"` : path}`;

export function mergeValues(base: Value, top: Value): Value {
  if (!isDict(base) || !isDict(top)) return top;
  return new Map([
    ...base,
    ...Array.from(top, ([key, value]) => [key, mergeValues(base.get(key) ?? null, value)] as const),
  ]);
}

/** Helm parses YAML its own way, and can fetch URLs. So we have it render a chart that prints the files' values. */
async function readValuesFiles(files: readonly string[], helm: Helm): Promise<Value> {
  if (files.length === 0) return new Map();
  await mkdir(join(helm.scratch, 'echo/templates'), { recursive: true });
  await helm.privateFile('echo/Chart.yaml', 'apiVersion: v2\nname: echo\nversion: 1.0.0\n');
  await helm.privateFile('echo/templates/values.yaml', 'values: {{ toJson .Values | b64enc }}\n');
  const { stdout } = await helm.run(['template', ...files.map(valuesFlag), join(helm.scratch, 'echo')]);
  const encoded = /^values: (.+)/m.exec(stdout)?.[1];
  if (!encoded) throw new ModuleFailure('cannot read `values_files`: `helm template` did not print their values');
  return loadJson(Buffer.from(encoded, 'base64').toString());
}

function assignmentsOf({ value, value_type }: ChartArgs['set_values'][number], { context }: Helm): Assignment[] {
  const converters = {
    raw: parseSetValue,
    string: (word: string) => word,
    file: (path: string) => bytesToText(readBytes(locate(path, context))),
    json: undefined,
  };
  return parseAssignments(value_type === 'raw' ? unquoted(value) : value, converters[value_type]);
}

/**
 * Ansible passes raw text through a shell's word splitting, so playbooks put quotes in it.
 * That would also take the backslash from `\,`, which can only be meant for helm.
 */
function unquoted(text: string): string {
  const kept = text.replace(/'[^']*'|"(?:\\.|[^"\\])*"|\\./gs, (piece) => (piece === '\\,' ? '\\\\,' : piece));
  return splitWords(kept).join(' ');
}
