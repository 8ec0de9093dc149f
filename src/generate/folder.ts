// A folder of wrappers: which kinds it has, and the name and file of each new one.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, RunbookError } from '../data/errors.ts';
import { isDirectory, isFile, listDirectory, readSource } from '../data/files.ts';
import type { ApiResource } from '../kube/types.ts';
import { pascalCase } from '../resources/declaring/from-schema.ts';
import { groupOf } from '../resources/declaring/kind.ts';
import type { KindSchema } from '../resources/openapi.ts';
import { definitions } from '../resources/registry.ts';
import { identityIn, identityOf, newWrapper, regenerated } from './wrapper.ts';

interface Written {
  readonly path: string;
  readonly identity: string;
  readonly outcome: 'created' | 'updated' | 'unchanged';
}

interface Existing {
  readonly path: string;
  readonly text: string;
}

/** By the kind that each was generated for, whatever the user has renamed it to. */
function wrappersIn(folder: string): Map<string, Existing> {
  const paths = isDirectory(folder) ? listDirectory(folder).map((name) => join(folder, name)) : [];
  const entries = paths
    .filter((path) => /\.[cm]?ts$/.test(path) && !/\.d\.[cm]?ts$/.test(path) && isFile(path))
    .flatMap((path) => {
      const { text } = readSource(path);
      const identity = identityIn(text);
      return identity === undefined ? [] : [[identity, { path, text }] as const];
    });
  return new Map(entries);
}

const builtIn = (): string[] =>
  definitions().map(({ kind, apiVersion }) => identityOf({ kind, group: groupOf(apiVersion) }));

/** Those that have a class neither in runbook nor in the folder. */
export function withoutClass(kinds: readonly ApiResource[], folder: string): ApiResource[] {
  const wrapped = new Set([...builtIn(), ...wrappersIn(folder).keys()]);
  return kinds.filter((kind) => !wrapped.has(identityOf(kind)));
}

function classNameOf(kind: KindSchema, identities: readonly string[]): string {
  const hasNamesake = identities.some((other) => other !== identityOf(kind) && other.split('.')[0] === kind.kind);
  return pascalCase(hasNamesake ? `${kind.kind} ${kind.group || 'core'}` : kind.kind);
}

const fileNameOf = (className: string): string =>
  `${className.replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, '-').toLowerCase()}.ts`;

/** Writes nothing unless every file is free to be written. */
export function writeWrappers(given: readonly KindSchema[], folder: string): Written[] {
  const kinds = new Map(given.map((kind) => [identityOf(kind), kind]));
  const existing = wrappersIn(folder);
  const identities = [...builtIn(), ...existing.keys(), ...kinds.keys()];
  const claimed = new Set<string>();
  const plans = Array.from(kinds, ([identity, kind]): Written & Existing => {
    const old = existing.get(identity);
    if (old) {
      const text = regenerated(old.text, kind);
      return { identity, path: old.path, text, outcome: text === old.text ? 'unchanged' : 'updated' };
    }
    const className = classNameOf(kind, identities);
    const path = join(folder, fileNameOf(className));
    if (existsSync(path) || claimed.has(path)) {
      const hint = 'move it away, restore its two `// runbook generate:` lines, or choose another --out';
      throw new RunbookError('usage', `${path} is taken by a file that was not generated for ${identity}`, { hint });
    }
    claimed.add(path);
    return { identity, path, text: newWrapper(kind, className), outcome: 'created' };
  });
  try {
    mkdirSync(folder, { recursive: true });
    for (const { path, text, outcome } of plans) if (outcome !== 'unchanged') writeFileSync(path, text);
  } catch (cause) {
    throw new RunbookError('not-found', `cannot write into ${folder}: ${messageOf(cause)}`, { cause });
  }
  return plans;
}
