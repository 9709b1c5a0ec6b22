// Keeps one soljson.js warm: a line of standard JSON in, a line out. With --version, says that.
"use strict";
const fs = require("fs");

// Emscripten looks in the table for nearly every call that C++ makes, and V8's lookup is slow.
const { get, set } = WebAssembly.Table.prototype;
const entries = [];
WebAssembly.Table.prototype.get = function (index) {
  return (entries[index] ??= get.call(this, index));
};
WebAssembly.Table.prototype.set = function (index, entry) {
  entries[index] = undefined;
  set.call(this, index, entry);
};

// By default V8 optimises so much of solc at once that a short run takes half as long again.
const v8 = require("v8");
v8.setFlagsFromString("--wasm-tiering-budget=25000000");
v8.setFlagsFromString("--wasm-lazy-validation");

const [path, option] = process.argv.slice(1);
const soljson = require(path);
// Old builds install handlers that print their own megabytes of source.
process.removeAllListeners("uncaughtException");
const wrap = (names, parameters) =>
  soljson.cwrap(names.find((name) => `_${name}` in soljson), "string", parameters);

function writeLine(text) {
  const bytes = Buffer.from(`${text.replaceAll("\n", " ")}\n`);
  for (let written = 0; written < bytes.length; ) written += fs.writeSync(1, bytes, written);
}

let unread = Buffer.alloc(0);
function readLine() {
  const chunks = [unread];
  while (!chunks.at(-1).includes(10)) {
    const chunk = Buffer.allocUnsafe(1 << 16);
    chunks.push(chunk.subarray(0, fs.readSync(0, chunk)));
    if (chunks.at(-1).length === 0) process.exit(0);
  }
  const bytes = Buffer.concat(chunks);
  unread = bytes.subarray(bytes.indexOf(10) + 1);
  return bytes.toString("utf8", 0, bytes.length - unread.length);
}

if (option === "--version") {
  writeLine(`Version: ${wrap(["solidity_version", "version"], [])()}`);
  process.exit(0);
}
const compile = wrap(["solidity_compile", "compileStandard"], ["string", "number", "number"]);
for (;;) {
  const input = readLine();
  try {
    writeLine(compile(input, 0, 0));
    soljson._solidity_reset?.();
  } catch (thrown) {
    // The compiler's memory can no longer be trusted.
    fs.writeSync(2, `${String(thrown).slice(0, 500)}\n`);
    process.exit(1);
  }
}
