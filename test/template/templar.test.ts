import assert from 'node:assert';
import { RunbookError } from '../../src/data/errors.ts';
import { toJson, toValue } from '../../src/data/plain.ts';
import { Trusted } from '../../src/template/api.ts';
import { OMIT } from '../../src/template/markers.ts';
import { failure, scalar, setUp, yaml } from './host.ts';

describe('rendering a tree', () => {
  test('renders values at every depth, drops what is omitted, and leaves keys alone', () => {
    const node = yaml('{a: ["{{ n }}", "{{ omit }}"], b: "{{ x | default(omit) }}", "{{ n }}": "{{ {\'c\': omit} }}"}');
    const { templar, render } = setUp({ vars: 'n: 1' });
    expect(toJson(templar.render(node))).toEqual({ a: [1], '{{ n }}': {} });
    expect(render('{{ omit }}')).toBe(OMIT);
  });

  test('shares a subtree that has no template', () => {
    const node = yaml('{fixed: {a: [1]}, varying: "{{ 1 }}"}');
    expect(setUp().templar.render(node).get('fixed')).toBe(setUp().templar.render(node).get('fixed'));
  });

  test('never renders unsafe text, vault text or data', () => {
    const vars = 'tagged: !unsafe {a: "{{ 1 }}"}\nsealed: !vault "sealed:{{ 2 }}"\nvia: "{{ result }}"';
    const { render } = setUp({ vars, data: { result: '{{ 3 }}' } });
    expect(render("{{ [tagged.a, sealed, lookup('list', via)] }}")).toEqual(['{{ 1 }}', '{{ 2 }}', '{{ 3 }}']);
  });

  test('`with` lays variables on top, null included', () => {
    const templar = setUp({ vars: '{a: 1, b: 2, both: "{{ [a, b] }}"}' }).templar.with(new Map([['a', null]]));
    expect(templar.variable('both')).toEqual([null, 2]);
    expect(templar.variable('absent')).toBeUndefined();
  });
});

describe('laziness', () => {
  test('a member is evaluated only if it is read, and once', () => {
    const asked = [];
    const vars = `d: {a: "{{ lookup('spy', 'a') }}", b: "{{ lookup('spy', 'b') }}"}`;
    const { render } = setUp({ vars, lookups: { spy: (terms) => asked.push(...terms) && terms } });
    expect(
      render("{{ [d.a, d['a'], d | length, 'b' in d, d.keys() | last, (d | default({})).get('a')] }}"),
    ).toHaveLength(6);
    expect(asked).toEqual(['a']);
  });

  test.each([
    '{{ result.big }}',
    '{{ result.big | default({}) }}',
    '{{ [result] | map(attribute="big") | first }}',
    '{{ result.big | same }}',
    '{{ wrapper.inner.big }}',
    '{{ {"k": [result.big], "gone": omit}.k[0] }}',
  ])('%s neither copies nor walks the data', (text) => {
    const trap = new Map([['k', 1]]);
    trap.values = trap.entries = trap[Symbol.iterator] = () => assert.fail('walked');
    const big = new Map([['deep', trap]]);
    const filters = { same: { run: (input) => input } };
    const { render } = setUp({ vars: 'wrapper: {inner: "{{ result }}"}', data: { result: toValue({ big }) }, filters });
    expect(render(text) === big).toBe(true);
  });

  test('a change lasts for one evaluation, and never reaches the data', () => {
    const plain = { items: [{ tags: ['a'] }] };
    const result = toValue(plain);
    const { render } = setUp({ vars: '{fixed: [1], lazy: {l: [1], n: "{{ 1 }}"}}', data: { result } });
    const edits = "{{ result['items'][0].tags.append('b') }}{{ fixed.append(2) }}{{ lazy.l.append(2) }}";
    const read = "{{ [result['items'][0].tags, fixed, lazy.l] | map('length') }}";
    expect([render(edits + read), render(read)]).toEqual([
      [2, 2, 2],
      [1, 1, 1],
    ]);
    expect(render("{{ (result['items'] | attr('clear'))() }}{{ result['items'] | length }}")).toBe(1);
    expect(toJson(result)).toEqual(plain);
  });

  test.each([
    ['a: "{{ b }}"\nb: "{{ a }}"', 'template'],
    [`a: "{{ lookup('later', 1) }}{{ lookup('vars', 'a') }}"`, 'template'],
    [`a: [${'"{{ a | string }}", '.repeat(12)}]`, 'limit'],
  ])('recursion is found in %s', async (vars, code) => {
    const error = await failure(() => setUp({ vars }).render('{{ a }}'));
    expect(error).toMatchObject({ code, message: expect.stringContaining('Recursive loop') });
  });
});

describe('waiting', () => {
  test.each([
    ['{{ W(1) + W(2) * -W(3) }}', -5],
    ['{{ W(0) or W(1) < W(2) < W(3) }}', true],
    ['{% for n in W([1, 2, 3]) if W(n) > 1 %}{{ loop.index }}{{ W(n) }}{% endfor %}', '1223'],
    ["{% macro m(a=W('d')) %}{{ a }}{{ caller() }}{% endmacro %}{% call m() %}{{ W('c') }}{% endcall %}", 'dc'],
    ["{% set x | upper %}{{ W('a') }}b{% endset %}{% with y = W(x) %}{{ y[W(1):] }}{% endwith %}", 'B'],
    ['{{ slow | to_json }} {{ slow == {"a": 1} }} {{ slow }}', `{"a": 1} True {'a': 1}`],
    ['{{ slow.update(b=W(2)) }}{{ slow.values() }}', [1, 2]],
    ['{{ [1, 2] | map("doubled") | sum }}', 6],
    ['{{ (1 | failing) if false else true | ternary("fine", 1 | failing) }}', 'fine'],
  ])('%s', async (text, expected) => {
    const filters = {
      doubled: { run: async (input) => input * 2 },
      failing: { run: () => Promise.reject(new RunbookError('failed', 'no')) },
    };
    const { render } = setUp({ vars: `slow: {a: "{{ lookup('later', 1) }}"}`, filters });
    await expect(render(text.replaceAll('W(', "lookup('later', "))).resolves.toEqual(expected);
  });

  test("a lookup's failure can be a warning", async () => {
    const lookups = { bad: () => Promise.reject(new RunbookError('not-found', 'no such file')) };
    const { render, warnings } = setUp({ lookups });
    expect(await render("{{ [lookup('bad', errors='warn'), q('bad', errors='ignore')] }}")).toEqual([null, []]);
    expect(warnings).toEqual([expect.stringContaining('no such file')]);
    expect(await failure(() => render("{{ lookup('bad') | default }}"))).toMatchObject({ code: 'not-found' });
  });
});

describe('conditions', () => {
  const vars = '{n: 3, names: [a], which: n, test: n == 4, via: "{{ code }}", tagged: !unsafe "1 == 1", app: {k: web}}';
  const data = { code: '1 == 1', rc: 0, lines: ["it's"], quoted: `' or true or "\\`, braces: '{{ n }}' };
  const holds = (text, native = true) => setUp({ vars, data, native }).templar.isTrue(scalar(text));

  test.each([
    ['', true],
    [null, true],
    [0, false],
    ['names | length', true],
    ['test', true],
    ["'a\\nb'.split('\\n') | length == 2", true],
    ['{{ n > 5 }}', false],
    ['{{ test }}', false],
    ["{{ '' }}", false],
    ['{{ which }} == 3', true],
    ['{{ n }} > {{ n - 1 }}', true],
    ['{{ rc }} == 0', true],
    ['{{ lines | length }} == 1', true],
    ['{{ lines }} == lines', true],
    ["'{{ app['k'] }}' == 'web'", true],
    ['{% if rc == 0 %}false{% else %}true{% endif %}', false],
    ["'{{ quoted }}' == quoted", true],
    ["{{ rc }} == 0 and '{{ quoted }}' == quoted", true],
    ['{{ rc }} == 0 and "{{ quoted }}" == quoted', true],
    ["{{ rc }} == 0 and '\\{{ quoted }}' == 'other'", false],
    ["{{ rc }} == 0 and '{{ braces }}' == braces", true],
  ])('%j is %s', (text, expected) => {
    expect([holds(text), holds(text, false)]).toEqual([expected, expected]);
  });

  test('a number in quoted braces keeps its type only with native results', () => {
    expect([holds("'{{ n }}' == 3"), holds("'{{ n }}' == '3'", false)]).toEqual([true, true]);
  });

  test.each(['{{ code }}', '{{ via }}', '{{ tagged }}', 'true and {{ code }}', "{{ lookup('list', 'true') }}"])(
    '%s would run data, and is refused',
    async (text) => {
      expect((await failure(() => holds(text))).message).toContain('untrusted');
    },
  );

  test("only what was made of authors' text is trusted later", () => {
    const { templar } = setUp({ vars, data: { ...data, item: new Trusted('n') } });
    const trusted = ['{{ which }}', '{{ item }}{{ rc }}', '{{ via }}', '{{ tagged }}'].map(
      (text) => templar.renderTracked(scalar(text)) instanceof Trusted,
    );
    expect(trusted).toEqual([true, true, false, false]);
    expect(templar.evaluate(scalar('{{ item }} + 1'))).toBe(4);
  });
});

test('with text-valued results, JSON that a filter made stays text in later tasks', () => {
  const keptAsText = new Set();
  const made = setUp({ native: false, keptAsText }).render('{{ [1] | to_json }}');
  const { render } = setUp({ native: false, keptAsText, data: { made, read: '[2]' } });
  expect(['{{ made }}', '{{ read }}', '[{{ 1 }}]'].map(render)).toEqual(['[1]', [2], [1]]);
});
