// Finding and rendering a `.j2` file, for the `template` lookup and for the modules that take one.

import { statSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { DateTime } from '../../data/datetime.ts';
import { RunbookError } from '../../data/errors.ts';
import { decodeSource } from '../../data/files.ts';
import type { MaybePromise } from '../../data/maybe.ts';
import { attempt } from '../../data/maybe.ts';
import { str } from '../../data/python.ts';
import type { Dict, Value } from '../../data/value.ts';
import type { TaskContext } from '../../engine/module.ts';
import { ActionError } from '../../engine/module.ts';
import type { Syntax, Variables } from '../../template/api.ts';
import { requireFile } from '../local.ts';
import { systemAccounts } from './files/attributes.ts';

interface TemplateOptions {
  readonly syntax?: Partial<Syntax>;
  /** On top of the task's variables. */
  readonly variables?: Dict | undefined;
  /** The value of `template_destpath`. */
  readonly destination?: string;
  readonly convertData?: boolean;
}

export interface TemplateFile {
  readonly path: string;
  /** Null if it renders nothing. */
  render(): MaybePromise<Value>;
  renderText(): MaybePromise<string>;
}

/** Looks for `name` in `templates/` along the task's search path. */
export function openTemplate(name: string, context: TaskContext, options: TemplateOptions = {}): TemplateFile {
  const path = requireFile('templates', name, context);
  const source = decodeSource(path, context.readFile(path));
  const searchPath = [dirname(path), ...context.searchPath.flatMap((folder) => [join(folder, 'templates'), folder])];
  const fileOptions = { syntax: options.syntax, convertData: options.convertData, searchPath };
  const templar = context.templar.with(templateVariables(name, path, options, context));
  return {
    path,
    render: () => attempt(() => templar.renderFile(source, fileOptions), failAction),
    renderText: () => attempt(() => templar.renderFileText(source, fileOptions), failAction),
  };
}

function failAction(error: unknown): never {
  if (!(error instanceof RunbookError)) throw error;
  throw new ActionError(error.code, error.message, { origin: error.origin, hint: error.hint, cause: error });
}

/** Few templates read these, so each is worked out when it is asked for. */
function templateVariables(name: string, path: string, options: TemplateOptions, context: TaskContext): Variables {
  const variables = new Map<string, () => Value>([
    ['template_path', () => name],
    ['template_fullpath', () => path],
    ['template_destpath', () => options.destination ?? null],
    ['template_host', hostname],
    ['template_uid', () => systemAccounts().users.nameOf(statSync(path).uid) ?? statSync(path).uid],
    ['template_mtime', () => DateTime.fromTimestamp(statSync(path).mtimeMs / 1000)],
    ['template_run_date', () => DateTime.now()],
  ]);
  if (context.templar.host.variables.get('ansible_managed') === undefined) {
    variables.set('ansible_managed', () => context.managedNotice);
  }
  for (const [key, value] of options.variables ?? []) variables.set(str(key), () => value);
  return { get: (key) => variables.get(key)?.(), keys: () => variables.keys() };
}

type Delimiter = `${'variable' | 'block' | 'comment'}_${'start' | 'end'}_string`;

type SyntaxArgs = { readonly [Name in Delimiter | 'newline_sequence']?: string | undefined } & {
  readonly [Name in 'trim_blocks' | 'lstrip_blocks']?: boolean | undefined;
};

/** The syntax that Ansible's options ask for. Those that are not given are left out. */
export function syntaxOf(args: SyntaxArgs): Partial<Syntax> {
  const syntax: Partial<Syntax> = {
    variableStart: args.variable_start_string,
    variableEnd: args.variable_end_string,
    blockStart: args.block_start_string,
    blockEnd: args.block_end_string,
    commentStart: args.comment_start_string,
    commentEnd: args.comment_end_string,
    trimBlocks: args.trim_blocks,
    lstripBlocks: args.lstrip_blocks,
    newline: args.newline_sequence?.replace('\\r', '\r').replace('\\n', '\n'),
  };
  return Object.fromEntries(Object.entries(syntax).filter(([, value]) => value !== undefined));
}
