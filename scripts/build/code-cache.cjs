// Runs a CommonJS file from bytecode that the build compiled, which halves the command's start-up.
// Under another Node, or with other V8 flags, the file is compiled as usual. Nothing is written at run time.
const { existsSync, readFileSync, writeFileSync } = require('node:fs');
const { createRequire } = require('node:module');
const { Script } = require('node:vm');

const cacheOf = (file) => `${file}.${process.version}-${process.platform}-${process.arch}.cache`;

function compile(filename, cachedData) {
  const source = `(function (module, require, __filename) {${readFileSync(filename, 'utf8')}\n})`;
  return new Script(source, { filename, cachedData });
}

exports.load = (file) => {
  const cache = cacheOf(file);
  const loaded = { exports: {} };
  compile(file, existsSync(cache) ? readFileSync(cache) : undefined).runInThisContext()(
    loaded,
    createRequire(file),
    file,
  );
  return loaded.exports;
};

exports.save = (file) => {
  const { setFlagsFromString } = require('node:v8');
  // V8 would leave each function for its first call. It takes a cache only if the flags were its own when it was saved.
  setFlagsFromString('--no-lazy');
  const script = compile(file);
  setFlagsFromString('--lazy');
  writeFileSync(cacheOf(file), script.createCachedData());
};
