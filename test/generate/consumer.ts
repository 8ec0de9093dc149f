// A project that has the built package installed, and uses generated wrappers.
import { spawnSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { COMMAND, ROOT } from '../support/command.ts';
import { scratchFolder, testEnvironment } from '../support/play.ts';

export const FIXTURES = join(ROOT, 'test/generate/fixtures');

const compilerOptions = {
  strict: true,
  noUnusedLocals: true,
  exactOptionalPropertyTypes: true,
  declaration: true,
  module: 'nodenext',
  target: 'es2023',
  types: ['node'],
  skipLibCheck: true,
  rootDir: '.',
  outDir: 'out',
};

export function consumer(files = {}) {
  const cwd = scratchFolder({
    'package.json': '{"type": "module"}',
    'tsconfig.json': JSON.stringify({ compilerOptions }),
    ...files,
  });
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(dirname(dirname(COMMAND)), join(cwd, 'node_modules/runbook'));
  symlinkSync(join(ROOT, 'node_modules/@types'), join(cwd, 'node_modules/@types'));
  return cwd;
}

function node(cwd: string, ...args: string[]) {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, {
    cwd,
    env: testEnvironment(cwd),
    encoding: 'utf8',
  });
  expect({ status, output: status === 0 ? '' : stdout + stderr }).toEqual({ status: 0, output: '' });
  return stdout;
}

export const compile = (cwd: string) => node(cwd, join(ROOT, 'node_modules/typescript/bin/tsc'));

/** Compiles the project with this program in it, runs the program, and gives the JSON that it prints. */
export function runProgram(cwd: string, program: string) {
  writeFileSync(join(cwd, 'main.ts'), program);
  compile(cwd);
  return JSON.parse(node(cwd, 'out/main.js'));
}
