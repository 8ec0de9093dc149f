// From a task's arguments, files, URLs or templates to whole objects, each with its kind and version.
import { RunbookError } from '../../data/errors.ts';
import { decodeSource } from '../../data/files.ts';
import type { Source } from '../../data/origin.ts';
import { isJsonObject, type Json, type JsonObject, toJson } from '../../data/plain.ts';
import { isTruthy } from '../../data/python.ts';
import { isList, type Value } from '../../data/value.ts';
import { loadYamlDocuments } from '../../data/yaml/read.ts';
import type { TaskContext } from '../../engine/module.ts';
import { isSecretKind } from '../../kube/secrets.ts';
import type { KubeObject, ObjectMeta } from '../../kube/types.ts';
import { textAt, valueAt } from '../../resources/status.ts';
import { readWhole } from '../builtin/files/content.ts';
import { withResponse } from '../builtin/http/fetch.ts';
import type { HttpSettings } from '../builtin/http/types.ts';
import { openTemplate, syntaxOf } from '../builtin/template-file.ts';
import type { Args as K8sArgs } from '../generated/k8s.ts';
import { requireFile } from '../local.ts';
import { noteSecrets } from './cluster.ts';

interface DefinitionArgs extends SourceArgs {
  readonly api_version: string;
  readonly kind?: string | undefined;
  readonly name?: string | undefined;
  readonly namespace?: string | undefined;
  readonly generate_name?: string | undefined;
}

/** The definition wins over the options. An object whose kind is given nowhere has an empty one. */
export async function loadDefinitions(args: DefinitionArgs, context: TaskContext): Promise<KubeObject[]> {
  const read = await readDocuments(args, context);
  // A template that renders nothing leaves an empty definition. Only options that name an object can stand in for it.
  if (!read)
    return args.resource_definition === undefined || args.name || args.generate_name ? [complete({}, args)] : [];
  const documents = read.filter(isTruthy).flatMap((document) => unlisted(toJson(document), args));
  const definitions = documents.filter(isJsonObject).map((document) => complete(document, args));
  for (const each of definitions) noteSecrets(isSecretKind(each.kind) ? { ...each, kind: 'Secret' } : each, context);
  for (const [index, document] of documents.entries()) {
    const fault = faultOf(document);
    if (fault)
      throw new RunbookError('argument', `Failed to load resource definition: in object ${index + 1}, ${fault}`);
  }
  return definitions;
}

/** The server judges the rest, but the address of a request comes from these. */
function faultOf(document: Json): string | undefined {
  if (!isJsonObject(document)) return 'the whole must be a mapping';
  if (!isJsonObject(document.metadata ?? {})) return '`metadata` must be a mapping';
  const path = ['metadata.name', 'metadata.namespace'].find(
    (each) => typeof (valueAt(document, each) ?? '') === 'object',
  );
  return path && `\`${path}\` must be text`;
}

/** A `ConfigMapList` stands for its items, and lends them its kind and version. An `AllowList` may be an object. */
function unlisted(document: Json, args: DefinitionArgs): Json[] {
  if (!isJsonObject(document)) return [document];
  const kind = textAt(document, 'kind') ?? args.kind ?? '';
  if (kind !== 'List' && !(kind.endsWith('List') && 'items' in document)) return [document];
  const lent = { kind: kind.slice(0, -'List'.length), apiVersion: document.apiVersion };
  return [document.items ?? []]
    .flat()
    .flatMap((item) => (isJsonObject(item) ? unlisted({ ...lent, ...item }, args) : [item]));
}

function complete(document: JsonObject, args: DefinitionArgs): KubeObject {
  const metadata: ObjectMeta = isJsonObject(document.metadata) ? { ...document.metadata } : {};
  const options = { name: args.name, namespace: args.namespace, generateName: args.generate_name };
  for (const [key, option] of Object.entries(options)) {
    // YAML reads a name such as `2024` as a number.
    const text = metadata[key] ?? (option || undefined);
    if (text !== undefined) metadata[key] = String(text);
  }
  const apiVersion = textAt(document, 'apiVersion') ?? args.api_version;
  return { ...document, apiVersion, kind: textAt(document, 'kind') ?? args.kind ?? '', metadata };
}

type SourceArgs = Pick<K8sArgs, 'resource_definition' | 'src' | 'template'>;
type Template = Exclude<K8sArgs['template'], undefined | readonly unknown[]>;

const DOWNLOAD: HttpSettings = {
  timeout: 10,
  validate_certs: true,
  use_proxy: true,
  use_netrc: true,
  decompress: true,
  http_agent: 'runbook',
};

export const isUrl = (src = ''): boolean => /^https?:\/\//i.test(src);

/** Undefined if the task names no source, and so describes its object by options alone. */
async function readDocuments(args: DefinitionArgs, context: TaskContext): Promise<Value[] | undefined> {
  const { resource_definition: inline = null, src, template, kind } = args;
  if (isTruthy(inline)) {
    const parts = isList(inline) ? inline : [inline];
    return parts.flatMap((part) =>
      typeof part === 'string' ? parse({ text: part, name: '<definition>' }, kind) : [part],
    );
  }
  if (src && isUrl(src)) return parse({ text: await download(src, context), name: '<downloaded src>' }, kind);
  const path = src && requireFile('files', src, context);
  if (path) return parse(decodeSource(path, context.readFile(path)), kind);
  if (!template) return undefined;
  const rendered: Value[][] = [];
  for (const each of [template].flat()) rendered.push(parse(await render(each, context), kind));
  return rendered.flat();
}

/** For text that could not be parsed. `kind` is the option beside it. */
export const mayHoldSecret = (text: string, kind = ''): boolean => /\bsecrets?\b/i.test(`${kind} ${text}`);

/** A password that starts with `*` or `!` is read as an alias or a tag, which the message names. */
export const withoutNames = (message: string): string => message.replace(/ [*&!]\S+/g, '');

function parse({ text, name }: Source, kind: string | undefined): Value[] {
  try {
    return loadYamlDocuments(text, name);
  } catch (error) {
    if (!(error instanceof RunbookError)) throw error;
    // Values that could not be read cannot be masked, so the faulty line of what may be a Secret is not quoted.
    const [origin, cause] = mayHoldSecret(text, kind)
      ? [undefined, withoutNames(error.message)]
      : [error.origin, error.message];
    const message = `Failed to load resource definition: ${error.origin ?? name}: ${cause}`;
    throw new RunbookError(error.code, message, { origin, hint: error.hint });
  }
}

function download(url: string, context: TaskContext): Promise<string> {
  return withResponse({ url }, DOWNLOAD, context, async ({ ok, msg, body }) => {
    if (!ok) throw new RunbookError('connection', `Could not download ${url}: ${msg}`);
    return decodeSource(url, await readWhole(body, url)).text;
  });
}

async function render(template: Template, context: TaskContext): Promise<Source> {
  const options = typeof template === 'string' ? { path: template } : template;
  const file = openTemplate(options.path, context, { syntax: syntaxOf(options) });
  return { text: await file.renderText(), name: `<${file.path}, rendered>` };
}
