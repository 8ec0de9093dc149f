import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { sealEnvelope } from '../../../src/system/cipher.ts';
import { runPlaybook, runTasks, scratchFolder } from '../../support/play.ts';
import { runEach } from './support.ts';

const WRITERS = [
  { copy: { content: 'new\n', dest: 'conf' } },
  { template: { src: 'new.j2', dest: 'conf' } },
  { lineinfile: { path: 'conf', regexp: 'old', line: 'new' } },
  { replace: { path: 'conf', regexp: 'old', replace: 'new' } },
  { blockinfile: { path: 'conf', block: 'new' } },
].map((task) => [Object.keys(task)[0], Object.values(task)[0]]);
const files = { conf: 'old\n', 'new.j2': 'new\n' };

describe.each(WRITERS)('%s', (module, args) => {
  test('replaces the file whole, and keeps its mode and owner', async () => {
    const owner = process.getuid() || 12_345;
    const { read, stat, directory } = await runEach(
      [{ file: { path: 'conf', mode: '0604', owner } }, { command: 'ln conf earlier' }, { [module]: args }],
      { files },
    );
    expect(read('conf')).toContain('new\n');
    expect(read('earlier')).toBe('old\n');
    expect(stat('conf')).toMatchObject({ mode: 0o100604, uid: owner });
    expect(readdirSync(directory).filter((name) => name.startsWith('.runbook'))).toEqual([]);
  });

  test('previews without writing', async () => {
    const task = { [module]: { ...args, mode: '0700', backup: true } };
    const { read, stat, results, directory } = await runEach([task], { files, checkMode: true, diffMode: true });
    expect(results[0].changed).toBe(true);
    expect([results[0].diff].flat()[0]).toMatchObject({ before: 'old\n', after: expect.stringContaining('new\n') });
    expect([read('conf'), stat('conf').mode & 0o100]).toEqual(['old\n', 0]);
    expect(readdirSync(directory).sort()).toEqual(['conf', 'new.j2', 'play.yml']);
  });

  test.each([{ validate: 'grep -q absent %s' }, { owner: 'no-such-user' }])(
    'changes nothing with %j',
    async (extra) => {
      const { read, results } = await runEach([{ [module]: { ...args, ...extra } }], { files });
      expect([results[0].failed, read('conf')]).toEqual([true, 'old\n']);
    },
  );

  test.each([
    [{ mode: 'rw-r--r--' }, 'octal or symbolic'],
    [{ validate: 'true' }, 'must contain %s'],
    [{ setype: 'etc_t' }, 'SELinux'],
  ])('refuses %j before the run', async (extra, reason) => {
    const { status, errors } = await runTasks(`- ${JSON.stringify({ [module]: { ...args, ...extra } })}`, { files });
    expect([status, JSON.stringify(errors)]).toEqual(['invalid', expect.stringContaining(reason)]);
  });
});

test('an edit keeps a byte order mark and CRLF, and matches as if they were not there', async () => {
  const tasks = [
    { lineinfile: { path: 'conf', regexp: '^a=1$', line: 'a=2' } },
    { replace: { path: 'conf', regexp: '^b$', replace: 'c' } },
    { blockinfile: { path: 'conf', block: 'x', marker: '{mark}' } },
    { blockinfile: { path: 'conf', block: 'x', marker: '{mark}' } },
  ];
  const { read, results } = await runEach(tasks, { files: { conf: '\ufeffa=1\r\nb\r\n' } });
  expect(read('conf')).toBe('\ufeffa=2\r\nc\r\nBEGIN\r\nx\r\nEND\r\n');
  expect(results.map(({ changed }) => changed)).toEqual([true, true, true, false]);
});

test('an edit keeps bytes that are not UTF-8, and refuses what the encoding cannot hold', async () => {
  const { directory, results } = await runEach(
    [{ lineinfile: { path: 'conf', line: 'b' } }, { lineinfile: { path: 'conf', line: '€', encoding: 'latin-1' } }],
    { files: { conf: Buffer.from('é\n', 'latin1') } },
  );
  expect(readFileSync(join(directory, 'conf'), 'latin1')).toBe('é\nb\n');
  expect(results[1].msg).toBe('`€` cannot be written in latin-1');
});

test('hosts that edit one file side by side lose no line', async () => {
  const task = { lineinfile: { path: 'conf', line: '{{ inventory_hostname }}', create: true } };
  const playbook = JSON.stringify([{ hosts: 'all', connection: 'local', gather_facts: false, tasks: [task] }]);
  const { directory } = await runPlaybook(playbook, { inventory: ['a,b,c,d'] });
  expect(readFileSync(join(directory, 'conf'), 'utf8').trim().split('\n').sort()).toEqual(['a', 'b', 'c', 'd']);
});

test('two backups in one second are both kept', async () => {
  const tasks = ['a', 'b'].map((content) => ({ copy: { content, dest: 'conf', backup: true } }));
  const { read, results } = await runEach(tasks, { files });
  expect(results.map(({ backup_file }) => read(backup_file))).toEqual(['old\n', 'a']);
});

test("an empty path never stands for the playbook's folder", async () => {
  const { results, read } = await runEach(
    [
      { file: { path: '{{ empty }}', state: 'absent' } },
      { file: { path: '{{ empty }}', state: 'directory', mode: '0000' } },
      { copy: { src: '{{ empty }}', dest: 'copied' } },
      { template: { src: 'new.j2', dest: '{{ empty }}' } },
      { lineinfile: { path: '{{ empty }}', line: 'x', create: true } },
      { stat: { path: '{{ empty }}' } },
    ],
    { files, vars: { empty: '' } },
  );
  expect(results.map(({ failed }) => failed)).toEqual([false, true, true, true, true, false]);
  expect([results[5].stat, read('conf')]).toEqual([{ exists: false }, 'old\n']);
});

test('what is not a regular file is not replaced', async () => {
  const { results, stat } = await runEach([{ command: 'mkfifo pipe' }, { copy: { content: 'x', dest: 'pipe' } }]);
  expect([results[1].msg, stat('pipe').isFIFO()]).toEqual(["Destination 'pipe' is not a regular file", true]);
});

test('links that go round in a circle end a walk', async () => {
  const directory = scratchFolder({ 'tree/sub/file': 'x' });
  symlinkSync('..', join(directory, 'tree/sub/up'));
  const { results } = await runEach(
    [
      { find: { paths: 'tree', recurse: true, follow: true } },
      { file: { path: 'tree', recurse: true, mode: 'o=' } },
      { copy: { src: 'tree', dest: 'tree/inside' } },
    ],
    { directory },
  );
  expect(results.map(({ failed }) => failed)).toEqual([false, false, false]);
  expect(results[0].matched).toBe(1);
  expect(readdirSync(join(directory, 'tree/inside/tree'))).toEqual(['sub']);
});

test('a vault is decrypted on the way, unless it is to be copied as it is', async () => {
  const sealed = sealEnvelope('the plain text', { password: 'open sesame' });
  const { read } = await runEach(
    [{ copy: { src: 'sealed', dest: 'opened' } }, { copy: { src: 'sealed', dest: 'kept', decrypt: false } }],
    { files: { 'files/sealed': sealed }, vaultPassword: 'open sesame' },
  );
  expect([read('opened'), read('kept')]).toEqual(['the plain text', sealed]);
});

test('a temporary file is private', async () => {
  const { results } = await runEach([{ tempfile: { path: '.' } }, { tempfile: { path: '.', state: 'directory' } }]);
  expect(results.map(({ mode }) => mode)).toEqual(['0600', '0700']);
});

test.each([{ owner: '4294967295' }, { owner: '4294967296' }, { group: '9'.repeat(30) }])('%j is no id', async (ids) => {
  const { results } = await runEach([{ file: { path: 'a', ...ids } }], { files: { a: '' } });
  expect(results[0].msg).toMatch(/^chown failed: a user or group id must be from 0 to 4294967294/);
});

test('a time before 1970 is set as it is written', async () => {
  const task = { file: { path: 'a', modification_time: '196007010000.00' } };
  const { results, stat } = await runEach([task, task], { files: { a: '' } });
  expect([stat('a').mtime.getFullYear(), ...results.map(({ changed }) => changed)]).toEqual([1960, true, false]);
});
