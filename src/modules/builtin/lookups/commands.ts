import { RunbookError } from '../../../data/errors.ts';
import { mapInOrder } from '../../../data/maybe.ts';
import type { TaskContext } from '../../../engine/module.ts';
import { runCommand } from '../../local.ts';
import { defineLookup, splitLines, textsOf } from '../../lookup.ts';

async function runShell(script: string, context: TaskContext): Promise<string> {
  const { rc, stdout, stderr } = await runCommand(['/bin/sh', '-c', script], context, { realPipes: true });
  const said = stderr.trim();
  if (rc !== 0) throw new RunbookError('failed', `\`${script}\` returned ${rc}${said && `: ${said}`}`);
  if (said) context.warn(said);
  return stdout;
}

const pipe = defineLookup(['ansible.builtin.pipe'], {}, (terms, _, context) =>
  mapInOrder(textsOf(terms), async (script) => (await runShell(script, context)).trimEnd()),
);

const lines = defineLookup(['ansible.builtin.lines'], {}, async (terms, _, context) =>
  (await mapInOrder(textsOf(terms), (script) => runShell(script, context))).flatMap(splitLines),
);

export const commandLookups = [pipe, lines];
