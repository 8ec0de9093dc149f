// A templar with variables written as YAML, and just enough lookups to exercise the engine.
import { RunbookError } from '../../src/data/errors.ts';
import { chain, mapInOrder } from '../../src/data/maybe.ts';
import { ScalarNode } from '../../src/data/node.ts';
import { Origin } from '../../src/data/origin.ts';
import { readYaml } from '../../src/data/yaml/read.ts';
import { createTemplar } from '../../src/template/templar.ts';

export const yaml = (text) => readYaml({ name: 'vars.yml', text });

export const scalar = (text, tag = undefined) => new ScalarNode(text, new Origin({ name: '<template>', text }), tag);

/** `vars` is YAML that an author wrote; `data` holds values, as registered results are. */
export function setUp({ vars = '{}', data = {}, lookups = {}, filters = {}, ...settings } = {}) {
  const authored = Array.from(yaml(vars).entries, ([name, entry]) => [name, entry.value]);
  const variables = new Map([...authored, ...Object.entries(data)]);
  const warnings = [];
  const allLookups = {
    list: (terms) => terms,
    later: async (terms) => terms,
    vars: (names, keywords, templar) =>
      mapInOrder(names, (name) =>
        chain(templar.variable(name), (value) => {
          if (value !== undefined) return value;
          if (keywords.has('default')) return keywords.get('default');
          throw new RunbookError('undefined', `No variable named '${name}' was found.`);
        }),
      ),
    ...lookups,
  };
  const templar = createTemplar({
    variables,
    native: true,
    directory: '/nonexistent',
    environment: {},
    findFilter: (name) => new Map(Object.entries(filters)).get(name),
    findTest: () => undefined,
    lookup(name, ...args) {
      if (!Object.hasOwn(allLookups, name)) throw new RunbookError('unsupported', `no lookup named ${name}`);
      return allLookups[name](...args);
    },
    decrypt: (ciphertext) => ciphertext.replace('sealed:', ''),
    addSecret() {},
    warn: (message) => warnings.push(message),
    ...settings,
  });
  return { templar, warnings, render: (text) => templar.render(scalar(text)) };
}

/** The error that a step throws or rejects with. */
export async function failure(step) {
  try {
    await step();
  } catch (error) {
    return error;
  }
  throw new Error('expected a failure');
}
