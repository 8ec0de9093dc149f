// The objects that a task would send, as far as they are written out, each part with its place.
import { RunbookError } from '../../data/errors.ts';
import { isFile } from '../../data/files.ts';
import { DictNode, ListNode, literalValue, ScalarNode, type SourceNode } from '../../data/node.ts';
import { Origin, type Source } from '../../data/origin.ts';
import { toJson } from '../../data/plain.ts';
import { readYamlDocuments } from '../../data/yaml/read.ts';
import { withLineText } from '../../engine/masking/events.ts';
import type { CheckedStep } from '../../engine/preflight/preflight.ts';
import type { Run } from '../../engine/run.ts';
import { findFileAt } from '../../engine/variables/place.ts';
import { secretsIn } from '../../kube/secrets.ts';
import { holdsTemplate } from '../../playbook/load-context.ts';
import { given, isText, oneOrMany } from '../../playbook/shapes.ts';
import type { Diagnostics } from '../diagnostics.ts';
import { literalText, locateFile, type Options } from '../options.ts';
import { templateFilesOf } from '../templates.ts';

export interface Manifest {
  readonly apiVersion: string;
  readonly kind: string;
  /** Where the kind is named. */
  readonly origin: Origin;
  readonly node: DictNode;
}

interface Defaults {
  readonly apiVersion: string | undefined;
  readonly kind: string | undefined;
}

/** A private-use character, which takes the place of each one of an expression so that the YAML around it parses. */
const HOLE = '\ue000';

export function manifestsOf(checked: CheckedStep, options: Options, diagnostics: Diagnostics): Manifest[] {
  const isService = checked.module?.names[0] === 'kubernetes.core.k8s_service';
  if (!isService && checked.module?.names[0] !== 'kubernetes.core.k8s') return [];
  const defaults = {
    apiVersion: options.has('api_version') ? literalText(options.get('api_version')) : 'v1',
    kind: isService ? 'Service' : literalText(options.get('kind')),
  };
  const documents = [
    ...oneOrMany(options.get('resource_definition')).flatMap((node) => inlineDocuments(node, diagnostics)),
    ...fileDocuments(checked, options.get('src'), diagnostics),
    ...templateDocuments(checked, options),
  ];
  const manifests = documents.flatMap((document) => unlisted(document, defaults));
  for (const { node } of manifests.filter(({ kind }) => /^secrets?$/i.test(kind))) {
    const values = toJson(new Map(Array.from(node.entries, ([key, { value }]) => [key, literalValue(value)])));
    for (const secret of secretsIn({ ...values, kind: 'Secret' })) checked.place.run.secrets.add(...secret);
  }
  return manifests;
}

function inlineDocuments(node: SourceNode, diagnostics: Diagnostics): SourceNode[] {
  if (!isText(node) || node.tag === 'vault') return [node];
  const source = { name: node.origin.file, text: node.value };
  const originOf = (offset: number): Origin => node.origin.within(node.value, offset);
  if (holdsTemplate(node)) return aroundExpressions(source, originOf);
  return diagnostics.attempt(() => parse(source, originOf)) ?? [];
}

function fileDocuments(checked: CheckedStep, src: SourceNode | undefined, diagnostics: Diagnostics): SourceNode[] {
  const name = literalText(src);
  if (!src || !name || /^https?:\/\//i.test(name)) return [];
  const path = locateFile({ subfolder: 'files', name, origin: src.origin }, checked, diagnostics);
  if (path === undefined) return [];
  const read = (): SourceNode[] => parse(withLineFeeds(checked.place.run.project.files.readSource(path)));
  return diagnostics.attempt(read, src.origin) ?? [];
}

function templateDocuments(checked: CheckedStep, options: Options): SourceNode[] {
  return templateFilesOf(checked, options).flatMap(({ name, syntax }) => {
    const path = findFileAt(checked.place, 'templates', name);
    if (path === undefined || !isFile(path) || Object.keys(syntax).length > 0) return [];
    return templateFileDocuments(path, checked.place.run);
  });
}

/** For each run, by path, since many tasks and plays may name one file. */
const parsedTemplates = new WeakMap<Run, Map<string, SourceNode[]>>();

function templateFileDocuments(path: string, run: Run): SourceNode[] {
  const parsed = parsedTemplates.get(run) ?? new Map<string, SourceNode[]>();
  parsedTemplates.set(run, parsed);
  const known = parsed.get(path);
  if (known) return known;
  const source = unlessFaulty(() => withLineFeeds(run.project.files.readSource(path)));
  const documents = source ? aroundExpressions(source, (offset) => new Origin(source, offset)) : [];
  parsed.set(path, documents);
  return documents;
}

/** The reader counts offsets in such text. */
const withLineFeeds = ({ name, text }: Source): Source => ({ name, text: text.replace(/\r\n?/g, '\n') });

function unlessFaulty<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof RunbookError) return undefined;
    throw error;
  }
}

/** Statements can give text any shape, and so can an expression outside a value. Such text is left for the run. */
function aroundExpressions({ name, text }: Source, originOf: (offset: number) => Origin): SourceNode[] {
  if (/\{[%#]|^#jinja2:/.test(text)) return [];
  const holed = text.replace(/\{\{[\s\S]*?\}\}+/g, (expression) => HOLE.repeat(expression.length));
  return unlessFaulty(() => parse({ name, text: holed }, originOf)) ?? [];
}

function parse(source: Source, originOf = (offset: number) => new Origin(source, offset)): SourceNode[] {
  try {
    return readYamlDocuments(source).map((document) => restated(document, originOf));
  } catch (error) {
    if (!(error instanceof RunbookError) || !error.origin) throw error;
    // Values that could not be read cannot be masked, so a line that may hold one is not quoted.
    const origin = originOf(error.origin.offset);
    error.origin = /\bsecrets?\b/i.test(source.text) ? withLineText(origin, '') : origin;
    throw error;
  }
}

/** In its true place, with each hole as a template and all else as data. */
function restated(node: SourceNode, originOf: (offset: number) => Origin): SourceNode {
  const scalar = ({ value, origin }: ScalarNode): ScalarNode =>
    typeof value === 'string' && value.includes(HOLE)
      ? new ScalarNode('{{ unknown }}', originOf(origin.offset))
      : new ScalarNode(value, originOf(origin.offset), 'unsafe');
  if (node instanceof ScalarNode) return scalar(node);
  const origin = originOf(node.origin.offset);
  if (node instanceof ListNode)
    return new ListNode(
      node.items.map((item) => restated(item, originOf)),
      origin,
    );
  const entries = Array.from(
    node.entries,
    ([name, { key, value }]) => [name, { key: scalar(key), value: restated(value, originOf) }] as const,
  );
  return new DictNode(new Map(entries), origin);
}

/** A list stands for its items. An object whose kind or version is a template is left out. */
function unlisted(node: SourceNode, defaults: Defaults): Manifest[] {
  if (!(node instanceof DictNode)) return [];
  const own = (field: keyof Defaults) => (given(node, field) ? literalText(node.get(field)) : defaults[field]);
  const [apiVersion, kind] = [own('apiVersion'), own('kind')];
  if (kind === 'List' || (kind?.endsWith('List') && node.entries.has('items'))) {
    const lent = { apiVersion, kind: kind.slice(0, -'List'.length) };
    return oneOrMany(node.get('items')).flatMap((item) => unlisted(item, lent));
  }
  return apiVersion && kind ? [{ apiVersion, kind, node, origin: (node.get('kind') ?? node).origin }] : [];
}
