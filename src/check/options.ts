// A task's options as they are written, and the files that they name.

import { basename, isAbsolute, join } from 'node:path';
import { didYouMean, unlessBug } from '../data/errors.ts';
import { similarFileHint } from '../data/files.ts';
import { DictNode, type Entry, type SourceNode } from '../data/node.ts';
import type { Origin } from '../data/origin.ts';
import { str } from '../data/python.ts';
import { optionsOf } from '../engine/arguments/normalize.ts';
import { writtenArguments } from '../engine/arguments/written.ts';
import type { CheckedStep } from '../engine/preflight/preflight.ts';
import { findFileAt, searchPathAt } from '../engine/variables/place.ts';
import { isLiteral } from '../playbook/load-context.ts';
import { isNull } from '../playbook/shapes.ts';
import type { Diagnostics } from './diagnostics.ts';

/** By each option's own name, whichever alias was used. */
export type Options = ReadonlyMap<string, SourceNode>;

export function writtenEntries({ step, module, place }: CheckedStep): Entry[] {
  if (step.kind !== 'task' || !module) return [];
  try {
    const layers = writtenArguments(step, module, place.scope, place.run.project.catalog);
    return layers.flatMap((layer) => (layer instanceof DictNode ? [...layer.entries.values()] : []));
  } catch (error) {
    // Preflight has reported it.
    return unlessBug(error) ?? [];
  }
}

export function writtenOptions(checked: CheckedStep): Options {
  const names = checked.module && optionsOf(checked.module.schema.definition).names;
  const given = writtenEntries(checked).filter(({ value }) => !isNull(value));
  return new Map(given.map(({ key, value }) => [names?.get(str(key.value)) ?? str(key.value), value]));
}

/** Holds the options of a module of Ansible's against its documentation. */
export async function checkDocumentedOptions(checked: CheckedStep, found: Diagnostics): Promise<void> {
  const { module, place } = checked;
  const { ansibleNames } = place.run.project;
  if (!module || !ansibleNames.isAnsibles(module)) return;
  const keys = writtenEntries(checked)
    .map(({ key }) => key)
    .filter(isLiteral);
  const documented = await ansibleNames.options(module, place);
  for (const { value, origin } of keys) {
    const name = str(value);
    if (!documented || documented.names.includes(name) || documented.mentioned.includes(name)) continue;
    found.add(documented.isCertain ? 'error' : 'warning', {
      code: 'argument',
      message: `\`${module.names[0]}\` documents no option \`${name}\``,
      origin,
      hint: didYouMean(name, documented.names),
    });
  }
}

/** Undefined for a template, and for anything but a scalar. */
export const literalText = (node: SourceNode | undefined): string | undefined =>
  node && isLiteral(node) && node.value !== null ? str(node.value) : undefined;

export interface FileReference {
  readonly subfolder: 'files' | 'templates' | 'vars';
  readonly name: string;
  readonly origin: Origin;
}

/** Reports a file that is not there, unless an earlier task may make it. */
export function locateFile(
  { subfolder, name, origin }: FileReference,
  { place, wasMentioned }: CheckedStep,
  diagnostics: Diagnostics,
): string | undefined {
  const path = findFileAt(place, subfolder, name);
  if (path !== undefined || wasMentioned(basename(name))) return path;
  const folders = searchPathAt(place).flatMap((folder) => [join(folder, subfolder), folder]);
  const hint = folders.map((folder) => similarFileHint(join(folder, name))).find(Boolean);
  // A file outside the project may well be on the machine that runs it, and a task may fill a folder.
  const mayAppear = isAbsolute(name) || /^[~$]/.test(name) || (name.match(/[^/]*\w(?=\/)/g) ?? []).some(wasMentioned);
  diagnostics.add(mayAppear ? 'warning' : 'error', {
    code: 'not-found',
    message: `the file \`${name}\` was not found`,
    origin,
    hint: hint ?? (isAbsolute(name) ? undefined : `looked in ${subfolder}/ of the role and of the playbook's folder`),
  });
  return undefined;
}
