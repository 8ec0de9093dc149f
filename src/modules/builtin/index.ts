import type { Lookup, Module } from '../../engine/module.ts';
import { unarchive } from './archive/unarchive.ts';
import { command, shell } from './command.ts';
import { pause } from './control/pause.ts';
import { ping } from './control/ping.ts';
import { blockinfile } from './files/blockinfile.ts';
import { copy } from './files/copy.ts';
import { file } from './files/file.ts';
import { find } from './files/find.ts';
import { lineinfile } from './files/lineinfile.ts';
import { replace } from './files/replace.ts';
import { slurp } from './files/slurp.ts';
import { stat } from './files/stat.ts';
import { tempfile } from './files/tempfile.ts';
import { template } from './files/template.ts';
import { getUrl } from './http/get-url.ts';
import { uri } from './http/uri.ts';
import { lines, pipe } from './lookups/commands.ts';
import { fileglob, file as fileLookup, firstFound, template as templateLookup, unvault } from './lookups/files.ts';
import {
  cartesian,
  dict,
  flattened,
  indexedItems,
  items,
  list,
  nested,
  randomChoice,
  subelements,
  together,
} from './lookups/lists.ts';
import { password, randomString } from './lookups/passwords.ts';
import { sequence } from './lookups/sequence.ts';
import { csvfile, ini } from './lookups/tables.ts';
import { url } from './lookups/url.ts';
import { env, inventoryHostnames, varnames, vars } from './lookups/variables.ts';

export const builtinModules: readonly Module[] = [
  blockinfile,
  command,
  copy,
  file,
  find,
  getUrl,
  lineinfile,
  pause,
  ping,
  replace,
  shell,
  slurp,
  stat,
  tempfile,
  template,
  unarchive,
  uri,
];

export const builtinLookups: readonly Lookup[] = [
  cartesian,
  csvfile,
  dict,
  env,
  fileLookup,
  fileglob,
  firstFound,
  flattened,
  indexedItems,
  ini,
  inventoryHostnames,
  items,
  lines,
  list,
  nested,
  password,
  pipe,
  randomChoice,
  randomString,
  sequence,
  subelements,
  templateLookup,
  together,
  unvault,
  url,
  varnames,
  vars,
];
