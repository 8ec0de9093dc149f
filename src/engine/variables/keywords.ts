// The values of keywords, which may be templates.
import { RunbookError } from '../../data/errors.ts';
import { chain, type MaybePromise, mapInOrder } from '../../data/maybe.ts';
import { literalValue, ScalarNode, type SourceNode } from '../../data/node.ts';
import { parseBoolean, repr, str } from '../../data/python.ts';
import { isList, numberOf, type Value } from '../../data/value.ts';
import { holdsTemplate } from '../../playbook/load-context.ts';
import type { Setting } from '../../playbook/tree.ts';
import type { Reads, Templar } from '../../template/api.ts';
import { OMIT } from '../../template/markers.ts';
import type { Run } from '../run.ts';
import type { Scope } from './scope.ts';

export type Reader<Result> = (node: SourceNode | undefined, templar: Templar) => MaybePromise<Result | undefined>;

const reader =
  <Result>(what: string, convert: (value: Value) => Result | undefined): Reader<Result> =>
  (node, templar) =>
    node &&
    chain(templar.render(node), (value) => {
      if (value === null || value === OMIT) return undefined;
      const result = convert(value);
      if (result !== undefined) return result;
      throw new RunbookError('structure', `${repr(value)} is not ${what}`, { origin: node.origin });
    });

export const flagOf = reader('true or false', parseBoolean);
export const textOf = reader('text', str);
export const textsOf = reader('text', (value) =>
  (isList(value) ? value : [value]).filter((item) => item !== null).map(str),
);
export const amountOf = reader('a number', (value) => {
  const amount = Number(typeof value === 'string' && value.trim() !== '' ? value : numberOf(value));
  return Number.isFinite(amount) ? amount : undefined;
});

/** The nearest keyword of that name. One that gives `omit` leaves it to those further out. */
export function settingOf<Result>(
  { settings, overridden }: Scope,
  name: Setting,
  read: Reader<Result>,
  templar: Templar,
): MaybePromise<Result | undefined> {
  const node = settings.get(name);
  return (
    node && chain(read(node, templar), (result) => result ?? (overridden && settingOf(overridden, name, read, templar)))
  );
}

/** The first condition that does not hold, if any. Later ones are not looked at. */
export async function firstFalse(
  conditions: readonly SourceNode[],
  templar: Templar,
  reads?: Reads,
): Promise<SourceNode | undefined> {
  for (const condition of conditions) if (!(await templar.isTrue(condition, reads))) return condition;
  return undefined;
}

export const allHold = async (conditions: readonly SourceNode[], templar: Templar, reads?: Reads): Promise<boolean> =>
  (await firstFalse(conditions, templar, reads)) === undefined;

/** A name for a header. A part that cannot be rendered yet, as one with `item`, fails nothing. */
export async function titleOf(node: SourceNode, templar: Templar, run: Run): Promise<string> {
  const title = await unmaskedTitleOf(node, templar);
  return holdsTemplate(node) && !run.options.showSecrets ? run.secrets.mask(title) : title;
}

/** What `notify` must match. */
export const unmaskedTitleOf = (node: SourceNode, templar: Templar): Promise<string> =>
  textOrElse(node, templar, () => withGaps(node, templar));

async function textOrElse(node: SourceNode, templar: Templar, instead: (error: RunbookError) => MaybePromise<string>) {
  try {
    return (await textOf(node, templar)) ?? '';
  } catch (error) {
    if (error instanceof RunbookError) return instead(error);
    throw error;
  }
}

/** Ansible 2.20 says what is missing in its place, where earlier releases leave the whole as written. */
async function withGaps(node: SourceNode, templar: Templar): Promise<string> {
  const written = str(literalValue(node));
  if (!templar.host.native || written.includes('{%')) return written;
  let gaps = 0;
  const parts = await mapInOrder(written.split(/(\{\{.*?\}\})/s), (part) =>
    textOrElse(new ScalarNode(part, node.origin), templar, ({ message }) => `<< error ${++gaps} - ${message} >>`),
  );
  return parts.join('');
}
