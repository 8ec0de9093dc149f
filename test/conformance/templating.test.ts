import { casesOf, renderCases, templateCasesOf } from '../support/conformance.ts';

describe.each(casesOf('templating'))('$name', ({ path }) => {
  const cases = templateCasesOf(path);
  let rendered;
  beforeAll(async () => {
    rendered = await renderCases(cases);
  });

  test.each(cases)('$template', ({ index, expected }) => {
    expect(rendered[index]).toBe(expected);
  });
});
