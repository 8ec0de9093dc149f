// runbook acts on this machine, as this user. A task that means anything else is refused, and never run here instead.
import { userInfo } from 'node:os';
import type { Problem } from '../../data/errors.ts';
import { parseBoolean, str } from '../../data/python.ts';
import type { Templar } from '../../template/api.ts';
import { flagOf, textOf } from '../variables/keywords.ts';
import { type Place, templarAt } from '../variables/place.ts';

const LOCAL = /^(ansible\.(builtin|legacy)\.)?local$/;

export async function refusalAt(
  place: Place,
  templar: Templar,
  delegate: string | undefined,
): Promise<Problem | undefined> {
  const { run, scope } = place;
  const target = delegate === undefined ? templar : templarAt({ ...place, host: run.host(delegate) });
  const connection = str((await target.variable('ansible_connection')) ?? '');
  if (!LOCAL.test(connection)) {
    return {
      code: 'unsupported',
      message: `the host \`${delegate ?? place.host?.name}\` needs the connection \`${connection}\`, and runbook has only \`local\``,
      origin: place.origin,
      hint: 'if the task should run on this machine, set `ansible_connection=local` for the host, or pass `-c local`',
    };
  }
  const { config } = run.project;
  const keyword = scope.settings.get('become');
  const becomes = parseBoolean((await target.variable('ansible_become')) ?? null) ?? (await flagOf(keyword, templar));
  if (!(becomes ?? config.become)) return undefined;
  const written =
    (await target.variable('ansible_become_user')) ?? (await textOf(scope.settings.get('become_user'), templar));
  const user = str(written ?? config.becomeUser);
  if (isCurrentUser(user)) return undefined;
  return {
    code: 'unsupported',
    message: `runbook cannot \`become\` another user, and this task asks for \`${user}\``,
    origin: keyword?.origin ?? place.origin,
    hint: `run runbook as \`${user}\`, or set \`become: false\``,
  };
}

function isCurrentUser(user: string): boolean {
  try {
    const { username, uid } = userInfo();
    return user === username || user === String(uid);
  } catch {
    // A container may run under an id that has no account.
    return false;
  }
}
