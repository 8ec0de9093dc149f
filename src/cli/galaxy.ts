// `runbook galaxy`, which the image offers as `ansible-galaxy`. It downloads nothing: it checks that nothing needs to be.
import { RunbookError } from '../data/errors.ts';
import { readSource } from '../data/files.ts';
import { DictNode, ListNode, type SourceNode } from '../data/node.ts';
import { readYaml } from '../data/yaml/read.ts';
import { LIBRARY } from '../modules/index.ts';
import { loadConfig } from '../playbook/config.ts';
import { findCollection, splitQualified } from '../playbook/role-paths.ts';
import { asList, asMapping, asText, given } from '../playbook/shapes.ts';
import { shortName } from '../template/builtins.ts';
import { type Flags, parseFlags } from './flags.ts';

const USAGE = `Usage: ansible-galaxy collection install [-r REQUIREMENTS] [COLLECTION...]

Succeeds if each collection is built into runbook or is in the collections
path already, and names any other.
`;

/** Of these, only the first two matter where nothing is downloaded. */
const FLAGS = {
  'requirements-file': { type: 'string', short: 'r' },
  'collections-path': { type: 'string', short: 'p' },
  force: { type: 'boolean', short: 'f' },
  'force-with-deps': { type: 'boolean' },
  upgrade: { type: 'boolean', short: 'U' },
  'no-deps': { type: 'boolean', short: 'n' },
  'no-cache': { type: 'boolean' },
  'ignore-certs': { type: 'boolean', short: 'c' },
  timeout: { type: 'string' },
  verbose: { type: 'boolean', short: 'v', multiple: true },
  help: { type: 'boolean', short: 'h' },
} as const satisfies Flags;

/** The scaffold of a new operator lists these for its tests and for Ansible's own speed. Its roles do not call them. */
const SCAFFOLDED = ['cloud.common', 'community.docker'];

export async function run(argv: string[]): Promise<number> {
  const { values: flags, positionals } = parseFlags('galaxy', argv, FLAGS);
  if (flags.help) {
    process.stdout.write(USAGE);
    return 0;
  }
  const [verb, ...named] = positionals[0] === 'collection' ? positionals.slice(1) : positionals;
  const { 'requirements-file': file, 'collections-path': folder } = flags;
  if (verb !== 'install' || (file === undefined && named.length === 0)) {
    throw new RunbookError('usage', "runbook's ansible-galaxy has only `collection install`, with names or with -r");
  }
  const stateOf = collectionStates(folder);
  const names = [
    ...named.map((name) => name.replace(/^(\w+\.\w+)[:=<>!].*/, '$1')),
    ...(file ? requirementsIn(file) : []),
  ];
  for (const name of names.filter(stateOf)) process.stdout.write(`${name} ${stateOf(name)}\n`);
  const missing = names.filter((name) => !stateOf(name));
  if (missing.length === 0) return 0;
  throw new RunbookError('unsupported', `runbook does not have ${missing.join(', ')}, and downloads nothing`, {
    hint: 'drop what no role uses. For roles and filters, COPY the collection to ~/.ansible/collections/ansible_collections first',
  });
}

function collectionStates(folder: string | undefined): (name: string) => string | undefined {
  const cwd = process.cwd();
  const config = loadConfig({ cwd, env: { ...process.env, ...(folder && { ANSIBLE_COLLECTIONS_PATH: folder }) } });
  const plugins = [...LIBRARY.modules, ...LIBRARY.lookups].flatMap(({ names }) => names);
  const builtIn = new Set(plugins.map((name) => splitQualified(name)?.collection));
  const hasFilters = (name: string) => shortName(`${name}.filter`) === 'filter';
  return (name) => {
    if (builtIn.has(name) || hasFilters(name))
      return 'is built in; start-up names any part of it that a role needs and runbook lacks';
    if (findCollection(name, { config, directory: cwd })) return 'is installed already';
    return SCAFFOLDED.includes(name) ? 'is not needed' : undefined;
  };
}

function requirementsIn(path: string): string[] {
  const root = readYaml(readSource(path));
  if (root instanceof ListNode) {
    throw new RunbookError('structure', 'collections are listed under the key `collections`', root);
  }
  const nameOf = (entry: SourceNode): string =>
    asText(entry instanceof DictNode ? (given(entry, 'name') ?? entry) : entry, "a collection's name");
  return asList(root && given(asMapping(root, 'a requirements file'), 'collections'), '`collections`').map(nameOf);
}
