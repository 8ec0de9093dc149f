// JSON and YAML, in and out.
import { dumpJson, type JsonOptions, loadJson } from '../../data/json.ts';
import { isTruthy } from '../../data/python.ts';
import { isDict, isList, type Value } from '../../data/value.ts';
import { loadYamlDocuments } from '../../data/yaml/read.ts';
import { dumpYaml } from '../../data/yaml/write.ts';
import type { Filter } from '../api.ts';
import { hasMarkers } from '../containers.ts';
import { OMIT } from '../markers.ts';
import { asInteger, asText, type Parameter, param, type Reader } from '../python/arguments.ts';
import { iterate } from '../python/collections.ts';
import { refuse } from '../python/errors.ts';
import { limitMatches } from '../text.ts';
import { asIs, define, type FilterTable } from './define.ts';

const holdsOmit = (value: Value): boolean =>
  value === OMIT || ((isList(value) || isDict(value)) && hasMarkers(value) && [...value.values()].some(holdsOmit));

const asData: Reader<Value> = (value) =>
  holdsOmit(value)
    ? refuse('`omit` cannot be written out', 'store the value with set_fact first, which drops it')
    : value;

const jsonIndent =
  (usual: number | null): Parameter<JsonOptions['indent']> =>
  (value = usual) =>
    value === null || typeof value === 'string' ? value : asInteger(value, '`indent`');

const separators: Parameter<JsonOptions['separators']> = param.optional((value) => {
  const [item, key, extra] = iterate(value ?? null).map((each) => asText(each, 'each separator'));
  if (item === undefined || key === undefined || extra !== undefined) refuse('`separators` must be two strings');
  return [item, key] as const;
});

const toJson = ({ nice }: { nice: boolean }): Filter =>
  define(
    asData,
    {
      indent: jsonIndent(nice ? 4 : null),
      sort_keys: param.flag(nice),
      separators,
      ensure_ascii: param.flag(true),
      // As in Ansible 2.19 and later, these two change nothing: the result is always plain JSON.
      vault_to_text: param.ifGiven,
      preprocess_unsafe: param.ifGiven,
    },
    (value, args) =>
      dumpJson(value, {
        indent: args.indent,
        sortKeys: args.sort_keys,
        ensureAscii: args.ensure_ascii,
        separators: nice ? [',', ': '] : args.separators,
      }),
  );

const toYaml = ({ nice }: { nice: boolean }): Filter =>
  define(
    asData,
    {
      indent: param.optional(param.integer()),
      width: param.optional(param.number()),
      default_flow_style: param.value(nice ? false : null),
      default_style: param.optional(param.text()),
      sort_keys: param.flag(true),
      allow_unicode: param.flag(true),
      explicit_start: param.flag(false),
      explicit_end: param.flag(false),
    },
    (value, args) =>
      dumpYaml(value, {
        indent: args.indent ?? (nice ? 4 : undefined),
        width: args.width,
        flowStyle: args.default_flow_style === null ? null : isTruthy(args.default_flow_style),
        defaultStyle: args.default_style,
        sortKeys: args.sort_keys,
        allowUnicode: args.allow_unicode,
        explicitStart: args.explicit_start,
        explicitEnd: args.explicit_end,
      }),
  );

/** A scalar counts as one word, however many lines it has, and the parser takes each of them apart. */
const documentsIn = (text: string): Value[] => loadYamlDocuments(limitMatches(text, /\n/g));

function onlyDocument(text: string): Value {
  const documents = documentsIn(text);
  if (documents.length > 1) refuse(`expected one YAML document, but found ${documents.length}`, 'use `from_yaml_all`');
  return documents[0] ?? null;
}

export const SERIALIZATION_FILTERS: FilterTable = {
  to_json: toJson({ nice: false }),
  to_nice_json: toJson({ nice: true }),
  tojson: define(asData, { indent: jsonIndent(null) }, (value, { indent }) =>
    dumpJson(value, { indent, sortKeys: true }).replace(/[<>&']/g, (each) => `\\u00${each.charCodeAt(0).toString(16)}`),
  ),
  from_json: define(asText, {}, loadJson),
  to_yaml: toYaml({ nice: false }),
  to_nice_yaml: toYaml({ nice: true }),
  from_yaml: define(asIs, {}, (value) => (typeof value === 'string' ? onlyDocument(value) : value)),
  from_yaml_all: define(asIs, {}, (value) => (typeof value === 'string' ? documentsIn(value) : (value ?? []))),
};
