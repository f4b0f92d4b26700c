// npm run build [-- PART…] [--quick]

import { saveCompiledCrates } from "./lib/compiled-crates.mjs";
import { build, PART_NAMES } from "./lib/parts.mjs";
import { main, ScriptError } from "./lib/programs.mjs";

await main(async () => {
  const args = process.argv.slice(2);
  const quick = args.includes("--quick");
  const wanted = args.filter((arg) => arg !== "--quick");
  const parts = PART_NAMES.filter((name) => wanted.includes(name));
  if (parts.length < new Set(wanted).size) {
    throw new ScriptError(`Usage: npm run build -- [${PART_NAMES.join("|")}]… [--quick]`);
  }
  await build(parts.length > 0 ? parts : PART_NAMES, quick);
  if (!quick) await saveCompiledCrates();
});
