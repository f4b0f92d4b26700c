// What is done to WASM modules, so that those for tests and benchmarks are built as ours is.

import { join } from "node:path";
import { findConda, installFromConda } from "./cache.mjs";
import { buildingNode } from "./node-tools.mjs";
import { addToPath, attempt, root, run } from "./programs.mjs";
import { prepareWasmTools, WASM_TARGET } from "./rust-tools.mjs";
import { BINARYEN } from "./versions.mjs";

/**
 * npm's wasm-opt runs anywhere, but takes several times as long as conda-forge's native one.
 * @param {string} file
 */
export async function optimise(file) {
  const features = ["--enable-simd", "--enable-bulk-memory", "--enable-nontrapping-float-to-int"];
  const args = ["-O3", ...features, file, "-o", file];
  const install = async () =>
    addToPath(...(await installFromConda(`binaryen-${BINARYEN}`, [`binaryen=${BINARYEN}`])));
  if (findConda() && (await attempt(install))) await run("wasm-opt", args);
  else await run(await buildingNode(), ["node_modules/binaryen/bin/wasm-opt", ...args]);
}

/**
 * Compiles `crate` to its `artifact`, and binds that as `NAME.js` and `NAME_bg.wasm` in `folder`.
 * @param {{ crate: string, artifact: string, folder: string, name: string }} module
 * @param {{ quick: boolean, features?: string, simd?: boolean }} options
 */
async function buildModule(module, { quick, features = "", simd = true }) {
  await prepareWasmTools();
  const profile = quick ? "quick" : "wasm";
  // Other flags would make Cargo rebuild everything, so they get a folder of their own.
  const target = join(root, simd ? "target" : "target/without-simd");
  const env = simd ? process.env : { ...process.env, RUSTFLAGS: "-C target-feature=-simd128" };
  const source = ["--package", module.crate, `--features=${features}`, "--profile", profile];
  await run("cargo", ["build", ...source, "--target", WASM_TARGET, "--target-dir", target], {
    env,
  });

  const output = ["--target", "web", "--out-dir", module.folder, "--out-name", module.name];
  await run("wasm-bindgen", [...output, join(target, WASM_TARGET, profile, module.artifact)]);
}

/**
 * Builds `crates/testing/lab` as `target/modules/NAME/module.js` and `module_bg.wasm`.
 * @param {string} name
 * @param {{ quick: boolean, features?: string, simd?: boolean }} options
 */
export async function buildLab(name, options) {
  const source = { crate: "skybridge-lab", artifact: "skybridge-lab.wasm" };
  const folder = join(root, "target/modules", name);
  await buildModule({ ...source, folder, name: "module" }, options);
  if (!options.quick) await optimise(join(folder, "module_bg.wasm"));
}

/**
 * wasm-opt is left out, as this module is not on the way to a first connection.
 * @param {boolean} quick
 */
export function buildCircuits(quick) {
  const source = { crate: "skybridge-onion-wasm", artifact: "skybridge_onion_wasm.wasm" };
  const folder = join(root, "web/sdk/wasm");
  return buildModule({ ...source, folder, name: "circuits" }, { quick });
}
