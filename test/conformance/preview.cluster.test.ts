// The preview of each Kubernetes case must list the objects that its real run then creates, changes and deletes.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { deleteNamespace, uniqueName } from '../support/cluster.ts';
import { isOnPath } from '../support/command.ts';
import { casesOf } from '../support/conformance.ts';
import { changesIn, runPlaybook, scratchFolder } from '../support/play.ts';

/** What a preview cannot foresee, as docs/preview.md says. */
const UNFORESEEN = {
  // `k8s_status` is skipped in check mode.
  'operator-status': ['missed: changed Oven main'],
};

for (const { name, path } of casesOf('kubernetes')) {
  const playbook = readFileSync(join(path, 'play.yml'), 'utf8');
  const lacksProgram = ['helm', 'kustomize'].some((program) => playbook.includes(program) && !isOnPath(program));
  // That case is a preview already.
  if (name === 'k8s-check-mode') continue;
  (lacksProgram ? test.skip : test)(`the preview of ${name}`, async () => {
    const [directory, ns] = [scratchFolder(), uniqueName('case')];
    cpSync(path, directory, { recursive: true });
    const run = async (text, checkMode) => {
      const { events } = await runPlaybook(text, { directory, vars: { ns }, checkMode });
      // A generated name ends in five random letters.
      return new Set(changesIn(events).map((change) => change.replaceAll(ns, 'NS').replace(/-[b-z2-9]{5}$/, '-*')));
    };
    // The assertions are about a real run.
    const preview = await run(playbook.replace(/^- hosts: .*/gm, '$&\n  ignore_errors: true'), true);
    const real = await run(playbook, false);
    const only = (one, other, mark) =>
      [...one].filter((change) => !other.has(change)).map((change) => `${mark} ${change}`);
    expect([...only(real, preview, 'missed:'), ...only(preview, real, 'extra:')]).toEqual(UNFORESEEN[name] ?? []);
    await deleteNamespace(ns);
  });
}
