// The WASM modules, and how they are built.

import { join } from "node:path";
import { findConda, installFromConda } from "./cache.mjs";
import { saveCompiledCrates } from "./compiled-crates.mjs";
import { crateInputs } from "./crates.mjs";
import { buildingNode } from "./node-tools.mjs";
import { addToPath, attempt, root, run } from "./programs.mjs";
import { prepareWasmTools, WASM_TARGET } from "./rust-tools.mjs";
import { make } from "./stamps.mjs";
import { BINARYEN } from "./versions.mjs";

/**
 * The modules that are shipped. Each is bound as `NAME.js`, `NAME.d.ts` and `NAME_bg.wasm` in its
 * folder. `wasmOpt` is for those on the way to a first connection.
 * @satisfies {Record<string, { crate: string, folder: string, wasmOpt: boolean }>}
 */
export const MODULES = {
  core: { crate: "skybridge-wasm", folder: "web/sdk/wasm", wasmOpt: true },
  circuits: { crate: "skybridge-onion-wasm", folder: "web/sdk/wasm", wasmOpt: false },
  room: { crate: "skybridge-room-wasm", folder: "relay/wasm", wasmOpt: false },
};

/** @typedef {keyof typeof MODULES} ModuleName */

export const MODULE_NAMES = /** @type {ModuleName[]} */ (Object.keys(MODULES));
export const MODULE_CRATES = Object.values(MODULES).map(({ crate }) => crate);

/** @param {ModuleName} name */
export function modulePath(name) {
  return `${MODULES[name].folder}/${name}_bg.wasm`;
}

/**
 * Compiles crates for WASM, and gives the folder that holds the results.
 * @param {string[]} crates
 * @param {{ quick: boolean, features?: string, simd?: boolean }} options
 */
async function compile(crates, { quick, features = "", simd = true }) {
  await prepareWasmTools();
  const profile = quick ? "quick" : "wasm";
  // Other flags would make Cargo rebuild everything, so they get a folder of their own.
  const target = join(root, simd ? "target" : "target/without-simd");
  const env = simd ? process.env : { ...process.env, RUSTFLAGS: "-C target-feature=-simd128" };
  const source = [...crates.map((crate) => `--package=${crate}`), `--features=${features}`];
  const output = ["--profile", profile, "--target", WASM_TARGET, "--target-dir", target];
  await run("cargo", ["build", ...source, ...output], { env });
  return join(target, WASM_TARGET, profile);
}

/**
 * @param {string} compiled
 * @param {string} folder
 * @param {string} name
 */
function bind(compiled, folder, name) {
  return run("wasm-bindgen", [compiled, "--target=web", "--out-dir", folder, "--out-name", name]);
}

/**
 * npm's wasm-opt runs anywhere, but takes several times as long as conda-forge's native one.
 * @param {string} file
 */
async function optimise(file) {
  const features = ["--enable-simd", "--enable-bulk-memory", "--enable-nontrapping-float-to-int"];
  const args = ["-O3", ...features, file, "-o", file];
  const install = async () =>
    addToPath(...(await installFromConda(`binaryen-${BINARYEN}`, [`binaryen=${BINARYEN}`])));
  if (findConda() && (await attempt(install))) await run("wasm-opt", args);
  else await run(await buildingNode(), ["node_modules/binaryen/bin/wasm-opt", ...args]);
}

/**
 * Builds a module unless its own crates are unchanged, and gives its stamp.
 * @param {ModuleName} name
 * @param {boolean} quick
 */
export function buildModule(name, quick) {
  const { crate, folder, wasmOpt } = MODULES[name];
  return make({ output: modulePath(name), inputs: crateInputs(crate), quick }, async () => {
    console.error(`Building the WASM module ${name}…`);
    // Compiled together, modules share their dependencies, and so also each other's features.
    const compiled = await compile(quick ? MODULE_CRATES : [crate], { quick });
    await bind(join(compiled, `${crate.replaceAll("-", "_")}.wasm`), folder, name);
    if (quick) return;
    if (wasmOpt) await optimise(modulePath(name));
    await saveCompiledCrates();
  });
}

/**
 * Builds `crates/testing/lab`, as ours is built, into `target/modules/NAME`.
 * @param {string} name
 * @param {{ quick: boolean, features?: string, simd?: boolean }} options
 */
export async function buildLab(name, options) {
  const folder = `target/modules/${name}`;
  const compiled = await compile(["skybridge-lab"], options);
  await bind(join(compiled, "skybridge-lab.wasm"), folder, "module");
  if (!options.quick) await optimise(`${folder}/module_bg.wasm`);
}
