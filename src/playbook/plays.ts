// Loads the plays of a playbook.

import { dirname, join, resolve } from 'node:path';
import { RunbookError } from '../data/errors.ts';
import { isFile, similarFileHint } from '../data/files.ts';
import { DictNode, ListNode, nodeOf, type SourceNode } from '../data/node.ts';
import { Origin } from '../data/origin.ts';
import { toValue } from '../data/plain.ts';
import { STRATEGIES } from './config.ts';
import { NOTHING_INHERITED, PLAY_KEYWORDS, parseInherited, ROLE_KEYWORDS, within, withoutKeys } from './keywords.ts';
import { collect, descend, type LoadContext, staticText, withRoleVariables } from './load-context.ts';
import { findVarsFile } from './project-files.ts';
import { collectionAround, findInstalledCollection, roleFiles, splitQualified } from './role-paths.ts';
import { parseRoleCalls } from './roles.ts';
import { asList, asMapping, asText, given, oneOrMany, unknownKeys, wrongShape } from './shapes.ts';
import { implicitTask, parseSteps } from './tasks.ts';
import type { Inherited, Play, Playbook, Step } from './tree.ts';

const IMPORTS = ['import_playbook', 'ansible.builtin.import_playbook', 'ansible.legacy.import_playbook'];
const IMPORT_KEYWORDS = new Set([...IMPORTS, ...ROLE_KEYWORDS]);

export function loadPlaybook(name: string, context: LoadContext): Playbook {
  const path = findPlaybook(name, context.cwd, context);
  return {
    path,
    plays: collect(context, () => loadPlays(path, NOTHING_INHERITED, { ...context, trail: [path] })) ?? [],
  };
}

/** A playbook of one play on localhost that runs one role. */
export function playbookOfRole(role: string, context: LoadContext): Playbook {
  const origin = new Origin({ name: `<the role ${role}>`, text: role });
  const node = nodeOf(toValue({ hosts: 'localhost', roles: [role] }), origin, 'unsafe');
  const play = collect(context, () => parsePlay(asMapping(node, 'a play'), NOTHING_INHERITED, context));
  return { path: origin.file, plays: play ? [play] : [] };
}

function findPlaybook(name: string, folder: string, context: LoadContext): string {
  const path = resolve(folder, name);
  const qualified = isFile(path) ? undefined : splitQualified(name);
  const collection = qualified && findInstalledCollection(qualified.collection, context);
  return (collection && roleFiles(join(collection, 'playbooks'), qualified.member)[0]) ?? path;
}

function loadPlays(path: string, outer: Inherited, importer: LoadContext): Play[] {
  const root = importer.files.readYaml(path);
  if (importer.files.locked.has(path)) return [];
  if (!root || (root instanceof ListNode && root.items.length === 0)) {
    throw new RunbookError('structure', `the playbook ${path} is empty`);
  }
  const context = { ...importer, directory: dirname(path) };
  return asList(root, 'a playbook').flatMap((node) => collect(context, () => parseEntry(node, outer, context)) ?? []);
}

function parseEntry(node: SourceNode, outer: Inherited, context: LoadContext): Play[] {
  if (!(node instanceof DictNode)) throw wrongShape(node, 'a play', 'a mapping');
  const target = IMPORTS.map((keyword) => given(node, keyword)).find(Boolean);
  if (!target) return [parsePlay(node, outer, context)];

  context.problems.push(...unknownKeys(node, IMPORT_KEYWORDS, 'a keyword of `import_playbook`'));
  const own = parseInherited(node, context);
  const inner = within(context, own);
  const name = staticText(target, inner).trim();
  const path = findPlaybook(name, context.directory, context);
  if (!isFile(path)) {
    const collection = /\.ya?ml$/.test(name) ? undefined : splitQualified(name)?.collection;
    const hint =
      collection && !findInstalledCollection(collection, context) ? `install the collection ${collection}` : undefined;
    throw new RunbookError('not-found', `the playbook ${hint ? name : path} does not exist`, {
      origin: target.origin,
      hint: hint ?? similarFileHint(path),
    });
  }
  const inherited = {
    ...NOTHING_INHERITED,
    when: [...outer.when, ...own.when],
    tags: [...outer.tags, ...own.tags],
    vars: new Map([...own.vars, ...outer.vars]),
  };
  const importers = [...context.importers, context.directory];
  return loadPlays(path, inherited, { ...descend(inner, path, target), importers });
}

export function parsePlay(node: DictNode, outer: Inherited, playbook: LoadContext): Play {
  const hosts = given(node, 'hosts');
  if (!hosts) {
    const hint = 'a playbook is a list of plays, each with `hosts` and `tasks` or `roles`';
    throw new RunbookError('structure', 'this play has no `hosts`', { origin: node.origin, hint });
  }
  checkHosts(hosts);
  playbook.problems.push(...unknownKeys(node, PLAY_KEYWORDS, 'a keyword of a play'));

  const written = parseInherited(node, playbook);
  const own = {
    ...written,
    collections: [...collectionAround(playbook.directory, playbook.config), ...written.collections],
  };
  const vars = new Map([...own.vars, ...outer.vars]);
  const varsFiles = oneOrMany(node.get('vars_files')).map((entry) => oneOrMany(entry));
  const withFiles = varsFiles.reduce(withVarsFile, within(playbook, { ...own, vars }));
  checkStrategy(given(node, 'strategy'), withFiles);
  const roles = parseRoleCalls(node.get('roles'), '`roles`', withFiles);
  const context = roles.reduce(withRoleVariables, withFiles);
  const steps = (keyword: string): Step[] => parseSteps(node.get(keyword), `\`${keyword}\``, context);
  const factOptions = withoutKeys(node, (key) => !['gather_subset', 'gather_timeout', 'fact_path'].includes(key));
  const tags = [...outer.tags, ...own.tags];
  const factsTask = implicitTask('Gathering Facts', 'ansible.builtin.gather_facts', factOptions);
  return {
    origin: node.origin,
    directory: playbook.directory,
    importers: playbook.importers,
    name: given(node, 'name'),
    hosts,
    inherited: { ...own, vars: new Map(), when: outer.when, tags },
    vars,
    varsFiles,
    prompts: oneOrMany(node.get('vars_prompt')).map((prompt) => parsePrompt(prompt, playbook)),
    gatherFacts: given(node, 'gather_facts'),
    // A play that has tags gathers facts only if they select it.
    factsTask: tags.length > 0 ? { ...factsTask, inherited: NOTHING_INHERITED } : factsTask,
    serial: given(node, 'serial'),
    order: given(node, 'order'),
    maxFailPercentage: given(node, 'max_fail_percentage'),
    forceHandlers: given(node, 'force_handlers'),
    sections: [steps('pre_tasks'), [...roles, ...steps('tasks')], steps('post_tasks')],
    handlers: steps('handlers'),
  };
}

function checkHosts(hosts: SourceNode): void {
  const patterns = oneOrMany(hosts).map((pattern) => asText(pattern, 'a pattern of hosts'));
  if (patterns.join('') === '') throw new RunbookError('structure', '`hosts` is empty', { origin: hosts.origin });
}

function checkStrategy(node: SourceNode | undefined, context: LoadContext): void {
  const strategy = node && staticText(node, context);
  if (strategy === undefined || STRATEGIES.test(strategy)) return;
  context.problems.push({
    code: 'unsupported',
    message: `runbook does not have the strategy \`${strategy}\``,
    origin: node?.origin,
  });
}

const PROMPT_KEYWORDS = new Set(['name', 'prompt', 'default', 'private', 'confirm', 'unsafe']);

function parsePrompt(node: SourceNode, { problems }: LoadContext): DictNode {
  const prompt = asMapping(node, 'an entry of `vars_prompt`');
  problems.push(...unknownKeys(prompt, PROMPT_KEYWORDS, 'a keyword of `vars_prompt` that runbook has'));
  if (!given(prompt, 'name'))
    problems.push({ code: 'structure', message: 'this prompt has no `name`', origin: node.origin });
  return prompt;
}

/** The name of an import may use the variables of `vars_files`. Reading them now also reports errors early. */
function withVarsFile(context: LoadContext, alternatives: readonly SourceNode[]): LoadContext {
  // A name that cannot be worked out yet is left for the run.
  const names = collect({ ...context, problems: [] }, () => alternatives.map((name) => staticText(name, context)));
  const path = names && findVarsFile(names, context.directory, context.files);
  const variables = path && collect(context, () => context.files.readVariables(path));
  return variables ? { ...context, variables: [variables, ...context.variables] } : context;
}
