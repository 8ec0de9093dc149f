import type { ArgumentProblem } from '../../../engine/module.ts';

/** A number, octal digits, or clauses as for chmod. */
export type Mode = string | number;

export const PERMISSION_BITS = 0o7777;

const OCTAL = /^\s*(?:0o)?0*([0-7]{1,4})\s*$/;
const CLAUSE = /^[ugoa]*(?:[-+=][rwxXstugo]*)+$/;
/** Each class of users has three bits and a special one. */
const CLASS_BITS: Readonly<Record<string, number>> = { u: 0o4700, g: 0o2070, o: 0o1007, a: PERMISSION_BITS };

export const modeText = (mode: number): string => (mode & PERMISSION_BITS).toString(8).padStart(4, '0');

export function modeProblems(mode: Mode | undefined, option = 'mode'): ArgumentProblem[] {
  if (mode === undefined || isMode(mode)) return [];
  const message = `${option} must be in octal or symbolic form, not \`${mode}\``;
  return [{ code: 'argument', path: [option], message, hint: 'write it like "0644" or u=rw,go=r' }];
}

const isMode = (mode: Mode): boolean =>
  typeof mode === 'number'
    ? mode >= 0 && mode <= PERMISSION_BITS
    : OCTAL.test(mode) || mode.split(',').every((clause) => CLAUSE.test(clause));

/** The permissions that `mode` gives to a file that has `current`. */
export function applyMode(mode: Mode, current: number, isDirectory: boolean): number {
  if (typeof mode === 'number') return mode;
  const digits = OCTAL.exec(mode)?.[1];
  if (digits) return Number.parseInt(digits, 8);
  return mode.split(',').reduce((bits, clause) => applyClause(clause, bits, isDirectory), current & PERMISSION_BITS);
}

function applyClause(clause: string, current: number, isDirectory: boolean): number {
  const [classes = '', ...actions] = clause.split(/(?=[-+=])/);
  const named = /^[ugoa]/.test(classes);
  const affected = named ? union(classes, (name) => CLASS_BITS[name]) : PERMISSION_BITS;
  const settable = named ? affected : affected & ~process.umask();
  return (named ? actions : [classes, ...actions]).reduce((bits, action) => {
    const given = union(action.slice(1), (letter) => bitsOf(letter, bits, isDirectory)) & settable;
    if (action.startsWith('-')) return bits & ~given;
    return (action.startsWith('=') ? bits & ~affected : bits) | given;
  }, current);
}

const union = (letters: string, bitsFor: (letter: string) => number | undefined): number =>
  [...letters].reduce((bits, letter) => bits | (bitsFor(letter) ?? 0), 0);

/** The bits that a letter stands for, in the user, group and other classes together. */
function bitsOf(letter: string, current: number, isDirectory: boolean): number | undefined {
  if (letter === 'X') return isDirectory || current & 0o111 ? 0o111 : 0;
  const copied = 'ogu'.indexOf(letter);
  if (copied >= 0) return ((current >> (3 * copied)) & 0o7) * 0o111;
  return { r: 0o444, w: 0o222, x: 0o111, s: 0o6000, t: 0o1000 }[letter];
}
