// Runs a parsed JSONPath through jsonpath-plus, whose own evaluators of JavaScript are never used.

import { sameJson } from '../../data/json-equality.ts';
import { isJsonObject, type Json } from '../../data/plain.ts';
import { type Operand, type Operator, parseJsonPath, type Step, type Test } from './jsonpath-syntax.ts';

type Library = typeof import('jsonpath-plus').JSONPath;

/** The result finds every value but null. */
export async function compileJsonPath(text: string): Promise<(root: Json) => Json[]> {
  const steps = parseJsonPath(text);
  const { JSONPath } = await import('jsonpath-plus');
  return (root) => find(JSONPath, steps, root).filter((value) => value !== null);
}

/** As kubectl compares: by text. YAML's `True` is a boolean, so a boolean equals its name in any case. */
export function isEqual(left: Json, right: Json): boolean {
  if (typeof left === 'object' || typeof right === 'object') return sameJson(left, right);
  const ignoresCase = typeof left === 'boolean' || typeof right === 'boolean';
  return ignoresCase ? String(left).toLowerCase() === String(right).toLowerCase() : String(left) === String(right);
}

function find(library: Library, steps: readonly Step[], root: Json): Json[] {
  if (steps.length === 0) return [root];
  if (!isJsonObject(root) && !Array.isArray(root)) return [];
  // The library keeps this callback for all later calls, so it takes everything from its arguments.
  const accepts = (code: string, context: object) =>
    isSelected(library, decoded(code), Reflect.get(context, '_$_property'), Reflect.get(context, '_$_v'));
  return library<Json[]>({ path: `$${steps.map(spelled).join('')}`, json: root, eval: accepts, wrap: true });
}

/** The library's own syntax cannot quote every key or literal, so those steps reach our callback in hexadecimal. */
function spelled(step: Step): string {
  if (step.type === 'descend') return '..';
  if (step.type === 'range') return `[${step.text.split(',').map(withoutNegativeIndex).join(',')}]`;
  const [key = ''] = step.type === 'keys' && step.keys.length === 1 ? step.keys : [];
  return /^\w+$/.test(key) ? `['${key}']` : `[?(${Buffer.from(JSON.stringify(step)).toString('hex')})]`;
}

const decoded = (code: string): Step => JSON.parse(Buffer.from(code, 'hex').toString());

/** The library counts from the end only in slices. */
const withoutNegativeIndex = (index: string): string =>
  /^-\d+$/.test(index) ? `${index}:${Number(index) + 1 || ''}` : index;

function isSelected(library: Library, step: Step, key: string, item: Json): boolean {
  if (step.type === 'keys') return step.keys.includes(key);
  const valuesOf = (operand: Operand) => ('path' in operand ? find(library, operand.path, item) : [operand.literal]);
  const passes = ({ left, comparison }: Test) =>
    valuesOf(left).some((one) =>
      comparison ? valuesOf(comparison.right).some((other) => compare(one, comparison.operator, other)) : one !== null,
    );
  return step.type === 'filter' && step.anyOf.some((tests) => tests.every(passes));
}

function compare(left: Json, operator: Operator, right: Json): boolean {
  if (operator === '==' || operator === '!=') return isEqual(left, right) === (operator === '==');
  if (left === null || right === null || typeof left === 'object' || typeof right === 'object') return false;
  return { '<': left < right, '<=': left <= right, '>': left > right, '>=': left >= right }[operator];
}
