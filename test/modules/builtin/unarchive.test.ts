import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { crc32, gzipSync } from 'node:zlib';
import { Header } from 'tar';
import { scratchFolder } from '../../support/play.ts';
import { runEach, serve } from './support.ts';

function tarOf(members): Buffer {
  const blocks = members.flatMap(
    ({ path, text = '', link, hard, type = link ? 'SymbolicLink' : hard ? 'Link' : 'File', mode = 0o755 }) => {
      const header = new Header({ path, type, mode, linkpath: link ?? hard, size: text.length, mtime: new Date(1e12) });
      header.encode();
      return [header.block, Buffer.from(text.padEnd(Math.ceil(text.length / 512) * 512, '\0'))];
    },
  );
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

const numbers = (width: number, ...values: number[]) =>
  Buffer.concat(values.map((value) => Buffer.from(Uint32Array.of(value).buffer, 0, width)));

/** Members are stored, not compressed. */
function zipOf(members): Buffer {
  let body = Buffer.alloc(0);
  let index = Buffer.alloc(0);
  for (const { path, link, text = link ?? '', sum = crc32(text) } of members) {
    const name = Buffer.from(path);
    const common = [
      numbers(2, 20, 0, 0, 0, 0x5021),
      numbers(4, sum, text.length, text.length),
      numbers(2, name.length, 0),
    ];
    const place = numbers(4, (link ? 0o120777 : 0o100755) << 16, body.length);
    index = Buffer.concat([
      index,
      numbers(4, 0x02014b50),
      numbers(2, 0x0314),
      ...common,
      numbers(2, 0, 0, 0),
      place,
      name,
    ]);
    body = Buffer.concat([body, numbers(4, 0x04034b50), ...common, name, Buffer.from(text)]);
  }
  const end = [
    numbers(4, 0x06054b50, 0),
    numbers(2, members.length, members.length),
    numbers(4, index.length, body.length),
  ];
  return Buffer.concat([body, index, ...end, numbers(2, 0)]);
}

const unpack = { unarchive: { src: 'archive', dest: 'out' } };
const scene = (archive: Buffer) => ({ archive, 'out/.keep': '', 'outside/precious': 'kept' });
const PACKAGE = [
  { path: 'bin/é tool', text: 'run'.repeat(100_000) },
  { path: 'empty' },
  { path: 'current', link: 'bin' },
];

const FORMATS = { tar: tarOf, zip: zipOf, gzip: (members) => gzipSync(tarOf(members)) };
for (const program of ['bzip2', 'xz', 'zstd'])
  FORMATS[program] = (members) => execFileSync(program, { input: tarOf(members) });

for (const [format, pack] of Object.entries(FORMATS)) {
  const isMissing = !['tar', 'zip', 'gzip'].includes(format) && spawnSync(format, ['--help']).error;
  (isMissing ? test.skip : test)(`${format} is previewed, unpacked, and then left alone`, async () => {
    const { results, read, stat, directory } = await runEach(
      [{ ...unpack, check_mode: true }, { stat: { path: 'out/bin' } }, unpack, unpack],
      { files: scene(pack(PACKAGE)) },
    );
    expect(results.map(({ changed }) => changed)).toEqual([true, false, true, false]);
    expect(results[1].stat.exists).toBe(false);
    expect([read('out/bin/é tool').length, stat('out/bin/é tool').mode & 0o100]).toEqual([300_000, 0o100]);
    expect(readlinkSync(join(directory, 'out/current'))).toBe('bin');
  });
}

const ESCAPES = {
  'a parent in a name': [{ path: 'a/../../outside/precious', text: 'lost' }],
  'a link to a folder': [
    { path: 'door', link: '../outside' },
    { path: 'door/precious', text: 'lost' },
  ],
  'a new folder behind a link': [{ path: 'door', link: '../outside' }, { path: 'door/new/file' }],
  'a chain of links': [{ path: 'here', link: '.' }, { path: 'up', link: 'here/..' }, { path: 'up/outside/precious' }],
  'a link that leads nowhere yet': [{ path: 'door', link: '../outside/new' }, { path: 'door/file' }],
};
const HARD_ESCAPES = {
  'a hard link': [{ path: 'copy', hard: '../outside/precious' }],
  'a hard link through a link': [
    { path: 'door', link: '../outside' },
    { path: 'copy', hard: 'door/precious' },
  ],
};

function expectUntouched(directory: string) {
  expect(readdirSync(join(directory, 'outside'))).toEqual(['precious']);
  expect(readFileSync(join(directory, 'outside/precious'), 'utf8')).toBe('kept');
}

test.each([
  ...Object.entries({ ...ESCAPES, ...HARD_ESCAPES }).map(([name, members]) => ['tar', name, members]),
  ...Object.entries(ESCAPES).map(([name, members]) => ['zip', name, members]),
])('a %s file cannot leave its target by %s', async (format, _, members) => {
  const { results, directory } = await runEach([unpack], { files: scene(FORMATS[format](members)) });
  expect(results[0].failed).toBe(true);
  expectUntouched(directory);
});

test('a link that is already in the target is no way out either', async () => {
  const directory = scratchFolder(scene(tarOf([{ path: 'door/precious', text: 'lost' }])));
  symlinkSync('../outside', join(directory, 'out/door'));
  const { results } = await runEach([unpack], { directory });
  expect(results[0].msg).toContain('leads outside the destination');
  expectUntouched(directory);
});

test('a member replaces a link of its name, and sets no mode through one', async () => {
  const archive = tarOf([
    { path: 'file', link: '../outside/precious' },
    { path: 'file', text: 'inside' },
    { path: 'door', link: '../outside' },
    { path: 'door/', type: 'Directory', mode: 0o707 },
    { path: '/absolute', text: 'inside' },
  ]);
  const { read, stat, directory } = await runEach([unpack], { files: scene(archive) });
  expect([read('out/file'), read('out/absolute')]).toEqual(['inside', 'inside']);
  expect(stat('outside').mode & 0o777).not.toBe(0o707);
  expectUntouched(directory);
});

test.each([
  ['a tar file that is cut short', tarOf(PACKAGE).subarray(0, 100_000), 'damaged'],
  ['a gzip file that is cut short', FORMATS.gzip(PACKAGE).subarray(0, 200), 'damaged'],
  ['a zip file with a wrong checksum', zipOf([{ path: 'a', text: 'a', sum: 1 }]), 'checksum'],
  ['an empty file', Buffer.alloc(0), 'not a tar or zip archive'],
  ['a device', tarOf([{ path: 'a' }, { path: 'disk', type: 'BlockDevice' }]), 'not a file, a folder or a link'],
])('%s is refused, and leaves nothing', async (_, archive, cause) => {
  const { results, directory } = await runEach([unpack], { files: scene(archive) });
  expect(results[0].msg).toContain(cause);
  expect(readdirSync(join(directory, 'out'))).toEqual(['.keep']);
});

test('options choose what is written', async () => {
  const url = `http://${await serve((_, response) => response.end(zipOf(PACKAGE)))}/package.zip`;
  const { results, read } = await runEach(
    [
      { unarchive: { src: url, remote_src: true, dest: 'out', keep_newer: true, extra_opts: ['-j'] } },
      { unarchive: { ...unpack.unarchive, extra_opts: ['--transform=s/a/b/'] } },
    ],
    { files: { ...scene(tarOf(PACKAGE)), 'out/empty': 'newer' } },
  );
  expect([read('out/é tool').length, read('out/empty')]).toEqual([300_000, 'newer']);
  expect(results[1].msg).toContain('--transform');
});

test("a download that is refused fails in Ansible's words", async () => {
  const url = `http://${await serve((_, response) => response.writeHead(404).end())}/package.zip`;
  const { results } = await runEach([{ unarchive: { src: url, remote_src: true, dest: '.' } }]);
  expect(results[0].msg).toMatch(/^Failure downloading http.*404/);
});
