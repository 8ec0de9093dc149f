// Whatever a playbook gives a module or a lookup, the task succeeds or fails. It never ends the run as a bug.
// Nothing here can leave the scratch folder: no text is an absolute path or a URL or has `..`, and PATH has no program.
import { chmodSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { create } from 'tar';
import { LIBRARY } from '../../../src/modules/index.ts';
import { runTasks, scratchFolder } from '../../support/play.ts';
import { runEach } from './support.ts';

const SEED = Number(process.env.SEED ?? 1);
const TASKS = 100;

const FILES = {
  'a.txt': 'one\ntwo\r\nthree',
  'binary.dat': Buffer.from([0xff, 0xfe, 0, 0xd8, 0x80]),
  'folder/vars.yml': 'a: 1\n2: [b]\n',
  'list.yml': '- a\n',
  'page.j2': '{{ 1 }} é {# c #}{% if true %}\n{% endif %}',
  'ansible.ini': '[global]\none = 1\ntwo = %(one)s %\n',
  'ansible.csv': 'one\t1\n"two\t2',
  'cut.zip': 'PK\x03\x04',
  'cut.tgz': Buffer.from([0x1f, 0x8b, 8]),
};

// Values are written as Jinja expressions, which can also spell what JSON cannot.
const oneOf = (...texts: string[]) => fc.constantFrom(...texts).map((text) => JSON.stringify(text));
const path = fc.oneof(
  oneOf('a.txt', 'folder', 'new'),
  oneOf(
    ...Object.keys(FILES),
    'folder/',
    'whole.tar',
    'loop',
    'dangling',
    'a.txt/b',
    'new/b/',
    '',
    'a\0b',
    'x'.repeat(300),
  ),
);
const text = fc.oneof(
  path,
  oneOf(
    '',
    ' ',
    '\n',
    'one',
    'two',
    'all',
    '__proto__',
    'constructor',
    'é😀',
    '\ud800',
    '\udc80',
    '"',
    "'",
    'a=b',
    ',',
  ),
  oneOf('(', '[', '[z-a]', '*', '.*', '^', '\\', '\\9', '\\g<x>', '(?P<section>o)', '(?m)^t', '(?i)O', 'a{9,1}', 'EOF'),
  oneOf(
    '0',
    '-1',
    '1-3',
    '9'.repeat(30),
    '4294967296',
    '0x',
    '2d',
    '%',
    '%s%s',
    '%c',
    '%Y',
    '0001',
    '%z',
    '%*d',
    '--strip',
  ),
);
const integer = fc.constantFrom('0', '1', '2', '-1', '448', '2 ** 32', '10 ** 30', '0 - 10 ** 30');
const boolean = fc.constantFrom('true', 'false');
const listOf = (item) => fc.array(item, { maxLength: 3 }).map((items) => `[${items.join(', ')}]`);
const dictText = (entries) => `{ ${entries.map(([key, item]) => `${key}: ${item}`).join(', ')} }`;
const dictOf = (key, item) => fc.array(fc.tuple(key, item), { maxLength: 3 }).map(dictText);
const scalar = fc.oneof(
  text,
  integer,
  boolean,
  fc.constantFrom('none', '1.5', '1.0', '"nan" | float', '"2020-01-02 03:04:05" | to_datetime'),
);
const key = fc.oneof(
  text,
  integer,
  oneOf('type', 'options', 'elements', 'choices', 'aliases', 'required', 'required_if', 'files', 'paths', 'skip'),
);
const nested = (item) => fc.oneof(scalar, listOf(item), dictOf(key, item));
const anything = fc.oneof(scalar, nested(nested(scalar)));

/** Good values for the options that few odd texts would get past. */
const USUAL = [
  [/mode$/, oneOf('0700', 'u=rwX,g+s,o=u', '+t', 'preserve')],
  [/encoding$/, oneOf('utf-16', 'utf-16be', 'ascii', 'latin-1', 'utf-8-sig')],
  [/_time$/, oneOf('now', '000101010000.00', '999912312359.59')],
] as const;

const USUAL_PATHS = {
  src: ['whole.tar', 'page.j2'],
  dest: ['folder'],
  dir: ['folder'],
  file: ['folder/vars.yml'],
  paths: ['folder'],
};

function valueFor(name: string, option) {
  if (option.enum) return oneOf(...option.enum);
  if (option['x-path']) return fc.oneof(path, oneOf(...(USUAL_PATHS[name] ?? ['a.txt'])));
  const usual = USUAL.find(([pattern]) => pattern.test(name))?.[1];
  const byType = {
    string: () => (usual ? fc.oneof(usual, text) : text),
    boolean: () => boolean,
    integer: () => integer,
    array: () => listOf(valueFor(name, option.items ?? {})),
    object: () => dictOf(key, anything),
  };
  return option.type ? fc.oneof(...[option.type].flat().map((type) => byType[type]())) : anything;
}

/** The required options and a few of the others, as pairs of a name and a value. */
function optionsFrom(values: object, required: readonly string[] = []) {
  const others = Object.keys(values).filter((name) => !required.includes(name));
  return fc
    .subarray(others, { maxLength: Math.min(others.length, 4) })
    .chain((chosen) => fc.tuple(...[...required, ...chosen].map((name) => fc.tuple(fc.constant(name), values[name]))));
}

function unlock(folder: string): void {
  chmodSync(folder, 0o700);
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) unlock(join(folder, entry.name));
  }
}

async function expectNoBug(task): Promise<void> {
  const directory = scratchFolder(FILES);
  create({ file: join(directory, 'whole.tar'), cwd: directory, sync: true }, ['a.txt', 'folder']);
  symlinkSync('loop', join(directory, 'loop'));
  symlinkSync('nowhere', join(directory, 'dangling'));
  const tasks = fc.sample(fc.tuple(task, fc.nat(3), fc.boolean()), { seed: SEED, numRuns: TASKS });
  const lines = tasks.map(([each, dice, diff]) =>
    JSON.stringify({ ...each, check_mode: dice === 0, diff, ignore_errors: true }),
  );
  const results = [];
  let hasStarted = false;
  const onEvent = (event) => {
    hasStarted ||= event.type === 'play';
    if (event.type === 'result') results.push(event);
  };
  const env = { PATH: directory, TMPDIR: directory };
  try {
    while (results.length < TASKS) {
      const rest = lines.slice(results.length).map((line) => `- ${line}`);
      // A bug makes this throw.
      const { errors } = await runTasks(rest.join('\n'), { directory, env, onEvent });
      if (!hasStarted) throw new Error(`preflight refused the tasks: ${errors[0].message}`);
      // A few faults end the run with a clear error, such as a group that is put inside itself.
      if (errors.length > 0) results.push({ status: 'failed' });
    }
  } catch (cause) {
    throw new Error(`a bug in ${lines[results.length]}`, { cause });
  } finally {
    unlock(directory);
  }
  // No input here is large, so this message would hide a bug.
  expect(results.map(({ result }) => String(result?.msg)).join()).not.toContain('too large or too deep');
  // Otherwise the arguments might all have been refused before the code under test saw them.
  expect(results.some(({ status }) => status === 'ok' || status === 'changed')).toBe(true);
}

/** Each module, with the options that it needs in order to do anything, beyond those that its schema requires. */
const MODULES = [
  'add_host',
  'assert',
  'blockinfile block',
  'copy content',
  'copy src',
  'debug',
  'file state',
  'file state src',
  'find',
  'group_by',
  'include_vars dir',
  'include_vars file',
  'lineinfile line',
  'ping',
  'replace',
  'set_fact fact',
  'setup',
  'slurp',
  'stat',
  'tempfile',
  'template',
  'unarchive',
  'validate_argument_spec',
];

test.each(MODULES)('the module %s', (words) => {
  const [module, ...needed] = words.split(' ');
  const { definition } = LIBRARY.modules.find(({ names }) => names[0] === `ansible.builtin.${module}`).schema;
  // `validate` is a command.
  const { validate, ...options } = { ...definition.properties, ...(definition.additionalProperties && { fact: {} }) };
  const values = Object.fromEntries(Object.entries(options).map(([name, option]) => [name, valueFor(name, option)]));
  const conflicts = (pairs, group) => pairs.filter(([name]) => group.includes(name)).length > 1;
  const args = optionsFrom(values, [...(definition.required ?? []), ...needed])
    .filter((pairs) => !definition['x-exclusive']?.some((group) => conflicts(pairs, group)))
    .map((pairs) => Object.fromEntries(pairs.map(([name, value]) => [name, `{{ ${value} }}`])));
  return expectNoBug(args.map((each) => ({ [module]: each })));
});

const LOOKUPS = {
  cartesian: '',
  csvfile: 'file encoding delimiter col keycol default',
  dict: '',
  env: 'default',
  file: 'lstrip rstrip',
  fileglob: '',
  first_found: 'files paths skip',
  flattened: '',
  indexed_items: '',
  ini: 'file encoding type section re default case_sensitive allow_no_value interpolation',
  inventory_hostnames: '',
  items: '',
  list: '',
  nested: '',
  password: 'length chars seed',
  random_choice: '',
  random_string: 'length upper min_upper min_special override_special override_all similar_chars base64 seed',
  sequence: 'start end count stride format',
  subelements: 'skip_missing',
  template: 'template_vars convert_data jinja2_native variable_start_string variable_end_string comment_start_string',
  together: '',
  unvault: '',
  varnames: '',
  vars: 'default',
};

test.each(Object.entries(LOOKUPS))('the lookup %s', (lookup, names) => {
  const value = fc.oneof(text, integer, boolean, anything);
  const options = optionsFrom(Object.fromEntries((names.match(/\w+/g) ?? []).map((name) => [name, value])));
  const usual = fc.constantFrom(['"one"'], ['"1-3"'], ['"page.j2"'], ['[{ "one": [1] }]', '"one"']);
  const terms = fc.oneof(usual, fc.array(fc.oneof(text, anything), { maxLength: 3 }));
  const call = fc.tuple(terms, options).map(([given, pairs]) => {
    const args = [`"${lookup}"`, ...given, ...pairs.map((pair) => pair.join('='))];
    return { debug: { msg: `{{ query(${args.join(', ')}) }}` } };
  });
  const loop = terms.map((given) => ({ debug: null, [`with_${lookup}`]: `{{ [${given.join(', ')}] }}` }));
  return expectNoBug(fc.oneof(call, call, loop));
});

test.each([
  { lineinfile: { path: 'a.txt', line: 'x', regexp: '{{ "x" * 100000 }}' } },
  { find: { paths: 'folder', patterns: '{{ "[ab]" * 100000 }}' } },
  { blockinfile: { path: 'a.txt', block: 'x', marker: '{{ "{mark}" * 100000 }}', marker_end: '{{ "x" * 100000 }}' } },
  { debug: null, with_together: '{{ [[]] * 300000 }}' },
])('input that is too much for the JavaScript engine fails the task: %j', async (task) => {
  const { results } = await runEach([task], { files: FILES });
  expect(results[0].msg).toMatch(/^the input is too large or too deep: [\w ]+$/);
});
