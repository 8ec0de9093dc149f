// Holds the literal parts of a manifest against its kind's schema.
// No field is demanded, since the manifest may be a patch; and null, which removes a field, fits everywhere.
import { didYouMean, type Problem } from '../../data/errors.ts';
import { DictNode, ListNode, type SourceNode } from '../../data/node.ts';
import { type Json, toJson } from '../../data/plain.ts';
import { str } from '../../data/python.ts';
import { TYPE_WORDS } from '../../engine/arguments/validate.ts';
import { isLiteral } from '../../playbook/load-context.ts';
import type { Schema } from '../../resources/openapi.ts';

const QUANTITY = /^\s*[-+]?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?\s*$/;

/** The server drops the first three, which playbooks commonly have, and the module makes text of the others. */
const TOLERATED = /^(api_version|name|namespace|metadata\.(name|namespace|generateName))$/;

export function problemsOf(manifest: DictNode, schema: Schema, kind: string): Problem[] {
  return check(manifest, schema, '').map(({ path, fault, ...problem }) => ({
    ...problem,
    code: 'argument',
    message: `${path ? `\`${path}\` of ` : ''}${kind} ${fault}`,
  }));
}

interface Fault extends Pick<Problem, 'origin' | 'hint'> {
  readonly path: string;
  readonly fault: string;
}

function typeOf(value: Json): string {
  if (typeof value === 'bigint' || Number.isInteger(value)) return 'integer';
  return typeof value;
}

function check(node: SourceNode, schema: Schema, path: string): Fault[] {
  const { origin } = node;
  const isCollection = node instanceof DictNode || node instanceof ListNode;
  if (!isCollection && (!isLiteral(node) || node.value === null)) return [];
  const value = isCollection ? undefined : toJson(node.value);
  const type = value !== undefined ? typeOf(value) : node instanceof ListNode ? 'array' : 'object';
  const { types } = schema;
  if (types.length > 0 && !types.includes(type) && !(type === 'integer' && types.includes('number'))) {
    const wanted = types.map((each) => TYPE_WORDS[each] ?? each).join(' or ');
    return [{ path, origin, fault: `must be ${wanted}, but is ${TYPE_WORDS[type]}`, hint: quotingHint(value, types) }];
  }
  if (node instanceof DictNode) return checkFields(node, schema, path);
  if (node instanceof ListNode) return node.items.flatMap((item, at) => check(item, schema.items, `${path}[${at}]`));
  const fault = value === undefined ? undefined : faultOfValue(value, schema);
  return fault ? [{ path, origin, ...fault }] : [];
}

function quotingHint(value: Json | undefined, types: readonly string[]): string | undefined {
  if (value === undefined) return undefined;
  if (typeof value !== 'string') return types.includes('string') ? 'put it in quotes' : undefined;
  const spelled = /^-?\d+$/.test(value) ? ['integer', 'number'] : /^(true|false)$/i.test(value) ? ['boolean'] : [];
  return spelled.some((type) => types.includes(type)) ? 'remove the quotes' : undefined;
}

function faultOfValue(value: Json, { name, choices }: Schema): Pick<Fault, 'fault' | 'hint'> | undefined {
  if (name?.endsWith('.Quantity') && typeof value === 'string' && !QUANTITY.test(value)) {
    return { fault: 'must be a quantity, such as `250m` or `512Mi`' };
  }
  // To a built-in kind, empty text is the same as no value.
  if (!choices || choices.includes(value) || value === '') return undefined;
  const words = choices.map(String);
  return {
    fault: `must be one of ${words.map((word) => `\`${word}\``).join(', ')}`,
    hint: didYouMean(String(value), words),
  };
}

function checkFields({ entries }: DictNode, { fields, otherFields }: Schema, path: string): Fault[] {
  return [...entries.values()].flatMap(({ key, value }) => {
    const name = str(key.value);
    const inner = path ? `${path}.${name}` : name;
    // `$patch` and its like direct a strategic merge.
    if (!isLiteral(key) || name.startsWith('$') || TOLERATED.test(inner)) return [];
    const field = fields.get(name) ?? otherFields;
    if (field) return check(value, field, inner);
    return [{ path, origin: key.origin, fault: `has no field \`${name}\``, hint: didYouMean(name, fields.keys()) }];
  });
}
