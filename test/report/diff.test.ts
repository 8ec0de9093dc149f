import { toValue } from '../../src/data/plain.ts';
import { formatDiff } from '../../src/report/diff.ts';
import { painter } from '../../src/report/text.ts';

const noise = (n) => ({
  uid: `u${n}`,
  resourceVersion: String(n),
  generation: n,
  creationTimestamp: `t${n}`,
  managedFields: [{ manager: `m${n}` }],
  annotations: { 'kubectl.kubernetes.io/last-applied-configuration': `{${n}}` },
});
const HEADERS = ['--- before', '+++ after'];

test.each([
  ['equal texts', { before: 'a', after: 'a' }, []],
  ['server noise alone', { before: { metadata: noise(1) }, after: { metadata: noise(2) } }, []],
  [
    'a change among noise',
    { before: { metadata: noise(1), spec: { uid: 1 } }, after: { metadata: noise(2), spec: { uid: 2 } } },
    [...HEADERS, '@@ -1,2 +1,2 @@', ' spec:', '-  uid: 1', '+  uid: 2'],
  ],
  [
    'one line of a file in a mapping',
    { before: { file: 'a\nb\n', on: 'yes' }, after: { on: 'yes', file: 'a\nc\n' } },
    [...HEADERS, '@@ -1,4 +1,4 @@', ' file: |', '   a', '-  b', '+  c', ' "on": "yes"'],
  ],
  ['a creation', { before: {}, after: { kind: 'Pod' } }, [...HEADERS, '@@ -0,0 +1 @@', '+kind: Pod']],
  ['line endings', { before: 'a\r\n', after: 'a\n' }, [...HEADERS, '@@ -1 +1 @@', '-a\\r', '+a']],
  [
    'a long text',
    { before: '1\n2\n3\n4\n5\n6\n', after: '1\n2\n3\n4\n5\nsix\n' },
    [...HEADERS, '@@ -3,4 +3,4 @@', ' 3', ' 4', ' 5', '-6', '+six'],
  ],
  ['a list', [{ prepared: 'ready\n' }, { before: 'a\n' }], ['ready', ...HEADERS, '@@ -1 +0,0 @@', '-a']],
])('shows %s', (_name, diff, lines) => {
  expect(formatDiff(toValue(diff), painter(false))).toEqual(lines);
});

test('colours removals red and additions green', () => {
  const lines = formatDiff(toValue({ before: 'a\n', after: 'b\n' }), painter(true));
  expect(lines.slice(-2)).toEqual(['\u001b[31m-a\u001b[0m', '\u001b[32m+b\u001b[0m']);
});
