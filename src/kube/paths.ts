import { RunbookError } from '../data/errors.ts';
import type { Access, RawRequest } from './types.ts';

/** The server decodes a path before it splits it, so escaping cannot keep these within a segment. */
export const isSegment = (text: string): boolean => !/^\.{0,2}$|[/%]|\p{Surrogate}/u.test(text);

function segment(role: string, text: string): string {
  if (isSegment(text)) return `/${encodeURIComponent(text)}`;
  throw new RunbookError('argument', text === '' ? `the ${role} is empty` : `\`${text}\` is not a valid ${role}`, {
    hint: `a ${role} may not be empty, \`.\` or \`..\`, nor contain \`/\` or \`%\``,
  });
}

export const groupVersionPath = (group: string, version: string): string =>
  (group ? `/apis${segment('group', group)}` : '/api') + segment('version', version);

export function pathOf({ resource, namespace, name, subresource }: Access['target']): string {
  if (resource.namespaced && !namespace && name !== undefined) {
    throw new RunbookError('argument', `Namespace is required for ${resource.apiVersion}.${resource.kind}`);
  }
  return (
    groupVersionPath(resource.group, resource.version) +
    (resource.namespaced && namespace ? `/namespaces${segment('namespace', namespace)}` : '') +
    segment('resource', resource.plural) +
    (name === undefined ? '' : segment('name', name)) +
    (subresource ? segment('subresource', subresource) : '')
  );
}

export function queryText(query: RawRequest['query'] = {}): string {
  const parameters = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined && value !== '') parameters.append(name, String(value));
  }
  return parameters.size === 0 ? '' : `?${parameters}`;
}
