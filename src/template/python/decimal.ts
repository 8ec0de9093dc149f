// Floats in decimal, rounded as Python rounds them: from the exact binary value, with ties to even.

/** `size * 10 ** places`, to the nearest integer. `size` is finite and not negative. */
function scaled(size: number, places: number): bigint {
  let [whole, denominator] = [size, 1n];
  for (; !Number.isInteger(whole); whole *= 2) denominator *= 2n;
  const power = 10n ** BigInt(Math.abs(places));
  return places < 0
    ? divideToEven(BigInt(whole), denominator * power)
    : divideToEven(BigInt(whole) * power, denominator);
}

/** For a numerator that is not negative. */
export function divideToEven(numerator: bigint, denominator: bigint): bigint {
  const quotient = numerator / denominator;
  const excess = (numerator % denominator) * 2n - denominator;
  return excess > 0n || (excess === 0n && quotient % 2n === 1n) ? quotient + 1n : quotient;
}

/** No float has a digit further than this from its point. */
const MOST_PLACES = 1100;

/** `round(value, places)`. */
export function roundFloat(value: number, places: number): number {
  if (!Number.isFinite(value) || places > MOST_PLACES) return value;
  const kept = Math.max(places, -MOST_PLACES);
  return Math.sign(value) * Number(`${scaled(Math.abs(value), kept)}e${-kept}`);
}

/** `%.{places}f` of a size. */
export function fixed(size: number, places: number): string {
  const exact = Math.min(places, MOST_PLACES);
  const digits = String(scaled(size, exact)).padStart(exact + 1, '0');
  return places === 0 ? digits : `${digits.slice(0, -exact)}.${digits.slice(-exact)}${'0'.repeat(places - exact)}`;
}

/** `%.{places}e` of a size. */
export function scientific(size: number, places: number): string {
  const exact = Math.min(places, MOST_PLACES);
  let exponent = Number(size.toExponential(100).split('e')[1]);
  const digits = String(scaled(size, exact - exponent));
  if (digits.length > exact + 1) exponent += 1;
  const fraction = places === 0 ? '' : `.${digits.slice(1, exact + 1).padEnd(places, '0')}`;
  return `${digits[0]}${fraction}e${exponent < 0 ? '-' : '+'}${String(Math.abs(exponent)).padStart(2, '0')}`;
}

/** `%#.{digits}g` of a size. Exponents from `limit` up are written out. */
export function general(size: number, digits: number, limit = digits): string {
  const text = scientific(size, digits - 1);
  const exponent = Number(text.split('e')[1]);
  return exponent < -4 || exponent >= limit ? text : fixed(size, digits - 1 - exponent);
}
