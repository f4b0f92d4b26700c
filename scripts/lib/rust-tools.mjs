// Finds or installs Rust and the tools that make WASM, and puts them on PATH.

import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { cached, installFromConda, installOnce, useEnvironment } from "./cache.mjs";
import { restoreCompiledCrates } from "./compiled-crates.mjs";
import { addToPath, once, outputOf, root, run, ScriptError, together, which } from "./programs.mjs";
import { isLogging } from "./progress.mjs";
import { installSystemPackages } from "./system-packages.mjs";

export const WASM_TARGET = "wasm32-unknown-unknown";

const CLANG = "21.1.8";

const NO_RUST = `SkyBridge is built with Rust, with clippy, rustfmt and the ${WASM_TARGET} target.
Install either of these and run this command again, and it will do the rest:

  micromamba  https://mamba.readthedocs.io
  rustup      https://rustup.rs`;

const NO_CLANG = `The WASM core needs a clang that has the wasm32 target, and llvm-ar.
Install them (Debian: clang and llvm; Homebrew: llvm), or install micromamba, and run this again.`;

/**
 * Gives the toolchain in use the standard library of a target, unless it has that.
 * @param {string} target
 */
export async function addTarget(target) {
  const libraries = outputOf("rustc", ["--print", "target-libdir", "--target", target]);
  if (libraries && existsSync(libraries)) return;
  if (!which("rustup")) throw new ScriptError(NO_RUST);
  // With no name, it installs what rust-toolchain.toml asks for.
  if (!libraries) await run("rustup", ["toolchain", "install", "--no-self-update"]);
  await run("rustup", ["target", "add", target]);
}

export const prepareRust = once(async () => {
  // The build and the command line look for results there, whatever the user's own setting.
  process.env.CARGO_TARGET_DIR = join(root, "target");
  await together(installSystemPackages("compilers"), useEnvironment());
  await addTarget(WASM_TARGET);
  await restoreCompiledCrates();
});

/**
 * @param {string[]} args
 * @param {Record<string, string | undefined>} [variables]
 */
async function cargo(args, variables) {
  await prepareRust();
  // A log gets no bar unless it asks for one, and the bar is where a step's progress comes from.
  const bar = isLogging() && {
    CARGO_TERM_PROGRESS_WHEN: "always",
    CARGO_TERM_PROGRESS_WIDTH: "80",
  };
  await run("cargo", args, { env: { ...process.env, ...bar, ...variables } });
}

/** @type {typeof cargo} */
export const cargoBuild = (args, variables) => cargo(["build", ...args], variables);

/**
 * @param {string} name with the version in it
 * @param {string} source an argument of `cargo install`
 */
export async function installWithCargo(name, source) {
  await prepareRust();
  const folder = await installOnce(name, async (prefix) => {
    // Kept apart until the end, so that an interrupted build goes on from where it was.
    const work = cached(`${name}.build`);
    await cargo(["install", source, "--locked", "--root", prefix, "--target-dir", work]);
    rmSync(work, { recursive: true, force: true });
  });
  addToPath(join(folder, "bin"));
}

/**
 * Gives a function that binds a module for JavaScript. The tool must be of the crate's version.
 * @type {() => Promise<(module: string, folder: string, name: string) => Promise<void>>}
 */
export const bindingTool = once(async () => {
  const manifest = readFileSync(join(root, "Cargo.toml"), "utf8");
  const version = /^wasm-bindgen = "=(.+)"/m.exec(manifest)?.[1];
  if (outputOf("wasm-bindgen", ["--version"]) === `wasm-bindgen ${version}`) {
    return (module, folder, name) =>
      run("wasm-bindgen", [module, "--target=web", "--out-dir", folder, "--out-name", name]);
  }
  await installWithCargo(`bindgen-${version}`, "--path=scripts/bindgen");
  return (...args) => run("skybridge-bindgen", args);
});

/** @param {string} folder */
function hasWasmClang(folder) {
  const targets = outputOf(join(folder, "clang"), ["--print-targets"]);
  return targets?.includes("wasm32") && outputOf(join(folder, "llvm-ar"), ["--version"]);
}

/** zstd is written in C, so the modules need a C compiler that can make WASM. */
export const prepareWasmTools = once(async () => {
  await prepareRust();
  if (process.env.CC_wasm32_unknown_unknown || hasWasmClang("")) return;
  let folder = ["/opt/homebrew/opt/llvm/bin", "/usr/local/opt/llvm/bin"].find(hasWasmClang);
  if (!folder && (await useEnvironment())) {
    const packages = [`clang=${CLANG}`, `llvm-tools=${CLANG}`];
    folder = (await installFromConda(`clang-${CLANG}`, packages)).find(hasWasmClang);
  }
  if (!folder) throw new ScriptError(NO_CLANG);
  process.env.CC_wasm32_unknown_unknown = join(folder, "clang");
  process.env.AR_wasm32_unknown_unknown = join(folder, "llvm-ar");
});
