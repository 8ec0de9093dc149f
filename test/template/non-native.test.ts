// The expected values in non-native.jsonl are recorded from ansible-core 2.17, in the form of the templating cases.
import { readFileSync } from 'node:fs';
import { RunbookError } from '../../src/data/errors.ts';
import { setUp } from './host.ts';

const cases = readFileSync(new URL('non-native.jsonl', import.meta.url), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

test.each(cases)('$template', ({ template, vars, file, expected }) => {
  const { render } = setUp({
    native: false,
    vars: JSON.stringify({ ...vars, subject: file ? "{{ lookup('template') }}" : template }),
    lookups: {
      template: (_terms, _keywords, templar) => [
        templar.renderFile({ name: 'case.j2', text: template }, { searchPath: [] }),
      ],
    },
  });
  const asJson = () => render('{{ subject | to_json }}');
  if (expected === 'error') expect(asJson).toThrow(RunbookError);
  else expect(asJson()).toBe(expected);
});
