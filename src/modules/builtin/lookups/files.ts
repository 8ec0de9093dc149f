// The lookups that find and read files.

import { basename, dirname, join, resolve } from 'node:path';
import { mapInOrder } from '../../../data/maybe.ts';
import { str } from '../../../data/python.ts';
import { isDict, isList, type List, type Value } from '../../../data/value.ts';
import type { Lookup, TaskContext } from '../../../engine/module.ts';
import { beneath } from '../../../system/files.ts';
import { glob } from '../../../system/wildcards.ts';
import type { Keywords } from '../../../template/api.ts';
import { OMIT } from '../../../template/markers.ts';
import { asText, bindArguments, param } from '../../../template/python/arguments.ts';
import { bytesToText } from '../../../template/python/bytes.ts';
import { refuse } from '../../../template/python/errors.ts';
import { requireFile } from '../../local.ts';
import { defineLookup, knownOptions, option, textsOf } from '../../lookup.ts';
import { openTemplate, syntaxOf } from '../template-file.ts';

/** Bytes that are not UTF-8 are kept, so that `b64encode` gives the file as it is. */
const contentOf = (name: string, context: TaskContext): string =>
  bytesToText(context.readFile(requireFile('files', name, context)));

const file = defineLookup(
  ['ansible.builtin.file'],
  { lstrip: option.flag(false), rstrip: option.flag(true) },
  (terms, { lstrip, rstrip }, context) =>
    textsOf(terms).map((name) => {
      const text = contentOf(name, context);
      const trimmed = lstrip ? text.trimStart() : text;
      return rstrip ? trimmed.trimEnd() : trimmed;
    }),
);

const unvault = defineLookup(['ansible.builtin.unvault'], {}, (terms, _, context) =>
  textsOf(terms).map((name) => contentOf(name, context)),
);

const template = defineLookup(
  ['ansible.builtin.template'],
  {
    template_vars: param.optional(param.dict()),
    convert_data: option.flag(true),
    jinja2_native: option.flag(true),
    variable_start_string: option.text,
    variable_end_string: option.text,
    comment_start_string: option.text,
    comment_end_string: option.text,
    trim_blocks: option.flag(true),
  },
  (terms, options, context) => {
    const rendering = {
      syntax: syntaxOf(options),
      variables: options.template_vars,
      convertData: options.convert_data,
    };
    return mapInOrder(textsOf(terms), (name) => {
      const found = openTemplate(name, context, rendering);
      return options.jinja2_native ? found.render() : found.renderText();
    });
  },
);

/** Only the last part of a term is a wildcard. The matches all come from the first folder that has any. */
const fileglob = defineLookup(['ansible.builtin.fileglob'], {}, (terms, _, context) =>
  textsOf(terms).flatMap((term) => {
    const folders = term.includes('/')
      ? [context.findFile('files', dirname(term)) ?? []].flat()
      : context.searchPath.flatMap((folder) => [join(folder, 'files'), folder]);
    const { fileSystem } = context;
    const filesIn = (folder: string) =>
      glob(basename(term), folder, fileSystem).filter((path) => fileSystem.isFile(path));
    return folders.map(filesIn).find((found) => found.length > 0) ?? [];
  }),
);

const SEARCH_OPTIONS = { files: param.value([]), paths: param.value([]), skip: option.flag(false) };

const firstFound: Lookup = {
  names: ['ansible.builtin.first_found'],
  skipsUndefined: true,
  run(terms, keywords, context) {
    const optionsOf = (given: Keywords) =>
      bindArguments(SEARCH_OPTIONS, [], knownOptions(SEARCH_OPTIONS, given, context));
    // A mapping among the terms replaces the options, for itself and for the names that follow it.
    let options = optionsOf(keywords);
    const names = leavesOf(terms.length > 0 ? terms : [options.files]).flatMap((term) => {
      if (!isDict(term)) return namesOf(term, options.paths);
      options = optionsOf(new Map(Array.from(term, ([key, value]) => [str(key), value])));
      return namesOf(options.files, options.paths);
    });
    for (const subfolder of subfoldersFor(context)) {
      for (const name of names) {
        const path = context.findFile(subfolder, name);
        if (path) return [resolve(path)];
      }
    }
    if (options.skip) return [];
    return refuse(
      'No file was found when using first_found.',
      `looked for ${names.join(', ') || 'nothing'}; skip=true allows that`,
    );
  },
};

/** `with_first_found` looks where its task's module would. Other calls look in `files/` up to 2.18, so that comes last. */
function subfoldersFor({ loopAction, templar }: TaskContext): string[] {
  if (loopAction === undefined) return templar.host.native ? ['', 'files'] : ['files'];
  return [`${['template', 'var'].find((word) => loopAction.includes(word)) ?? 'file'}s`];
}

/** In a loop, `omit` stands where a name was undefined. */
const leavesOf = (terms: List): Value[] =>
  terms.filter((term) => term !== OMIT).flatMap((term) => (isList(term) ? leavesOf(term) : term));

function namesOf(files: Value, paths: Value): string[] {
  const split = (value: Value, separator: RegExp) =>
    leavesOf([value])
      .flatMap((each) => asText(each, 'a name').split(separator))
      .filter(Boolean);
  const [names, folders] = [split(files, /[,;]/), split(paths, /[,:;]/)];
  return folders.length > 0 ? folders.flatMap((folder) => names.map((name) => beneath(folder, name))) : names;
}

export const fileLookups = [file, unvault, template, fileglob, firstFound];
