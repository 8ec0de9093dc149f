import { basename } from 'node:path';
import { RunbookError } from '../../../data/errors.ts';
import type { Environment } from '../../../data/files.ts';
import { str } from '../../../data/python.ts';
import { isDict, type Value } from '../../../data/value.ts';
import { splitWords } from '../../../data/words.ts';
import { param } from '../../../template/python/arguments.ts';
import { refuse } from '../../../template/python/errors.ts';
import { findProgram, runCommand } from '../../local.ts';
import { defineLookup, option } from '../../lookup.ts';
import { namesOf } from '../names.ts';
import { noteSecretsIn } from './releases.ts';

export const kustomize = defineLookup(
  namesOf('kustomize'),
  {
    dir: param.text('.'),
    binary_path: option.text,
    opt_dirs: option.texts,
    enable_helm: option.flag(false),
    environment: param.value(null),
  },
  async (terms, options, context) => {
    if (terms.length > 0) refuse('kustomize takes no terms', 'name the folder with dir=');
    const program =
      options.binary_path ??
      findProgram('kustomize', context, options.opt_dirs) ??
      findProgram('kubectl', context, options.opt_dirs);
    if (!program) throw new RunbookError('not-found', 'neither kustomize nor kubectl is on PATH');
    const verb = basename(program).includes('kubectl') ? 'kustomize' : 'build';
    const argv = [program, verb, ...(options.enable_helm ? ['--enable-helm'] : []), '--', options.dir];
    const env = { ...(await context.childEnvironment()), ...variablesIn(options.environment) };
    const { rc, stdout, stderr } = await runCommand(argv, context, { env });
    if (rc !== 0)
      throw new RunbookError('failed', `kustomize command failed. exit code: ${rc}, error: ${stderr.trim()}`);
    noteSecretsIn(stdout, context);
    return [stdout];
  },
);

/** A mapping, or text such as `A=1 B=2`. */
function variablesIn(given: Value): Environment {
  if (isDict(given)) return Object.fromEntries(Array.from(given, ([name, value]) => [str(name), str(value)]));
  const pairOf = (word: string) =>
    /^([^=]+)=(.*)$/s.exec(word)?.slice(1) ?? refuse('`environment` is a mapping, or text such as A=1 B=2');
  return Object.fromEntries(splitWords(str(given ?? '')).map(pairOf));
}
