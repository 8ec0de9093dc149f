import { runEach } from './support.ts';

const show = (expression: string) => ({ debug: { msg: `{{ ${expression} }}` } });

test.each([
  ["lookup('file', 'play.yml', rstrp=true)", 'did you mean `rstrip`'],
  ["lookup('password', '/dev/null lenght=8')", 'did you mean `length`'],
  ["lookup('password', '/dev/null', encrypt='bcrypt')", 'sha512_crypt'],
  ["lookup('file', 'play.yml', rstrip='perhaps')", 'true or false'],
  ["lookup('file', '.')", 'it is a folder'],
  ["lookup('password', 'play.yml/secret')", 'play.yml'],
  ["lookup('pipe', 'echo the cause >&2; exit 3')", 'returned 3: the cause'],
  ["query('sequence', 'end=2000000')", 'at most 1000000 items'],
  ["query('nested', range(2000) | list, range(2000) | list)", 'at most 1000000 items'],
  ["lookup('ini', 'a', file='loop.ini')", '`a` refers to itself'],
  ["lookup('ini', 'a', file='twice.ini')", '`A` is set twice'],
])('%s fails with its cause', async (expression, cause) => {
  const files = { 'loop.ini': '[global]\na=%(b)s\nb=%(a)s', 'twice.ini': '[global]\na=1\nA=2' };
  const { results } = await runEach([show(expression)], { files });
  expect(results[0]).toMatchObject({ failed: true, msg: expect.stringContaining(cause) });
});

test('passwords are masked, whether new or kept', async () => {
  const { results, shown, stat } = await runEach(
    [
      "'password', 'new/secret'",
      "'password', 'kept'",
      "'community.general.random_string', length=20, special=false",
    ].map((args) => show(`lookup(${args})`)),
    { files: { kept: 'an old password\n' } },
  );
  expect(results.map(({ msg }) => msg.length)).toEqual([20, 15, 20]);
  for (const { msg } of results) expect(shown).not.toContain(msg);
  expect([stat('new').mode & 0o777, stat('new/secret').mode & 0o777]).toEqual([0o700, 0o600]);
});

test('an encrypted password keeps its salt beside it', async () => {
  const { results, read } = await runEach(
    [show("lookup('password', 'kept encrypt=sha256_crypt')"), show("lookup('password', 'kept')")],
    { files: { kept: 'an old password\n' } },
  );
  const [, salt] = /^an old password salt=(\S{16})\n$/.exec(read('kept'));
  expect(results[0].msg.split('$')).toEqual(['', '5', 'rounds=535000', salt, expect.stringMatching(/^\S{43}$/)]);
  expect(results[1].msg).toBe('an old password');
});

test('files saved on Windows give the same values', async () => {
  const files = {
    'ansible.ini': '\ufeff[global]\r\na = 1\r\n',
    'ansible.csv': '\ufeffa\t2\r\n',
    't.j2': '\ufeffn{{ 3 }}\r\n',
  };
  const { results } = await runEach(
    [show("[lookup('ini', 'a'), lookup('csvfile', 'a'), lookup('template', 't.j2')]")],
    { files },
  );
  expect(results[0].msg).toEqual(['1', '2', 'n3\n']);
});

test('a binary file can be encoded, and braces in a file stay text', async () => {
  const files = { binary: Buffer.from([0xff, 0, 0xfe]), 'odd [x]/braces': '{{ 1 + 1 }}' };
  const expression = "[lookup('file', 'binary') | b64encode, lookup('file', lookup('fileglob', 'odd [x]/b*'))]";
  const { results } = await runEach([show(expression)], { files });
  expect(results[0].msg).toEqual(['/wD+', '{{ 1 + 1 }}']);
});
