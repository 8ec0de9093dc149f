// Which keywords are allowed where, and how the inherited ones are read.
import { RunbookError } from '../data/errors.ts';
import { DictNode, ListNode, ScalarNode, type SourceNode } from '../data/node.ts';
import { str } from '../data/python.ts';
import { isList } from '../data/value.ts';
import { holdsTemplate, type LoadContext, staticValue } from './load-context.ts';
import { asText, asVariables, given, isNull, oneOrMany, wrongShape } from './shapes.ts';
import { type Inherited, SETTINGS, type Setting } from './tree.ts';

const words = (...lines: string[]): ReadonlySet<string> => new Set(lines.join(' ').split(' '));

/** These only affect remote connections and `become`. */
const REMOTE = 'become_exe become_flags become_method ignore_unreachable port remote_user';
const EVERYWHERE = `${REMOTE} any_errors_fatal become become_user check_mode collections connection debugger diff environment ignore_errors module_defaults name no_log run_once tags throttle timeout vars`;
const BELOW_PLAYS = `${EVERYWHERE} delegate_facts delegate_to when`;

export const PLAY_KEYWORDS = words(
  EVERYWHERE,
  'fact_path force_handlers gather_facts gather_subset gather_timeout handlers hosts max_fail_percentage order',
  'post_tasks pre_tasks roles serial strategy tasks user vars_files vars_prompt',
);
export const ROLE_KEYWORDS = words(BELOW_PLAYS, 'role');
export const METADATA_KEYWORDS = words(EVERYWHERE, 'allow_duplicates argument_specs dependencies galaxy_info');
export const BLOCK_KEYWORDS = words(BELOW_PLAYS, 'always block notify rescue');
export const TASK_KEYWORDS = words(
  BELOW_PLAYS,
  'action args async changed_when delay failed_when listen local_action loop loop_control notify poll register',
  'retries until',
);
export const INCLUDE_KEYWORDS = words(
  'action args collections debugger ignore_errors listen loop loop_control name no_log register run_once tags',
  'timeout vars when',
);
export const LOOP_CONTROL_KEYWORDS = words('break_when extended extended_allitems index_var label loop_var pause');

export function parseInherited(node: DictNode, context: LoadContext): Inherited {
  const debuggerMode = given(node, 'debugger');
  if (debuggerMode && asText(debuggerMode, '`debugger`') !== 'never') {
    context.problems.push({
      code: 'unsupported',
      message: 'runbook does not have the `debugger` keyword',
      origin: debuggerMode.origin,
    });
  }
  const settings = new Map<Setting, SourceNode>();
  for (const setting of SETTINGS) {
    // A play may spell `remote_user` the old way. On a task, `user` is a module.
    const value =
      given(node, setting) ??
      (setting === 'remote_user' && node.entries.has('hosts') ? given(node, 'user') : undefined);
    if (value) settings.set(setting, value);
  }
  return {
    when: parseConditions(node, 'when'),
    tags: parseTags(node.get('tags'), context),
    vars: asVariables(node.get('vars'), '`vars`'),
    environment: oneOrMany(node.get('environment')),
    moduleDefaults: asVariables(node.get('module_defaults'), '`module_defaults`'),
    collections: parseCollections(node),
    settings,
  };
}

export const parseCollections = (node: DictNode): readonly string[] =>
  oneOrMany(node.get('collections')).map((name) => asText(name, 'a collection'));

export const parseConditions = (node: DictNode, keyword: string): readonly SourceNode[] =>
  oneOrMany(node.get(keyword))
    .flatMap((condition) => (condition instanceof ListNode ? condition.items : [condition]))
    .filter((condition) => !isNull(condition));

function parseTags(node: SourceNode | undefined, context: LoadContext): string[] {
  if (node === undefined || isNull(node)) return [];
  if (node instanceof ListNode) return node.items.flatMap((item) => parseTags(item, context));
  if (!(node instanceof ScalarNode)) throw wrongShape(node, '`tags`', 'text or a list');
  if (!holdsTemplate(node)) return str(node.value).split(/\s*,\s*/);
  try {
    const tags = staticValue(node, context);
    return isList(tags) ? tags.map(str) : [str(tags)];
  } catch (error) {
    // A tag that names a host's variable cannot be known yet. It stays as written, and matches nothing.
    if (error instanceof RunbookError && error.code === 'undefined') return [str(node.value)];
    throw error;
  }
}

export const NOTHING_INHERITED: Inherited = {
  when: [],
  tags: [],
  vars: new Map(),
  environment: [],
  moduleDefaults: new Map(),
  collections: [],
  settings: new Map(),
};

/** The context for what lies inside a play, block or import. */
export const within = (context: LoadContext, { vars, collections }: Inherited): LoadContext => ({
  ...context,
  variables: [vars, ...context.variables],
  collections: [...collections, ...context.collections],
});

export function withoutKeys(node: DictNode, isDropped: (key: string) => boolean): DictNode {
  return new DictNode(new Map([...node.entries].filter(([key]) => !isDropped(str(key)))), node.origin);
}
