#!/usr/bin/env node
// Answers the two calls that forge makes to a native solc, with the solc-js package that the caller names.
const { readFileSync } = require("node:fs");
const solc = require(process.env.VULNBENCH_SOLC_JS);

if (process.argv.includes("--version")) {
  console.log(`solc, the solidity compiler commandline interface\nVersion: ${solc.version()}`);
} else {
  process.stdout.write(solc.compile(readFileSync(0, "utf8")));
}
