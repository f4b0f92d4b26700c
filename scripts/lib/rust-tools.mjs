// Finds or installs Rust and the tools that make WASM, and puts them on PATH.

import { existsSync, readdirSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import {
  addFromConda,
  cached,
  findConda,
  installFromConda,
  installOnce,
  isInstalled,
} from "./cache.mjs";
import { restoreCompiledCrates } from "./compiled-crates.mjs";
import {
  addToPath,
  attempt,
  executableName,
  isAtLeast,
  outputOf,
  root,
  run,
  ScriptError,
  which,
} from "./programs.mjs";
import { installSystemPackages } from "./system-packages.mjs";
import { CLANG, RUST, TOOLCHAIN, WASM_BINDGEN } from "./versions.mjs";

export const WASM_TARGET = "wasm32-unknown-unknown";

const NO_RUST = `SkyBridge is built with Rust ${RUST} or later, with clippy, rustfmt and the \
${WASM_TARGET} target.
Install either of these and run this command again, and it will do the rest:

  micromamba  https://mamba.readthedocs.io
  rustup      https://rustup.rs`;

const NO_CLANG = `The WASM core needs a clang that has the wasm32 target, and llvm-ar.
Install them (Debian: clang and llvm; Homebrew: llvm), or install micromamba, and run this again.`;

/** @param {string} target */
function hasTarget(target) {
  const libraries = outputOf("rustc", ["--print", "target-libdir", "--target", target]);
  return libraries !== undefined && existsSync(libraries);
}

function rustIsSuitable() {
  return (
    hasTarget(WASM_TARGET) &&
    isAtLeast(outputOf("rustc", ["--version"]), RUST) &&
    ["clippy", "fmt"].every((tool) => outputOf("cargo", [tool, "--version"]))
  );
}

async function rustFromConda() {
  const folders = await installFromConda(TOOLCHAIN.name, TOOLCHAIN.packages);
  addToPath(...folders);
  // That toolchain brings a C compiler, which serves where the system has none.
  const [folder = ""] = folders;
  const compiler = readdirSync(folder).find((name) => name.endsWith("-conda-linux-gnu-cc"));
  if (compiler && !which("cc")) {
    const host = outputOf("rustc", ["--print", "host-tuple"]) ?? "";
    process.env[`CARGO_TARGET_${host.toUpperCase().replaceAll("-", "_")}_LINKER`] ??= compiler;
    process.env.CC ??= compiler;
    process.env.AR ??= compiler.replace(/cc$/, "ar");
  }
}

async function rustFromRustup() {
  if (
    !outputOf("rustup", ["target", "list", "--installed", "--toolchain", RUST])?.includes(
      WASM_TARGET,
    )
  ) {
    const parts = ["--component", "clippy,rustfmt", "--target", WASM_TARGET];
    const manner = ["--profile", "minimal", "--no-self-update"];
    await run("rustup", ["toolchain", "install", RUST, ...manner, ...parts]);
  }
  addToPath(dirname(outputOf("rustup", ["which", "--toolchain", RUST, "cargo"]) ?? "."));
}

async function chooseRust() {
  // Once ours is there it stays the choice, so that nothing is rebuilt when PATH changes.
  if (isInstalled(TOOLCHAIN.name)) return rustFromConda();
  if (rustIsSuitable()) return;
  if (findConda() && (await attempt(rustFromConda))) return;
  if (which("rustup") && (await attempt(rustFromRustup))) return;
  throw new ScriptError(NO_RUST);
}

/** @type {Promise<void> | undefined} */
let prepared;

export function prepareRust() {
  prepared ??= (async () => {
    // The build and the command line look for results there, whatever the user's own setting.
    process.env.CARGO_TARGET_DIR = join(root, "target");
    await installSystemPackages("build");
    await chooseRust();
    await restoreCompiledCrates();
  })();
  return prepared;
}

/**
 * Gives the chosen toolchain the standard library of another target.
 * @param {string} target
 */
export async function addRustTarget(target) {
  await prepareRust();
  if (hasTarget(target)) return;
  if (isInstalled(TOOLCHAIN.name)) {
    await addFromConda(TOOLCHAIN.name, [`rust-std-${target}=${RUST}`]);
  } else if (which("rustup")) {
    const toolchain = basename(outputOf("rustc", ["--print", "sysroot"]) ?? RUST);
    await run("rustup", ["target", "add", "--toolchain", toolchain, target]);
  } else {
    throw new ScriptError(`This Rust lacks the ${target} target. Add it and run this again.`);
  }
}

/**
 * @param {string} program
 * @param {string} crate
 * @param {string} version
 */
export async function installWithCargo(program, crate, version) {
  const name = `${program}-${version}`;
  const folder = await installOnce(name, async (prefix) => {
    console.error("It is compiled from source, which takes a few minutes.");
    // Kept apart until the end, so that an interrupted build goes on from where it was.
    const work = cached(`${name}.build`);
    const what = [crate, "--version", version, "--locked", "--bin", program];
    await run("cargo", ["install", ...what, "--root", prefix, "--target-dir", work], {
      // The tool runs for a second or two, so it is the time to compile it that counts.
      env: { ...process.env, CARGO_PROFILE_RELEASE_OPT_LEVEL: "1" },
    });
    rmSync(work, { recursive: true, force: true });
  });
  addToPath(join(folder, "bin"));
}

/** @param {string} folder */
function hasWasmClang(folder) {
  const targets = outputOf(join(folder, "clang"), ["--print-targets"]);
  return targets?.includes("wasm32") && existsSync(join(folder, executableName("llvm-ar")));
}

/** zstd is written in C, so the module needs a C compiler that can make WASM. */
async function prepareClang() {
  if (process.env.CC_wasm32_unknown_unknown) return;
  if (outputOf("clang", ["--print-targets"])?.includes("wasm32") && which("llvm-ar")) return;
  let folder = ["/opt/homebrew/opt/llvm/bin", "/usr/local/opt/llvm/bin"].find(hasWasmClang);
  if (!folder && findConda()) {
    const packages = [`clang=${CLANG}`, `llvm-tools=${CLANG}`];
    folder = (await installFromConda(`clang-${CLANG}`, packages)).find(hasWasmClang);
  }
  if (!folder) throw new ScriptError(NO_CLANG);
  process.env.CC_wasm32_unknown_unknown = join(folder, "clang");
  process.env.AR_wasm32_unknown_unknown = join(folder, "llvm-ar");
}

export async function prepareWasmTools() {
  await prepareRust();
  await prepareClang();
  if (outputOf("wasm-bindgen", ["--version"]) !== `wasm-bindgen ${WASM_BINDGEN}`) {
    await installWithCargo("wasm-bindgen", "wasm-bindgen-cli", WASM_BINDGEN);
  }
}
