import { RunbookError } from '../../data/errors.ts';
import { type ArgumentProblem, defineModule } from '../../engine/module.ts';
import { sleep } from '../../system/cancellation.ts';
import { compilePattern } from '../../template/python/regex.ts';
import { type Args, schema } from '../generated/wait_for.ts';
import { K8S_GROUPS } from '../kubernetes/names.ts';
import { checkSelectors } from '../kubernetes/selectors.ts';
import { waitOnHost } from './host.ts';
import { JsonPathError, parseJsonPath } from './jsonpath.ts';
import { previewObjects, waitOnObjects } from './objects.ts';

export const waitFor = defineModule({
  names: ['ansible.builtin.wait_for'],
  schema,
  groups: K8S_GROUPS,
  joinsGroupsWith: 'kind',
  supportsCheckMode: true,
  check: checkWait,
  async run(args, context) {
    const { kind, delay } = args;
    if (context.checkMode) {
      const preview = kind === undefined ? {} : await previewObjects(kind, args, context);
      return { ...preview, skipped: true, msg: 'remote module (wait_for) does not support check mode' };
    }
    const start = performance.now();
    if (delay > 0) await sleep(delay * 1000, context.signal);
    const result = await (kind === undefined ? waitOnHost(args, context) : waitOnObjects(kind, args, context));
    // A timer can fire a millisecond early.
    return { ...result, changed: false, elapsed: Math.floor((performance.now() - start + 5) / 1000) };
  },
});

const OF_BOTH_FORMS = ['timeout', 'delay', 'sleep', 'state', 'msg', 'host'];
const OF_HOST_FORM = ['port', 'path', 'search_regex', 'connect_timeout'];

/** Checks what the schema cannot: that the two forms are not mixed, and that selectors and patterns parse. */
function checkWait(args: Partial<Args>, templated: ReadonlySet<string>): ArgumentProblem[] {
  // A template can give `omit`, so its option counts as neither there nor missing.
  const lacks = (option: keyof Args) => args[option] === undefined && !templated.has(option);
  const given = Object.keys(args).filter((option) => !OF_BOTH_FORMS.includes(option));
  const ofHost = given.filter((option) => OF_HOST_FORM.includes(option));
  const ofObjects = given.filter((option) => !OF_HOST_FORM.includes(option));
  const { kind, state, path } = args;
  return [
    ...ofHost.map((option) => fault(kind !== undefined, option, 'is for ports and files, and cannot go with `kind`')),
    ...ofObjects.map((option) => fault(lacks('kind'), option, 'is for objects on a cluster, and needs `kind`')),
    ...(['kind', 'name'] as const).map((option) => fault(args[option] === '', option, 'is empty')),
    ...(['condition', 'jsonpath'] as const).map((option) =>
      fault(args[option] !== undefined && state === 'absent', option, 'cannot go with `state: absent`'),
    ),
    fault(args.value !== undefined && lacks('jsonpath'), 'value', 'needs `jsonpath`'),
    fault(state === 'stopped' && (kind ?? path) !== undefined, 'state', 'can be `stopped` only for a port'),
    state === 'drained' ? [DRAINED] : [],
    checkSelectors(args),
    syntaxProblems('jsonpath', args.jsonpath, parseJsonPath),
    syntaxProblems('search_regex', args.search_regex, compilePattern),
  ].flat();
}

const fault = (isFaulty: boolean, option: string, message: string): ArgumentProblem[] =>
  isFaulty ? [{ code: 'argument', message: `\`${option}\` of \`wait_for\` ${message}`, path: [option] }] : [];

const DRAINED: ArgumentProblem = {
  code: 'unsupported',
  message: 'runbook does not have `state: drained` of `wait_for`',
  path: ['state'],
};

function syntaxProblems(option: string, text: string | undefined, parse: (text: string) => unknown): ArgumentProblem[] {
  try {
    if (text !== undefined) parse(text);
    return [];
  } catch (error) {
    if (!(error instanceof RunbookError)) throw error;
    const offset = error instanceof JsonPathError ? error.offset : undefined;
    return [{ code: 'argument', message: error.message, hint: error.hint, path: [option], offset }];
  }
}
