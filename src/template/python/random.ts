// Python's `random.Random`: the same Mersenne Twister, so that a seed gives the same sequence as in Ansible.
import { createHash, randomInt } from 'node:crypto';
import { numberOf, type Value } from '../../data/value.ts';
import { textToBytes } from './bytes.ts';
import { wrongType } from './errors.ts';

const SIZE = 624;
const SHIFT = 397;

export class Random {
  readonly #state = new Uint32Array(SIZE);
  #at = 0;

  /** With no seed, every draw comes from the system's secure source. */
  constructor(seed: Value) {
    if (seed === null) this.#word = () => randomInt(2 ** 32);
    else this.#seed(wordsOf(seedNumber(seed)));
  }

  /** From 0 up to, but not including, a positive limit. */
  below(limit: bigint): bigint {
    const length = limit.toString(2).length;
    for (;;) {
      let drawn = 0n;
      for (let have = 0; have < length; have += 32) {
        drawn |= BigInt(this.#word() >>> Math.max(0, have + 32 - length)) << BigInt(have);
      }
      if (drawn < limit) return drawn;
    }
  }

  index(length: number): number {
    return Number(this.below(BigInt(length)));
  }

  #word = (): number => {
    const at = this.#at;
    const joined = (this.#get(at) & 0x80000000) | (this.#get(at + 1) & 0x7fffffff);
    let word = this.#get(at + SHIFT) ^ (joined >>> 1) ^ (joined & 1 ? 0x9908b0df : 0);
    this.#state[at] = word;
    this.#at = (at + 1) % SIZE;
    word ^= word >>> 11;
    word ^= (word << 7) & 0x9d2c5680;
    word ^= (word << 15) & 0xefc60000;
    return (word ^ (word >>> 18)) >>> 0;
  };

  #seed(key: readonly number[]): void {
    const state = this.#state;
    const spread = (at: number, factor: number) => Math.imul(this.#get(at - 1) ^ (this.#get(at - 1) >>> 30), factor);
    state[0] = 19650218;
    for (let at = 1; at < SIZE; at += 1) state[at] = spread(at, 1812433253) + at;
    let at = 1;
    const stir = (factor: number, addend: number) => {
      state[at] = (this.#get(at) ^ spread(at, factor)) + addend;
      if (at === SIZE - 1) state[0] = this.#get(at);
      at = (at % (SIZE - 1)) + 1;
    };
    for (let step = 0; step < Math.max(SIZE, key.length); step += 1) {
      stir(1664525, (key[step % key.length] ?? 0) + (step % key.length));
    }
    for (let step = 1; step < SIZE; step += 1) stir(1566083941, -at);
    state[0] = 0x80000000;
  }

  #get(at: number): number {
    return this.#state[at % SIZE] ?? 0;
  }
}

function seedNumber(seed: Value): bigint {
  if (typeof seed === 'string') {
    const bytes = textToBytes(seed);
    return BigInt(`0x${bytes.toString('hex')}${createHash('sha512').update(bytes).digest('hex')}`);
  }
  const number = numberOf(seed);
  if (typeof number === 'bigint') return number < 0n ? -number : number;
  if (number !== undefined && Number.isInteger(number)) return BigInt(Math.abs(number));
  return wrongType('`seed`', 'a string or a whole number', seed);
}

function wordsOf(number: bigint): number[] {
  const hex = number.toString(16);
  const words: number[] = [];
  for (let end = hex.length; end > 0; end -= 8) words.push(Number.parseInt(hex.slice(Math.max(0, end - 8), end), 16));
  return words;
}
