import { RunbookError } from '../../data/errors.ts';
import { mapInOrder } from '../../data/maybe.ts';
import { str } from '../../data/python.ts';
import { findVarsFile, missingVarsFile } from '../../playbook/vars-files.ts';
import type { Host } from '../run.ts';
import { layered, NO_VARIABLES } from '../variables/layers.ts';
import { templarAt } from '../variables/place.ts';
import type { PlayState } from './state.ts';

/** Reads `vars_files` for a host, or for the play as a whole. A name that is still undefined is tried again later.
 * Ansible passes over a file that is missing, so that is only a warning. */
export async function readVarsFiles(play: PlayState, host: Host | undefined): Promise<void> {
  const { run, definition } = play;
  play.awaitingVarsFiles.delete(host);
  play.varsFiles.set(host, NO_VARIABLES);
  for (const alternatives of definition.varsFiles) {
    const templar = templarAt(play.place(play.scope, host));
    let names: string[];
    try {
      names = (await mapInOrder(alternatives, (name) => templar.render(name))).map(str);
    } catch (error) {
      if (!(error instanceof RunbookError) || error.code !== 'undefined') throw error;
      play.awaitingVarsFiles.add(host);
      continue;
    }
    const path = findVarsFile(names, definition.directory);
    if (path !== undefined)
      play.varsFiles.set(host, layered(run.project.files.readVariables(path), play.varsFiles.get(host)));
    else if (host) run.warn(missingVarsFile(names, definition.directory, alternatives[0]?.origin));
  }
}
