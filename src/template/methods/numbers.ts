import { int, isInt } from '../../data/value.ts';
import { calculate } from '../arithmetic.ts';
import { param } from '../python/arguments.ts';
import { wrongType } from '../python/errors.ts';
import { type Method, type Methods, method } from './define.ts';

const bitsOf = (value: bigint): string => (value === 0n ? '' : (value < 0n ? -value : value).toString(2));

/** Jinja has no bitwise operators, so Ansible lets templates call the methods behind them. */
const bitwise = (combine: (a: bigint, b: bigint) => bigint): Method<bigint> =>
  method({ other: param.value() }, (self, { other }) =>
    int(combine(self, isInt(other) ? BigInt(other) : wrongType('the operand', 'an integer', other))),
  );

function powerOfTwo(shift: bigint): bigint {
  const power = calculate('**', 2, shift);
  return isInt(power) ? BigInt(power) : wrongType('the shift', 'zero or more', shift);
}

export const INTEGER_METHODS: Methods<bigint> = {
  bit_length: method({}, (self) => bitsOf(self).length),
  bit_count: method({}, (self) => bitsOf(self).replaceAll('0', '').length),
  is_integer: method({}, () => true),
  __and__: bitwise((a, b) => a & b),
  __or__: bitwise((a, b) => a | b),
  __xor__: bitwise((a, b) => a ^ b),
  __lshift__: bitwise((a, b) => a * powerOfTwo(b)),
  __rshift__: bitwise((a, b) => (a & -powerOfTwo(b)) / powerOfTwo(b)),
};

export const FLOAT_METHODS: Methods<number> = {
  is_integer: method({}, (self) => Number.isInteger(self)),
};
