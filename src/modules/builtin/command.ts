import { DateTime } from '../../data/datetime.ts';
import { expandPath } from '../../data/files.ts';
import { str } from '../../data/python.ts';
import { quoteWord, splitWords } from '../../data/words.ts';
import { defineModule, type ModuleContext, ModuleFailure, type ModuleResult } from '../../engine/module.ts';
import { statOf } from '../../system/files.ts';
import { StartError } from '../../system/process.ts';
import { glob } from '../../system/wildcards.ts';
import { type Args as CommandArgs, schema as commandSchema } from '../generated/command.ts';
import { schema as shellSchema } from '../generated/shell.ts';
import { locate, runCommand } from '../local.ts';

type Args = Omit<CommandArgs, 'expand_argument_vars'>;

export const command = defineModule({
  names: ['ansible.builtin.command'],
  schema: commandSchema,
  freeForm: 'cmd',
  supportsCheckMode: true,
  async run(args, context) {
    if (args.executable) context.warn('`executable` has no effect on `command`: use `shell` to choose a shell');
    const words = args.argv ?? splitWords(args.cmd ?? '');
    if (words.length === 0) throw new ModuleFailure('no command given', { rc: 256 });
    const env = await context.childEnvironment();
    const argv = args.expand_argument_vars ? words.map((word) => expandPath(word, env)) : words;
    return execute(argv, words, args, context);
  },
});

export const shell = defineModule({
  names: ['ansible.builtin.shell'],
  schema: shellSchema,
  freeForm: 'cmd',
  supportsCheckMode: true,
  async run(args, context) {
    const script = args.argv?.map((word) => quoteWord(word)).join(' ') ?? args.cmd;
    if (!script?.trim()) throw new ModuleFailure('no command given', { rc: 256 });
    const executable =
      args.executable || str((await context.templar.variable('ansible_shell_executable')) || '/bin/sh');
    return execute([executable, '-c', script], args.argv ?? script, args, context);
  },
});

async function execute(
  argv: readonly string[],
  cmd: string | readonly string[],
  args: Args,
  context: ModuleContext,
): Promise<ModuleResult> {
  const notRun = { changed: false, stdout: '', stderr: '', rc: 0, cmd, start: null, end: null, delta: null };
  const cwd = args.chdir ? locate(args.chdir, context) : context.directory;
  if (!statOf(cwd)?.isDirectory()) {
    throw new ModuleFailure(`Unable to change directory before execution: ${args.chdir} is not a folder`, {
      ...notRun,
      rc: null,
    });
  }
  const reason = reasonNotToRun(args, cwd, context.checkMode ? 'Would' : 'Did');
  if (reason) return { ...notRun, ...reason };
  if (context.checkMode) {
    const status = args.creates === undefined && args.removes === undefined ? { skipped: true } : { changed: true };
    return { ...notRun, ...status, msg: 'Command would have run if not in check mode' };
  }
  const start = DateTime.now();
  const input = args.stdin ? args.stdin + (args.stdin_add_newline ? '\n' : '') : undefined;
  const { rc, stdout, stderr } = await runCommand(argv, context, { cwd, input, realPipes: true }).catch((error) => {
    if (!(error instanceof StartError)) throw error;
    const fields = { rc: error.errno, stdout: '', stderr: '', cmd: argv.map((word) => quoteWord(word)).join(' ') };
    throw new ModuleFailure(`Error executing command: ${error.message}`, fields);
  });
  const end = DateTime.now();
  return {
    changed: true,
    stdout: args.strip_empty_ends ? withoutFinalNewlines(stdout) : stdout,
    stderr: args.strip_empty_ends ? withoutFinalNewlines(stderr) : stderr,
    rc,
    cmd,
    start: start.toString(),
    end: end.toString(),
    delta: end.since(start).toString(),
    ...(rc === 0 ? { msg: '' } : { failed: true, msg: 'non-zero return code' }),
  };
}

function reasonNotToRun({ creates, removes }: Args, cwd: string, verb: string) {
  const because = (path: string, fact: string) => ({
    msg: `${verb} not run command since '${path}' ${fact}`,
    stdout: `skipped, since ${path} ${fact}`,
  });
  if (creates && glob(creates, cwd).length > 0) return because(creates, 'exists');
  return removes && glob(removes, cwd).length === 0 ? because(removes, 'does not exist') : undefined;
}

function withoutFinalNewlines(text: string): string {
  let end = text.length;
  while (text[end - 1] === '\n' || text[end - 1] === '\r') end -= 1;
  return text.slice(0, end);
}
