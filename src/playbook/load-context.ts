import { type Problem, RunbookError } from '../data/errors.ts';
import { LIMITS } from '../data/limits.ts';
import { ScalarNode, type SourceNode } from '../data/node.ts';
import { str } from '../data/python.ts';
import type { Value } from '../data/value.ts';
import { isTemplate } from '../template/templar.ts';
import type { Config } from './config.ts';
import type { ProjectFiles } from './project-files.ts';
import { exportsOf, type RoleCall, type RoleLocation, type VariableNodes } from './tree.ts';

/** What the loader knows at one place in a playbook. */
export interface LoadContext {
  readonly files: ProjectFiles;
  readonly config: Config;
  readonly cwd: string;
  /** Where pip has installed collections. It is slow, and so is asked last. */
  pipCollectionPaths?(): readonly string[];
  /** The folder of the playbook. */
  readonly directory: string;
  /** The folders of the playbooks that import it, outermost first. */
  readonly importers: readonly string[];
  readonly role: RoleLocation | undefined;
  readonly collections: readonly string[];
  /** The files and roles being loaded, outermost first. */
  readonly trail: readonly string[];
  /** What the name of an import can refer to, strongest first. */
  readonly variables: readonly VariableNodes[];
  /** Loading goes on after a problem, so that one pass reports them all. */
  readonly problems: Problem[];
  render(node: SourceNode, context: LoadContext): Value;
}

export const holdsTemplate = (node: SourceNode): boolean =>
  node instanceof ScalarNode && typeof node.value === 'string' && node.tag !== 'unsafe' && isTemplate(node.value);

/** A scalar whose value is known without running anything. */
export const isLiteral = (node: SourceNode): node is ScalarNode =>
  node instanceof ScalarNode && node.tag !== 'vault' && !holdsTemplate(node);

/** A value that is needed while loading, before any host is known. */
export const staticValue = (node: SourceNode, context: LoadContext): Value =>
  isLiteral(node) ? node.value : context.render(node, context);

export const staticText = (node: SourceNode, context: LoadContext): string => str(staticValue(node, context));

/** The context for what follows a role, whose variables the names of imports can refer to. */
export const withRoleVariables = (context: LoadContext, { role }: RoleCall): LoadContext => ({
  ...context,
  variables: [...exportsOf(role, 'vars'), ...context.variables, ...exportsOf(role, 'defaults')],
});

/** Records the problem that stops one part from loading. */
export function collect<Part>(context: LoadContext, load: () => Part): Part | undefined {
  try {
    return load();
  } catch (error) {
    if (!(error instanceof RunbookError)) throw error;
    context.problems.push(error);
    return undefined;
  }
}

export function descend(context: LoadContext, place: string, { origin }: SourceNode): LoadContext {
  if (context.trail.includes(place)) {
    throw new RunbookError('structure', `${place} imports or depends on itself`, { origin });
  }
  if (context.trail.length >= LIMITS.includeDepth) {
    throw new RunbookError('limit', `imports are nested more than ${LIMITS.includeDepth} deep`, { origin });
  }
  return { ...context, trail: [...context.trail, place] };
}
