// The module reference, as Markdown.
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { root } from '../schemas.mjs';

const TYPE_WORDS = { string: 'text', array: 'list', object: 'mapping' };

const isPlainText = (value) => typeof value === 'string' && /^[^\s`]+$/.test(value);
const code = (value) => `\`${isPlainText(value) ? value : JSON.stringify(value)}\``;
const codes = (values) => values.map(code).join(', ');
const link = (title) =>
  `[${title}](#${title
    .toLowerCase()
    .replace(/[^\w -]/g, '')
    .replaceAll(' ', '-')})`;
const titleOf = ({ name }) => `The ${name} options`;
const paragraphs = (...parts) => parts.flat().filter(Boolean).join('\n\n');

function table(header, rows) {
  if (rows.length === 0) return undefined;
  const line = (cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [header, header.map(() => '---'), ...rows].map(line).join('\n');
}

function typeOf(option) {
  if (option['x-path']) return 'path';
  const types = [option.type ?? 'any'].flat();
  return types.map((type) => TYPE_WORDS[type] ?? type).join(' or ');
}

function notesOn(option) {
  const choices = option.enum ?? option.items?.enum;
  const notes = [
    option.description,
    choices && `Choices: ${codes(choices)}.`,
    option['x-aliases'] && `Aliases: ${codes(option['x-aliases'])}.`,
    option['x-secret'] && 'Masked in output.',
  ];
  return notes.filter(Boolean).join(' ');
}

function rowsOf({ properties = {}, required = [] }, prefix = '') {
  return Object.entries(properties).flatMap(([name, option]) => {
    const fallback = option.default === undefined ? '' : code(option.default);
    const row = [code(prefix + name), typeOf(option), required.includes(name) ? 'required' : fallback, notesOn(option)];
    const inner = option.properties
      ? rowsOf(option, `${prefix}${name}.`)
      : rowsOf(option.items ?? {}, `${prefix}${name}[].`);
    return [row, ...inner];
  });
}

/** What a schema says beyond the shared sets that it uses. */
function ownPart(definition, sets) {
  const isShared = (keyword, key, value) =>
    sets.some((set) => isDeepStrictEqual(set.definition[keyword]?.[key], value));
  const members = (keyword) =>
    Object.fromEntries(Object.entries(definition[keyword] ?? {}).filter((entry) => !isShared(keyword, ...entry)));
  const groups = (keyword) =>
    (definition[keyword] ?? []).filter(
      (group) => !sets.some((set) => set.definition[keyword]?.some((other) => isDeepStrictEqual(group, other))),
    );
  const properties = members('properties');
  const requiredAbove = sets.flatMap((set) => set.definition.required ?? []);
  const requiredHere = (definition.required ?? []).filter((name) => !properties[name] && !requiredAbove.includes(name));
  return {
    rows: rowsOf({ ...definition, properties }),
    rules: [
      ...(requiredHere.length > 0 ? [`Required: ${codes(requiredHere)}.`] : []),
      ...groups('x-one-required').map((group) => `Give at least one of ${codes(group)}.`),
      ...groups('x-exclusive').map((group) => `Give at most one of ${codes(group)}.`),
    ],
    refused: Object.entries(members('x-unsupported')).map(([name, reason]) => [code(name), reason]),
  };
}

function optionsOf({ file, definition }, shared) {
  const { allOf = [] } = JSON.parse(readFileSync(join(root, file), 'utf8'));
  const sets = allOf.map(({ $ref }) => shared.find((set) => basename(set.file) === basename($ref))).filter(Boolean);
  const { rows, rules, refused } = ownPart(definition, sets);
  return [
    table(['Option', 'Type', 'Default', 'Meaning'], rows),
    sets.length > 0 && `Shared options: ${sets.map((set) => link(titleOf(set))).join(', ')}.`,
    rules.join(' '),
    table(['Option that needs Ansible', 'Why'], refused),
  ];
}

function moduleSection(module, shared) {
  const { name, names, definition, freeForm, supportsCheckMode } = module;
  const facts = [
    `Names: ${codes(names)}.`,
    freeForm && `A free-form argument sets ${code(freeForm)}.`,
    !supportsCheckMode && 'It is skipped under `--check`.',
  ];
  return paragraphs(`### ${name}`, definition.description, facts.filter(Boolean).join(' '), optionsOf(module, shared));
}

export function moduleReference(modules, shared) {
  const page = paragraphs(
    '# Modules',
    '<!-- Generated from schemas/ by `node scripts/generate-docs.mjs`. -->',
    `This page lists the modules that runbook implements itself, with their options. For other modules, see
[Plugins](plugins.md) and [Handing work to Ansible](ansible.md).

You can call a module by its short name, such as \`k8s\`, or by any of its full names. An option that is not listed is an
error. An option that is null counts as not set.`,
    modules.map(({ name }) => link(name)).join(' · '),
    '## Each module',
    modules.map((module) => moduleSection(module, shared)),
    '## Shared options',
    shared.map((set) => paragraphs(`### ${titleOf(set)}`, set.definition.description, optionsOf(set, shared))),
  );
  return `${page}\n`;
}
