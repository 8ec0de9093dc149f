import { str } from '../../../data/python.ts';
import type { Lookup } from '../../../engine/module.ts';
import type { Keywords } from '../../../template/api.ts';
import { type Bound, param } from '../../../template/python/arguments.ts';
import { refuse } from '../../../template/python/errors.ts';
import { percentFormat } from '../../../template/python/format.ts';
import { checkLength, knownOptions, option, splitTerm } from '../../lookup.ts';

const OPTIONS = {
  start: option.integer(1),
  end: param.optional(option.integer()),
  count: param.optional(option.integer()),
  stride: option.integer(1),
  format: param.text('%d'),
};

const SHORT_FORM = /^(?:(?<start>\w+)-)?(?<end>\w+)(?:\/(?<stride>\w+))?(?::(?<format>.+))?$/;

export const sequence: Lookup = {
  names: ['ansible.builtin.sequence'],
  run: (terms, options, context) =>
    (terms.length === 0 && options.size > 0 ? [''] : terms).flatMap((term) =>
      numbers(parseTerm(str(term), knownOptions(OPTIONS, options, context))),
    ),
};

function parseTerm(term: string, options: Keywords): Bound<typeof OPTIONS> {
  const parts = Object.entries(SHORT_FORM.exec(term)?.groups ?? {}).filter(([, text]) => text !== undefined);
  const [rest, bound] = splitTerm(parts.length > 0 ? '' : term, OPTIONS, new Map([...options, ...parts]));
  return rest ? refuse(`\`${rest.trim()}\` is not a sequence`, 'write it like 1-10/2, or start=1 end=10') : bound;
}

function numbers({ start, end, count, stride, format }: Bound<typeof OPTIONS>): string[] {
  if ((end === undefined) === (count === undefined)) refuse('a sequence needs `count` or `end`, and not both');
  if (stride === 0) return [];
  const length = count ?? Math.floor(((end ?? start) - start) / stride) + 1;
  if (count !== undefined && count < 0) refuse('`count` cannot be negative');
  if (end !== undefined && length < 1) {
    refuse(stride > 0 ? 'to count backwards make stride negative' : "to count forward don't make stride negative");
  }
  checkLength(length);
  return Array.from({ length }, (_, index) => percentFormat(format, [start + index * stride]));
}
