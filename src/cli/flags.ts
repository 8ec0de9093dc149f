// A command declares its flags once, for parsing and for `--help`.
import { type ParseArgsConfig, parseArgs } from 'node:util';
import { didYouMean, messageOf, RunbookError } from '../data/errors.ts';

type ParserOption = NonNullable<ParseArgsConfig['options']>[string];

type Flag = ParserOption & {
  /** Left out of `--help` without one, as another spelling is. */
  readonly help?: string;
  /** What the value is called in `--help`. */
  readonly value?: string;
};

export type Flags = Readonly<Record<string, Flag>>;

export type Values<Options extends Flags> = ReturnType<
  typeof parseArgs<{ args: string[]; options: Options; allowPositionals: true }>
>['values'];

/** `refused` has flags that people know from other tools and runbook lacks, each with what to do instead. */
export function parseFlags<const Options extends Flags>(
  command: string,
  written: string[],
  options: Options,
  refused: ReadonlyMap<string, string> = new Map(),
): { values: Values<Options>; positionals: string[] } {
  const known = Object.keys(options).map((name) => `--${name}`);
  const args = written.map((arg) => spelledOut(arg, known));
  const help = `see \`runbook ${command} --help\``;
  const { tokens } = parseArgs({ args, options, strict: false, tokens: true });
  for (const token of tokens) {
    if (token.kind !== 'option' || Object.hasOwn(options, token.name)) continue;
    const hint = refused.get(token.rawName) ?? didYouMean(token.rawName, known) ?? help;
    throw new RunbookError('usage', `runbook ${command} does not have the option ${token.rawName}`, { hint });
  }
  try {
    return parseArgs({ args, options, allowPositionals: true });
  } catch (cause) {
    throw new RunbookError('usage', messageOf(cause), { hint: help, cause });
  }
}

/** As in ansible-playbook, a long flag may be cut short while only one starts that way: `--tag` is `--tags`. */
const spelledOut = (arg: string, flags: readonly string[]): string =>
  arg.replace(/^--[\w-]+(?==|$)/, (start) => {
    const [only, second] = flags.filter((flag) => flag.startsWith(start));
    return only && !second ? only : start;
  });

const HELP_COLUMNS = 80;

export function describeFlags(flags: Flags): string {
  const rows = Object.entries(flags).flatMap(([name, { short, value, help }]) =>
    help ? [{ usage: `${short ? `-${short}, ` : '    '}--${name}${value ? ` ${value}` : ''}`, help }] : [],
  );
  const width = Math.max(...rows.map(({ usage }) => usage.length));
  const margin = ' '.repeat(width + 4);
  const fullLine = new RegExp(`(.{1,${HELP_COLUMNS - margin.length}})(?: |$)`, 'g');
  const wrapped = (help: string) => help.replace(fullLine, `${margin}$1\n`).trimStart();
  return rows.map(({ usage, help }) => `  ${usage.padEnd(width)}  ${wrapped(help)}`).join('');
}

export function oneOf<const Choice extends string>(flag: string, value: string, choices: readonly Choice[]): Choice {
  const choice = choices.find((candidate) => candidate === value);
  if (choice) return choice;
  throw new RunbookError('usage', `${flag} must be one of ${choices.join(', ')}, not \`${value}\``);
}

export function positiveInteger(flag: string, value: string): number {
  if (/^[1-9]\d*$/.test(value)) return Number(value);
  throw new RunbookError('usage', `${flag} must be a whole number above 0, not \`${value}\``);
}
