#!/usr/bin/env node
// Answers the two calls that forge makes to a native solc, with the solc-js package that the caller names.
const { readFileSync } = require("node:fs");
const solc = require(process.env.VULNBENCH_SOLC_JS);

if (process.argv.includes("--version")) {
  console.log(`solc, the solidity compiler commandline interface\nVersion: ${solc.version()}`);
} else {
  // Before 0.5, `compile` took another input than standard JSON.
  const compile = solc.compileStandardWrapper ?? solc.compile;
  process.stdout.write(compile(readFileSync(0, "utf8")));
}
