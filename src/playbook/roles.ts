// A role's folder, and the ways of calling it.
import { join, parse } from 'node:path';
import { RunbookError } from '../data/errors.ts';
import { similarFileHint } from '../data/files.ts';
import { DictNode, literalValue, type SourceNode } from '../data/node.ts';
import { parseBoolean, repr, str } from '../data/python.ts';
import type { Dict, Value } from '../data/value.ts';
import { mappingNode } from './actions.ts';
import {
  METADATA_KEYWORDS,
  NOTHING_INHERITED,
  parseCollections,
  parseInherited,
  ROLE_KEYWORDS,
  withoutKeys,
} from './keywords.ts';
import { collect, descend, type LoadContext, staticText, withRoleVariables } from './load-context.ts';
import { findRole, roleFiles } from './role-paths.ts';
import { asList, asMapping, asText, asVariables, given, unknownKeys } from './shapes.ts';
import { implicitTask, parseSteps } from './tasks.ts';
import type { Inherited, Role, RoleCall, RoleLocation, Step, Task, VariableNodes } from './tree.ts';

const PARTS = ['tasks', 'handlers', 'vars', 'defaults'] as const;
type Part = (typeof PARTS)[number];

interface RoleOptions {
  /** The options of `include_role` or `import_role`. */
  readonly values: Dict;
  readonly inherited: Inherited;
  readonly isPublic: boolean;
}

/** The entries of `roles` or `dependencies`. */
export function parseRoleCalls(list: SourceNode | undefined, what: string, context: LoadContext): RoleCall[] {
  const nodes = collect(context, () => asList(list, what)) ?? [];
  return nodes.flatMap((node) => collect(context, () => parseRoleCall(node, context)) ?? []);
}

function parseRoleCall(node: SourceNode, context: LoadContext): RoleCall {
  const entry = node instanceof DictNode ? node : undefined;
  const target = entry ? (given(entry, 'role') ?? given(entry, 'name') ?? given(entry, 'src')) : node;
  if (!target) throw new RunbookError('structure', 'this entry needs `role`', { origin: node.origin });
  const inherited = entry ? parseInherited(entry, context) : NOTHING_INHERITED;
  const provided = entry && withoutKeys(entry, (key) => ROLE_KEYWORDS.has(key));
  const parameters = asVariables(provided, 'a role');
  const passed = new Map([...inherited.vars, ...parameters]);
  const { role, validation, allowsDuplicates } = loadRole(
    staticText(target, context),
    target,
    new Map(),
    context,
    passed,
  );
  return {
    kind: 'role',
    role,
    inherited,
    parameters,
    isIncluded: false,
    identity:
      identityOf(role, inherited.when.map(literalValue), inherited.tags, variablesKey(parameters)) +
      variablesKey(inherited.vars),
    allowsDuplicates,
    isPublic: !context.config.privateRoleVars,
    // Other variables may be anything, but a parameter must be in the specification.
    validation:
      validation && provided
        ? { ...validation, args: [...validation.args, mappingNode('provided_arguments', provided)] }
        : validation,
  };
}

export function loadRoleByOptions(
  name: string,
  target: SourceNode,
  options: RoleOptions,
  context: LoadContext,
): RoleCall {
  const { values, inherited } = options;
  const flag = (option: string, byDefault: boolean): boolean => {
    const value = parseBoolean(values.get(option) ?? byDefault);
    if (value === undefined) throw new RunbookError('argument', `\`${option}\` must be true or false`, target);
    return value;
  };
  const { role, validation } = loadRole(name, target, values, context, inherited.vars);
  const files = PARTS.map((part) => values.get(`${part}_from`) ?? null);
  return {
    kind: 'role',
    role,
    inherited,
    parameters: new Map(),
    isIncluded: true,
    identity: identityOf(role, files) + variablesKey(inherited.vars),
    allowsDuplicates: flag('allow_duplicates', true),
    isPublic: flag('public', options.isPublic),
    validation: flag('rolespec_validate', true) ? validation : undefined,
  };
}

const identityOf = ({ name, path }: Role, ...details: Value[]): string => repr([name, path, ...details]);

/** Variables as written, in any order. Empty if there are none. */
export const variablesKey = (variables: VariableNodes): string =>
  Array.from(variables, ([name, node]) => `${name}=${repr(literalValue(node))}`)
    .sort()
    .join();

function loadRole(name: string, target: SourceNode, options: Dict, outer: LoadContext, passed: VariableNodes) {
  const location = findRole(name, target.origin, outer);
  const entry = (part: Part): string => str(options.get(`${part}_from`) ?? 'main');
  const filesOf = (part: Part): string[] => partFiles(location, part, entry(part), target, outer);
  const variablesOf = (part: Part): VariableNodes =>
    outer.files.combine(filesOf(part).map((path) => asVariables(outer.files.readYaml(path), 'a variables file')));
  const meta = readMeta(location, 'main', outer);
  if (meta) outer.problems.push(...unknownKeys(meta, METADATA_KEYWORDS, "a keyword of a role's metadata"));
  const [defaults, vars] = [variablesOf('defaults'), variablesOf('vars')];
  const collections = [
    ...(location.collection ? [location.collection.name] : []),
    ...(meta ? parseCollections(meta) : []),
  ];

  const context: LoadContext = {
    ...descend(outer, `the role ${location.path} (${entry('tasks')})`, target),
    role: location,
    collections: [...collections, ...outer.collections],
    variables: [passed, vars, ...outer.variables, defaults],
  };
  const dependencies = parseRoleCalls(meta?.get('dependencies'), '`dependencies`', context);
  const { variables } = dependencies.reduce(withRoleVariables, context);
  const inner = { ...context, variables: [passed, vars, ...variables] };
  const stepsOf = (part: Part): Step[] =>
    filesOf(part).flatMap((path) => parseSteps(outer.files.readYaml(path), `a role's ${part}`, inner));
  const [steps, handlers] = [stepsOf('tasks'), stepsOf('handlers')];
  const role: Role = { ...location, defaults, vars, collections, dependencies, steps, handlers };

  const specifications = given(readMeta(location, 'argument_specs', outer) ?? meta, 'argument_specs');
  const duplicates = given(meta, 'allow_duplicates');
  return {
    role,
    validation: specifications && validationTask(specifications, entry('tasks')),
    allowsDuplicates: duplicates !== undefined && parseBoolean(literalValue(duplicates)) === true,
  };
}

function partFiles(
  { name, path }: RoleLocation,
  part: Part,
  entry: string,
  { origin }: SourceNode,
  { files: { fileSystem } }: LoadContext,
): string[] {
  const files = roleFiles(join(path, part), entry, { allowFolder: part === 'vars' || part === 'defaults', fileSystem });
  if (files.length > 0 || entry === 'main') return files;
  const hint = similarFileHint(join(path, part, parse(entry).ext ? entry : `${entry}.yml`));
  throw new RunbookError('structure', `the role \`${name}\` has no ${part}/${entry}`, { origin, hint });
}

function readMeta({ path }: RoleLocation, name: string, { files }: LoadContext): DictNode | undefined {
  const [file] = roleFiles(join(path, 'meta'), name, { fileSystem: files.fileSystem });
  const node = file === undefined ? undefined : files.readYaml(file);
  return node && asMapping(node, "a role's metadata");
}

function validationTask(specifications: SourceNode, entry: string): Task | undefined {
  const node = given(asMapping(specifications, '`argument_specs`'), entry);
  if (!node) return undefined;
  const specification = asMapping(node, 'an argument specification');
  const summary = given(specification, 'short_description');
  const name = `Validating arguments against arg spec '${entry}'${summary ? ` - ${asText(summary, 'a summary')}` : ''}`;
  const value = given(specification, 'options') ?? new DictNode(new Map(), node.origin);
  return implicitTask(name, 'ansible.builtin.validate_argument_spec', mappingNode('argument_spec', value));
}
