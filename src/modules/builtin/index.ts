import type { Lookup, Module } from '../../engine/module.ts';
import { unarchive } from './archive/unarchive.ts';
import { command, shell } from './command.ts';
import { assert } from './control/assert.ts';
import { asyncStatus } from './control/async-status.ts';
import { debug } from './control/debug.ts';
import { gatherFacts, setFact, setup } from './control/facts.ts';
import { fail } from './control/fail.ts';
import { addHost, groupBy } from './control/hosts.ts';
import { includeVars } from './control/include-vars.ts';
import { pause } from './control/pause.ts';
import { ping } from './control/ping.ts';
import { validateArgumentSpec } from './control/validate-argument-spec.ts';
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
import { commandLookups } from './lookups/commands.ts';
import { config } from './lookups/config.ts';
import { fileLookups } from './lookups/files.ts';
import { listLookups } from './lookups/lists.ts';
import { passwordLookups } from './lookups/passwords.ts';
import { sequence } from './lookups/sequence.ts';
import { tableLookups } from './lookups/tables.ts';
import { url } from './lookups/url.ts';
import { variableLookups } from './lookups/variables.ts';

export const builtinModules: readonly Module[] = [
  addHost,
  assert,
  asyncStatus,
  blockinfile,
  command,
  copy,
  debug,
  fail,
  file,
  find,
  gatherFacts,
  getUrl,
  groupBy,
  includeVars,
  lineinfile,
  pause,
  ping,
  replace,
  setFact,
  setup,
  shell,
  slurp,
  stat,
  tempfile,
  template,
  unarchive,
  uri,
  validateArgumentSpec,
];

export const builtinLookups: readonly Lookup[] = [
  ...commandLookups,
  ...fileLookups,
  ...listLookups,
  ...passwordLookups,
  ...tableLookups,
  ...variableLookups,
  config,
  sequence,
  url,
];
