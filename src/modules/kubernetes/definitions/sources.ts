// Where a task's documents come from: its own arguments, a file, a URL or templates.
import { RunbookError } from '../../../data/errors.ts';
import { decodeSource } from '../../../data/files.ts';
import { isTruthy } from '../../../data/python.ts';
import { isList, type Value } from '../../../data/value.ts';
import { loadYamlDocuments } from '../../../data/yaml/read.ts';
import type { TaskContext } from '../../../engine/module.ts';
import { readWhole } from '../../builtin/files/content.ts';
import { requireFile } from '../../builtin/files/paths.ts';
import { withResponse } from '../../builtin/http/fetch.ts';
import type { HttpSettings } from '../../builtin/http/types.ts';
import { openTemplate, syntaxOf } from '../../builtin/template-file.ts';
import type { Args as K8sArgs } from '../../generated/k8s.ts';

export type SourceArgs = Pick<K8sArgs, 'resource_definition' | 'src' | 'template'>;
type Template = Exclude<K8sArgs['template'], undefined | readonly unknown[]>;

const DOWNLOAD: HttpSettings = {
  timeout: 10,
  validate_certs: true,
  use_proxy: true,
  use_netrc: true,
  decompress: true,
  http_agent: 'runbook',
};

/** Undefined if the task names no source, and so describes its object by options alone. */
export async function readDocuments(args: SourceArgs, context: TaskContext): Promise<Value[] | undefined> {
  const { resource_definition: inline = null, src, template } = args;
  if (isTruthy(inline)) {
    const parts = isList(inline) ? inline : [inline];
    return parts.flatMap((part) => (typeof part === 'string' ? parse(part, '<definition>') : [part]));
  }
  if (src && /^https?:\/\//i.test(src)) return parse(await download(src, context), '<downloaded src>');
  if (src) return parseFile(requireFile('files', src, context), context);
  if (!template) return undefined;
  const rendered: Value[][] = [];
  for (const each of [template].flat()) rendered.push(await render(each, context));
  return rendered.flat();
}

function parse(text: string, name: string): Value[] {
  try {
    return loadYamlDocuments(text, name);
  } catch (error) {
    if (!(error instanceof RunbookError)) throw error;
    // Values that could not be read cannot be masked, so the faulty line of what may be a Secret is not quoted.
    const origin = /\bsecrets?\b/i.test(text) ? undefined : error.origin;
    const message = `Failed to load resource definition: ${error.origin ?? name}: ${error.message}`;
    throw new RunbookError(error.code, message, { origin, hint: error.hint });
  }
}

function parseFile(path: string, context: TaskContext): Value[] {
  return parse(decodeSource(path, context.readFile(path)).text, path);
}

function download(url: string, context: TaskContext): Promise<string> {
  return withResponse({ url }, DOWNLOAD, context, async ({ ok, msg, body }) => {
    if (!ok) throw new RunbookError('connection', `Could not download ${url}: ${msg}`);
    return decodeSource(url, await readWhole(body, url)).text;
  });
}

async function render(template: Template, context: TaskContext): Promise<Value[]> {
  const options = typeof template === 'string' ? { path: template } : template;
  const file = openTemplate(options.path, context, { syntax: syntaxOf(options) });
  return parse(await file.renderText(), `<${file.path}, rendered>`);
}
