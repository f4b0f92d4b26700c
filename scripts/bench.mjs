// npm run bench [-- ARGUMENT…], and npm run soak: runs a program against the release build.

import { installPackages, newerNode } from "./lib/node-tools.mjs";
import { build, PART_NAMES } from "./lib/parts.mjs";
import { main, root, run, runToEnd } from "./lib/programs.mjs";
import { prepareWasmTools } from "./lib/rust-tools.mjs";
import { installSystemPackages } from "./lib/system-packages.mjs";

await main(async () => {
  await installSystemPackages("compilers", "native", "demo", "test", "bench");
  // Benchmarks compile variants of their own.
  await prepareWasmTools();
  await installPackages();
  process.env.SKYBRIDGE_TEST_NODE ??= process.execPath;
  const node = await newerNode();
  const program = process.argv.slice(2);
  // Nothing can be downloaded from inside the namespace.
  if (program[0] === "bench/main.ts") await run(node, [...program, "--prepare"]);
  else await build(PART_NAMES);
  const args = ["scripts/isolated.mjs", node, ...program];
  return (await runToEnd(node, args, { cwd: root })).status;
});
