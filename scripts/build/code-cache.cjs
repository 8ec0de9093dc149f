// Runs a CommonJS file from bytecode that the build compiled, which nearly halves the command's start-up.
// Under another Node, or with other V8 flags, the file is compiled as usual. Nothing is written at run time.
const { existsSync, readFileSync, writeFileSync } = require('node:fs');
const { createRequire } = require('node:module');
const { Script } = require('node:vm');

const cacheOf = (file) => `${file}.${process.version}-${process.platform}-${process.arch}.cache`;

const compile = (filename, cachedData) => new Script(readFileSync(filename, 'latin1'), { filename, cachedData });

/** The file must have been through `precompile`. Gives its exports. */
exports.load = (file) => {
  const cache = cacheOf(file);
  const run = compile(file, existsSync(cache) ? readFileSync(cache) : undefined).runInThisContext();
  const loaded = { exports: {} };
  run(loaded, createRequire(file), file);
  return loaded.exports;
};

/** esbuild leaves other characters in regular expressions. One of them would double the whole text's memory. */
const inAscii = (code) =>
  code.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** Turns the file into one function, and saves its bytecode beside it. */
exports.precompile = (file) => {
  const { setFlagsFromString } = require('node:v8');
  writeFileSync(file, `(function (module, require, __filename) {${inAscii(readFileSync(file, 'utf8'))}})\n`);
  // V8 would leave each function for its first call. It takes a cache only if the flags were its own when it was saved.
  setFlagsFromString('--no-lazy');
  const script = compile(file);
  setFlagsFromString('--lazy');
  writeFileSync(cacheOf(file), script.createCachedData());
};
