import { isOnPath } from '../support/command.ts';
import { casesOf, expectRecordedRun } from '../support/conformance.ts';

for (const { name, path } of casesOf('language')) {
  const lacksProgram = name.startsWith('python-') && !isOnPath('python3');
  (lacksProgram ? test.skip : test)(name, () => expectRecordedRun(path));
}
