// The JSON Schema of a playbook, for editors. It is draft 7, which yaml-language-server reads best.
// It demands no option, since `args` or `module_defaults` may give it, and allows modules that a project brings itself.

const TEMPLATE = '\\{[{%]';
/** Editors read YAML 1.2, in which `yes` and `off` are text. */
const BOOLEAN_WORDS = '^([yYnNtTfF01]|[Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF|[Tt]rue|TRUE|[Ff]alse|FALSE)$';

const ref = (name) => ({ $ref: `#/definitions/${name}` });
const listOf = (name) => ({ type: ['array', 'null'], items: ref(name) });
const closed = (properties) => ({ properties, additionalProperties: false });
const each = (names, schemaOf) => Object.fromEntries([...names].map((name) => [name, schemaOf(name)]));

const VALUES = {
  template: { type: ['string', 'null'], pattern: TEMPLATE },
  boolean: { type: ['boolean', 'integer', 'string', 'null'], pattern: `${TEMPLATE}|${BOOLEAN_WORDS}` },
  number: { type: ['number', 'string', 'null'], pattern: `${TEMPLATE}|^\\s*[-+]?[\\d.]` },
  mapping: { type: ['object', 'string', 'null'] },
};

const KEYWORD_SHAPES = [
  [ref('tasks'), 'always block handlers post_tasks pre_tasks rescue tasks'],
  [listOf('role'), 'roles'],
  [ref('loop_control'), 'loop_control'],
  [ref('value.mapping'), 'args'],
  [ref('value.number'), 'async delay gather_timeout max_fail_percentage pause poll port retries throttle timeout'],
  [
    ref('value.boolean'),
    'any_errors_fatal become check_mode delegate_facts diff extended extended_allitems force_handlers',
  ],
  [ref('value.boolean'), 'gather_facts ignore_errors ignore_unreachable no_log run_once'],
  [ref('value.boolean'), 'allow_duplicates public rolespec_validate'],
];

const keywords = (names) =>
  each(names, (name) => KEYWORD_SHAPES.find(([, words]) => words.split(' ').includes(name))?.[0] ?? {});

function choiceOf(choices) {
  const spellsBoolean = choices.some((choice) => new RegExp(BOOLEAN_WORDS).test(choice));
  return { anyOf: [{ enum: choices }, ref(spellsBoolean ? 'value.boolean' : 'value.template')] };
}

/** As lenient as the engine, which makes text of anything, and a list or a mapping of text. */
function shapeOf(option, share) {
  if (option.enum) return choiceOf(option.enum);
  const items = option.items && shapeOf(option.items, share);
  if (option.properties) {
    const type = [...VALUES.mapping.type, ...(items ? ['array'] : [])];
    return { type, ...optionsOf(option, share), items };
  }
  if (option.type === 'array') return { type: ['array', 'string', 'number', 'null'], items };
  const name = { boolean: 'boolean', integer: 'number', number: 'number', object: 'mapping' }[option.type];
  return name ? ref(`value.${name}`) : {};
}

function optionsOf({ properties, additionalProperties = false }, share) {
  const entries = Object.entries(properties).flatMap(([name, option]) => {
    const schema = share(name, { description: option.description, default: option.default, ...shapeOf(option, share) });
    return [name, ...(option['x-aliases'] ?? [])].map((spelling) => [spelling, schema]);
  });
  return { properties: Object.fromEntries(entries), additionalProperties: Boolean(additionalProperties) };
}

/** Each module, and each option that is spelled or used more than once, is defined a single time. */
function moduleDefinitions(modules) {
  const counts = new Map();
  for (const { definition } of modules) {
    for (const [name, option] of Object.entries(definition.properties)) {
      const key = `${name} ${option.description}`;
      counts.set(key, (counts.get(key) ?? 0) + 1 + (option['x-aliases']?.length ?? 0));
    }
  }
  const definitions = {};
  const defined = new Map();
  for (const { name: module, definition } of modules) {
    const share = (name, schema) => {
      if ((counts.get(`${name} ${schema.description}`) ?? 0) < 2) return schema;
      const key = `${name} ${JSON.stringify(schema)}`;
      if (!defined.has(key)) defined.set(key, `${module}.${name}`);
      definitions[defined.get(key)] = schema;
      return ref(defined.get(key));
    };
    definitions[module] = { description: definition.description, ...VALUES.mapping, ...optionsOf(definition, share) };
  }
  return definitions;
}

const spellings = (names) => new Set(names.flatMap((name) => [name.split('.').at(-1), name]));
const builtin = (name) => spellings([`ansible.builtin.${name}`]);

function structureDefinitions(modules, declared) {
  const directives = {
    ...each(Object.keys(declared.INCLUDE_OPTIONS), (name) => ({
      ...VALUES.mapping,
      ...closed(keywords(declared.INCLUDE_OPTIONS[name])),
    })),
    meta: choiceOf(declared.META_DIRECTIVES),
  };
  const actions = [
    ...Object.keys(directives).map((name) => each(builtin(name), () => ref(name))),
    ...modules.map(({ name, names }) => each(spellings(names), () => ref(name))),
  ];
  const imports = each(builtin('import_playbook'), () => ({ type: 'string' }));
  const importsPlaybook = Object.keys(imports).map((name) => ({ required: [name] }));
  return {
    play: {
      type: 'object',
      ...closed({ ...keywords(declared.PLAY_KEYWORDS), ...imports, when: {} }),
      anyOf: [{ required: ['hosts'] }, ...importsPlaybook],
    },
    role: { type: ['string', 'object'], properties: keywords(declared.ROLE_KEYWORDS) },
    tasks: listOf('task'),
    task: {
      type: 'object',
      properties: Object.assign(keywords([...declared.TASK_KEYWORDS, ...declared.BLOCK_KEYWORDS]), ...actions),
    },
    loop_control: { ...VALUES.mapping, ...closed(keywords(declared.LOOP_CONTROL_KEYWORDS)) },
    ...directives,
  };
}

/** A line for each option: short enough to read in a diff, at half the size of indented JSON. */
function format(value, indent = '') {
  const flat = JSON.stringify(value);
  if (flat.length <= 100 || typeof value !== 'object' || Array.isArray(value) || indent.length >= 4) return flat;
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  const lines = members.map(([key, member]) => `${indent}\t${JSON.stringify(key)}: ${format(member, `${indent}\t`)}`);
  return `{\n${lines.join(',\n')}\n${indent}}`;
}

export function playbookSchema(modules, declared) {
  const schema = {
    $schema: 'http://json-schema.org/draft-07/schema#',
    $comment: 'Generated by `node scripts/generate-docs.mjs`.',
    title: 'runbook playbook',
    type: 'array',
    items: ref('play'),
    definitions: { ...structureDefinitions(modules, declared), ...moduleDefinitions(modules) },
  };
  for (const [name, value] of Object.entries(VALUES)) schema.definitions[`value.${name}`] = value;
  return `${format(schema)}\n`;
}
