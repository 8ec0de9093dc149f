import { existsSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { CalendarDate, DateTime, TimeDelta } from '../../src/data/datetime.ts';
import { repr } from '../../src/data/python.ts';
import { float, int } from '../../src/data/value.ts';
import { OMIT, Undefined } from '../../src/template/markers.ts';
import { isOnPath } from '../support/command.ts';
import { pluginsWith, pythonFilters } from './support.ts';

const test = isOnPath('python3') ? globalThis.test : globalThis.test.skip;

const withFilters = (source, names, env?) =>
  pluginsWith({ 'filter_plugins/own.py': pythonFilters(source, ...names) }, env);

const ECHO = 'def echo(value): return value\ndef show(*args, **keywords): return repr((args, keywords))';

describe('values', () => {
  test('come back as they went', async () => {
    const { filter } = await withFilters(ECHO, ['echo']);
    const text = fc.string({ unit: 'binary' });
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom(null, true, false, 'type', '\udcff', '\u2028'),
        text,
        fc.bigInt().map(int),
        fc.double().map(float),
        fc.array(tie('value'), { maxLength: 4 }),
        fc
          .array(fc.tuple(fc.oneof(text, fc.integer(), fc.constant(null)), tie('value')), { maxLength: 4 })
          .map((pairs) => new Map(pairs)),
      ),
    }));
    await fc.assert(
      fc.asyncProperty(value, async (sent) => repr(await filter('echo', sent)) === repr(sent)),
      { seed: 1, numRuns: 300 },
    );
  });

  test('have their Python types, as do arguments and keywords', async () => {
    const { filter } = await withFilters(ECHO, ['show']);
    const input = new Map().set('10', float(1)).set(2, 2n ** 70n);
    expect(await filter('show', input, [null], { type: [true] })).toBe(
      "(({'10': 1.0, 2: 1180591620717411303424}, None), {'type': [True]})",
    );
  });

  test('include dates and omit', async () => {
    const { filter } = await withFilters(ECHO, ['echo']);
    const day = { year: 2024, month: 2, day: 29 };
    const sent = [
      new CalendarDate(day),
      new DateTime({ ...day, hour: 3, offset: 7200 }),
      new DateTime(day),
      TimeDelta.ofSeconds(-1.5),
    ];
    expect(repr(await filter('echo', sent))).toBe(repr(sent));
    expect(await filter('echo', OMIT)).toBe(OMIT);
  });

  test('may be returned as generators, sets and bytes, but not as other objects', async () => {
    const source = "def loose(n): return [(i for i in range(n)), {1}, b'\\xffa']\ndef odd(_): return object()";
    const { filter } = await withFilters(source, ['loose', 'odd']);
    expect(await filter('loose', 2)).toEqual([[0, 1], [1], '\udcffa']);
    await expect(filter('odd', 1)).rejects.toThrow('a value of type object');
  });

  test('are refused if a member is undefined', async () => {
    const { filter } = await withFilters(ECHO, ['echo']);
    await expect(filter('echo', [new Undefined("'x' is undefined")])).rejects.toMatchObject({ code: 'undefined' });
  });
});

describe('the Python process', () => {
  const PID = 'import os\ndef pid(_): return os.getpid()';

  test('starts on first use, serves concurrent calls, and ends on dispose', async () => {
    const source = `${PID}\n${ECHO}\nopen('started', 'w').close()`;
    const { plugins, filter, cwd } = await withFilters(source, ['pid', 'echo']);
    expect(plugins.findFilter('pid')).toBeDefined();
    expect(existsSync(join(cwd, 'started'))).toBe(false);
    const [first, a, b, last] = await Promise.all([
      filter('pid', 0),
      filter('echo', 'a'),
      filter('echo', 'b'),
      filter('pid', 0),
    ]);
    expect([a, b, last]).toEqual(['a', 'b', first]);
    expect(existsSync(join(cwd, 'started'))).toBe(true);
    expect(existsSync(join(cwd, 'filter_plugins/__pycache__'))).toBe(false);
    await plugins.dispose();
    expect(() => process.kill(first, 0)).toThrow('ESRCH');
  });

  test('is not confused by prints, or by reads of its input', async () => {
    const source =
      "import os, sys\nprint('loading')\ndef noisy(x):\n  print('{' * 200000)\n  os.write(2, b'x' * 200000)\n  return x + sys.stdin.read()";
    const { filter } = await withFilters(source, ['noisy']);
    expect(await filter('noisy', 'a')).toBe('a');
  });

  test('is replaced after a crash, which fails one call alone', async () => {
    const { filter } = await withFilters(`${PID}\ndef crash(_): os._exit(7)`, ['pid', 'crash']);
    const [before, crashed, after] = await Promise.allSettled([filter('pid', 0), filter('crash', 0), filter('pid', 0)]);
    expect(crashed.reason.message).toMatch(/`crash` \(.*own\.py\) ended Python \(exit status 7\)/);
    expect(after.value).toEqual(expect.any(Number));
    expect(after.value).not.toBe(before.value);
  });

  test('is ended when a call takes too long', async () => {
    const { filter } = await withFilters('import time\ndef hang(_): time.sleep(600)', ['hang'], {
      RUNBOOK_PYTHON_TIMEOUT: '0.2',
    });
    await expect(filter('hang', 0)).rejects.toMatchObject({ code: 'timeout' });
  });

  test("may have a limit that is longer than Node's longest timer", async () => {
    const { filter } = await withFilters(ECHO, ['echo'], { RUNBOOK_PYTHON_TIMEOUT: '99999999' });
    expect(await filter('echo', 1)).toBe(1);
  });

  test('is named, with the filter, when it is not installed', async () => {
    const { filter } = await withFilters(ECHO, ['echo'], { PATH: '/no-such-folder' });
    for (const attempt of [1, 2]) {
      await expect(filter('echo', attempt)).rejects.toThrow(
        /`echo` \(.*own\.py\) needs Python 3, but `python3` was not found/,
      );
    }
  });
});

describe('errors', () => {
  test.each([
    ["from ansible.errors import AnsibleFilterError\ndef f(x): raise AnsibleFilterError('no good')", /^no good$/],
    ['\ndef f(x): return 1 / x', /ZeroDivisionError: division by zero \(.*own\.py:2\)/],
    ['def f(): pass', /TypeError: .*takes 0 positional arguments/],
    ['import sys\ndef f(x): sys.exit(3)', /SystemExit: 3/],
    ['def f(x) pass', /SyntaxError: .*own\.py, line 1/],
    ['import no_such_library', /No module named 'no_such_library' \(.*own\.py:1\)/],
    ['from ansible.plugins.loader import x', /a part of Ansible that runbook does not provide: .*ansible\.plugins/],
    ['from jinja2 import pass_context\n@pass_context\ndef f(context, x): return context.vars', /Jinja's context/],
  ])('%j', async (source, message) => {
    const { filter } = await withFilters(source, ['f']);
    await expect(filter('f', 0)).rejects.toThrow(message);
  });
});

describe('names', () => {
  test('a word that is only mentioned is not a filter, and never hides a built-in one', async () => {
    const source = "def f(x): return {'default': x, 'kind': 'string'}";
    const { plugins, filter } = await withFilters(source, ['f']);
    expect(['default', 'string', 'absent'].map((name) => plugins.findFilter(name))).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
    await expect(filter('kind', 0)).rejects.toThrow('no filter is named `kind`');
  });

  test.each(['\n', '\r\n'])('an entry in the table replaces a built-in filter, with %j line ends', async (end) => {
    const source =
      'class FilterModule:\n  def filters(self):\n\n    return {\n      "upper": self.own\n    }\n  def own(self, x): return {"lower": x}\n';
    const { plugins, filter } = await pluginsWith({ 'filter_plugins/own.py': `\ufeff${source.replaceAll('\n', end)}` });
    expect(repr(await filter('upper', 'a'))).toBe("{'lower': 'a'}");
    expect(plugins.findFilter('lower')).toBeUndefined();
  });

  test('a table outside the method replaces a built-in filter too, and a lookalike does not', async () => {
    const source = `
def upper(x): return 'own'
def lower(x): return {'lower': x}
TABLE = {'upper': upper}
class FilterModule:
  def filters(self): return TABLE`;
    const { filter } = await pluginsWith({ 'filter_plugins/own.py': source });
    expect([await filter('upper', 'a'), await filter('lower', 'A')]).toEqual(['own', 'a']);
  });

  test('the file that defines a name is found among those that mention it', async () => {
    const { filter } = await pluginsWith({
      'filter_plugins/a.py': "import no_such_library\nNOTE = 'twice'",
      'filter_plugins/b.py': 'class FilterModule:\n  def filters(self): return dict(twice=lambda x: x * 2)',
    });
    expect(await filter('twice', 2)).toBe(4);
  });

  test('tests give booleans', async () => {
    const { test } = await pluginsWith({
      'test_plugins/own.py': "class TestModule:\n  def tests(self): return {'filled': list}",
    });
    expect([await test('filled', ''), await test('filled', 'a')]).toEqual([false, true]);
  });

  test("a collection's filters are qualified, and import its other files", async () => {
    const imports =
      'from ansible_collections.acme.tools.plugins.module_utils.a import A\nfrom ..module_utils.b import B';
    const { plugins, filter } = await pluginsWith({
      'tools/plugins/filter/own.py': pythonFilters(`${imports}\ndef upper(x): return A + x + B`, 'upper'),
      'tools/plugins/module_utils/a.py': "A = '<'",
      'tools/plugins/module_utils/b.py': "B = '>'",
    });
    await plugins.load('tools', 'acme.tools');
    expect(await filter('acme.tools.upper', 'x')).toBe('<x>');
    expect(plugins.findFilter('upper')).toBeUndefined();
  });
});

test('the usual imports from Ansible work', async () => {
  const source = `
from ansible import errors
from ansible.module_utils import six
from ansible.module_utils._text import to_native
from ansible.module_utils.common._collections_compat import Mapping
from ansible.module_utils.common.collections import is_sequence
from ansible.module_utils.common.text.converters import to_bytes, to_text
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.module_utils.six.moves.urllib.parse import quote
from ansible.utils.display import Display

def use(value):
    Display().vvv('dropped')
    Display().warning('careful')
    return [
        isinstance(value, Mapping), list(six.iteritems(value)), isinstance('', six.string_types),
        len(to_bytes('é')), to_text(b'a'), to_native(errors.AnsibleError('e')),
        is_sequence('a'), is_sequence([]), boolean('Yes'), quote('a b'),
    ]`;
  const { filter, warnings } = await withFilters(source, ['use']);
  expect(await filter('use', new Map([['k', 1]]))).toEqual([
    true,
    [['k', 1]],
    true,
    2,
    'a',
    'e',
    false,
    true,
    true,
    'a%20b',
  ]);
  expect(warnings).toEqual(['careful']);
});
