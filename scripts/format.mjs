// npm run format

import { installPackages } from "./lib/node-tools.mjs";
import { main, run } from "./lib/programs.mjs";
import { prepareRust } from "./lib/rust-tools.mjs";

await main(async () => {
  await installPackages();
  await prepareRust();
  await run("cargo", ["fmt", "--all"]);
  await run("cargo", ["fmt", "--manifest-path", "fuzz/Cargo.toml"]);
  await run(process.execPath, ["node_modules/@biomejs/biome/bin/biome", "check", "--write"]);
});
