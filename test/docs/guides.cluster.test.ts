// Each guide starts a sandbox of its own, as its reader does.
import { isOnPath } from '../support/command.ts';
import { asShown, follow, stepsOf } from './guide.ts';

const GUIDES = ['docs/tutorial.md', 'docs/migrating.md', 'docs/operator-guide.md'];

(isOnPath('kubectl') ? test : test.skip).each(GUIDES)(
  'the commands of %s print what the page shows',
  async (page) => {
    const steps = await follow(stepsOf(page));

    expect(steps.length).toBeGreaterThan(5);
    expect(steps.map((step) => [step.command, asShown(step)])).toEqual(
      steps.map(({ command, output }) => [command, output]),
    );
    expect(steps.filter(({ status }, index) => status !== 0 && steps[index + 1]?.command !== 'echo $?')).toEqual([]);
  },
  300_000,
);
