// The `environment` keywords around a task, on top of the run's environment.
import { RunbookError } from '../../data/errors.ts';
import type { Environment } from '../../data/files.ts';
import { DictNode, type SourceNode } from '../../data/node.ts';
import { str, typeName } from '../../data/python.ts';
import { isDict, isList, type Value } from '../../data/value.ts';
import type { Templar } from '../../template/contracts.ts';
import { OMIT } from '../../template/markers.ts';
import type { Place } from '../variables/place.ts';

export async function environmentAt({ run, scope }: Place, templar: Templar): Promise<Environment> {
  if (scope.environment.length === 0) return run.env;
  const environment = { ...run.env };
  for (const node of scope.environment.flatMap(byEntry)) {
    const value = await renderUnlessAwaitingFacts(node, templar);
    for (const part of isList(value) ? value : [value]) {
      if (isDict(part)) for (const [name, setting] of part) environment[str(name)] = str(setting);
      else if (part !== OMIT && part !== null && part !== '') {
        const message = `\`environment\` must be a mapping, so this ${typeName(part)} is left out`;
        run.warn({ code: 'structure', message, origin: node.origin });
      }
    }
  }
  return environment;
}

const byEntry = (node: SourceNode): SourceNode[] =>
  node instanceof DictNode ? Array.from(node.entries, (entry) => new DictNode(new Map([entry]), node.origin)) : [node];

/** A play's `PATH: "{{ ansible_env.PATH }}:/opt/bin"` also applies to the task that gathers that fact. */
async function renderUnlessAwaitingFacts(node: SourceNode, templar: Templar): Promise<Value> {
  try {
    return await templar.render(node);
  } catch (error) {
    if (error instanceof RunbookError && error.code === 'undefined' && /'(ansible_)?env'/.test(error.message))
      return OMIT;
    throw error;
  }
}
