#!/usr/bin/env node
// CommonJS, as package.json in this folder says: Node's ES module loader would add a third to `runbook --version`.
require('../dist/cli.cjs');
