import { isTruthy } from '../../data/python.ts';
import { int, isInt, type List, type Value } from '../../data/value.ts';
import { asText, param } from '../python/arguments.ts';
import { refuse } from '../python/errors.ts';
import { isIterable, iterate } from '../python/iterate.ts';
import { Random } from '../python/random.ts';
import { asIs, define, type FilterTable } from './define.ts';

function inRange(random: Random, start: bigint, end: bigint, step: bigint): Value {
  const count = (end - start + step - (step > 0n ? 1n : -1n)) / step;
  return count > 0n ? int(start + step * random.below(count)) : refuse(`there is no number from ${start} up to ${end}`);
}

function shuffle(items: List, random: Random): List {
  const shuffled = [...items];
  for (let at = shuffled.length - 1; at > 0; at -= 1) {
    const other = random.index(at + 1);
    [shuffled[at], shuffled[other]] = [shuffled[other] ?? null, shuffled[at] ?? null];
  }
  return shuffled;
}

function macAddress(prefix: string, random: Random): string {
  if (!/^[\da-f]{2}(:[\da-f]{2}){0,4}$/.test(prefix))
    refuse(`'${prefix}' is not the first one to five bytes of an address`);
  // Ten hex digits, the first of which is not zero.
  const digits = (16n ** 9n + random.below(15n * 16n ** 9n)).toString(16);
  return (prefix + digits.replace(/../g, ':$&')).slice(0, '00:00:00:00:00:00'.length);
}

const whole = param.optional((value, name) => (isInt(value) ? value : param.integer()(value, name)));

export const RANDOM_FILTERS: FilterTable = {
  random: define(asIs, { start: whole, step: whole, seed: param.value(null) }, (input, { start, step, seed }) => {
    const random = new Random(seed);
    if (isInt(input)) return inRange(random, BigInt(start ?? 0), BigInt(input), BigInt(step || 1));
    const items = iterate(input);
    if (start || step) refuse('`start` and `step` go only with an integer');
    return items.length === 0 ? refuse('there is nothing to choose from') : (items[random.index(items.length)] ?? null);
  }),
  shuffle: define(asIs, { seed: param.value(null) }, (input, { seed }) =>
    isIterable(input) ? shuffle(iterate(input), new Random(isTruthy(seed) ? seed : null)) : input,
  ),
  random_mac: define(asText, { seed: param.value(null) }, (prefix, { seed }) =>
    macAddress(prefix.toLowerCase(), new Random(seed)),
  ),
};
