// The parts of the product, and how each is built.

import { copyFileSync, existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { ARM64_PEER } from "./arm64.mjs";
import { saveCompiledCrates } from "./compiled-crates.mjs";
import { buildCircuits, buildLab, optimise } from "./modules.mjs";
import { buildingNode, installPackages } from "./node-tools.mjs";
import { writeNotices } from "./notices.mjs";
import { executableName, root, run } from "./programs.mjs";
import { prepareRust, prepareWasmTools } from "./rust-tools.mjs";
import { fingerprint, refresh } from "./stamps.mjs";

export const COMMAND_LINE = join(root, "node/bin/skybridge.js");

const MODULE = "web/sdk/wasm/core_bg.wasm";
const CIRCUITS_MODULE = "web/sdk/wasm/circuits_bg.wasm";
export const RUST_INPUTS = ["crates", "Cargo.toml", "Cargo.lock", ".cargo"];
const BUNDLE_INPUTS = ["web/sdk", "package.json", "package-lock.json"];
const TESTS = /\/(tests?|examples)$|\/tests\.rs$|\.test\.\w+$/;

/**
 * @typedef {object} Part
 * @property {string} title
 * @property {string[]} inputs
 * @property {RegExp} ignored inputs that cannot change the result
 * @property {(quick: boolean) => string} output
 * @property {(quick: boolean) => Promise<void>} build
 * @property {boolean} [hasQuickBuild]
 */

/** @satisfies {Record<string, Part>} */
const PARTS = {
  wasm: {
    title: "the WASM core",
    inputs: RUST_INPUTS,
    ignored: new RegExp(`^crates/(native|testing)$|${TESTS.source}`),
    output: () => MODULE,
    build: buildWasm,
    hasQuickBuild: true,
  },
  cli: {
    title: "the command line",
    inputs: [...BUNDLE_INPUTS, "node", "relay/src"],
    ignored: TESTS,
    output: () => "dist/main.js",
    build: buildCli,
  },
  page: {
    title: "the page",
    inputs: [...BUNDLE_INPUTS, "web/app", "relay/src/page-headers.ts", "Cargo.lock", "NOTICE"],
    ignored: TESTS,
    output: () => "dist/page/index.html",
    build: () => vite("web/app/vite.config.ts").then(writeNotices),
  },
  library: {
    title: "the library",
    inputs: [...BUNDLE_INPUTS, "node", "relay/src", "scripts/library.config.ts"],
    ignored: TESTS,
    output: () => "dist/sdk-node.mjs",
    build: buildLibrary,
  },
  peer: {
    title: "the native peer",
    inputs: RUST_INPUTS,
    ignored: new RegExp(`^crates/(bindings|testing)$|${TESTS.source}`),
    output: peerPath,
    build: buildPeer,
    hasQuickBuild: true,
  },
  lab: {
    title: "the WASM module for tests and benchmarks",
    inputs: RUST_INPUTS,
    ignored: new RegExp(
      `^crates/(bindings|native|core/(onion|desktop|transfer)|testing/(testkit|limits))$|${TESTS.source}`,
    ),
    output: () => "target/modules/lab/module_bg.wasm",
    build: (quick) => buildLab("lab", { quick }),
    hasQuickBuild: true,
  },
};

/** @typedef {keyof typeof PARTS} PartName */

export const PART_NAMES = /** @type {PartName[]} */ (Object.keys(PARTS));

/** @param {boolean} quick */
export function peerPath(quick) {
  return `target/${quick ? "debug" : "release"}/${executableName("skybridge-peer")}`;
}

/** @param {boolean} quick */
async function buildPeer(quick) {
  await prepareRust();
  await run("cargo", ["build", "--package", "skybridge-peer", ...(quick ? [] : ["--release"])]);
  if (!quick) await saveCompiledCrates();
}

/** @param {boolean} quick */
async function buildWasm(quick) {
  await prepareWasmTools();
  const profile = ["--profile", quick ? "quick" : "wasm"];
  const output = ["--out-dir", join(root, "web/sdk/wasm"), "--out-name", "core", "--no-pack"];
  const mode = ["--target", "web", "--mode", "no-install", "--no-opt"];
  await run("wasm-pack", ["build", "crates/bindings/wasm", ...profile, ...output, ...mode]);
  await buildCircuits(quick);
  if (quick) return;
  await optimise(MODULE);
  await saveCompiledCrates();
}

async function buildCli() {
  renewDist(".js");
  await vite("node/vite.config.ts");
}

async function buildLibrary() {
  renewDist(".mjs");
  for (const mode of ["window", "worker", "node"]) {
    await vite("scripts/library.config.ts", "--mode", mode);
  }
}

/**
 * Clears away one part's old chunks, and brings in the modules, which lie beside them.
 * @param {string} extension
 */
function renewDist(extension) {
  const dist = join(root, "dist");
  mkdirSync(dist, { recursive: true });
  for (const name of readdirSync(dist)) {
    if (name.endsWith(extension)) rmSync(join(dist, name));
  }
  copyFileSync(join(root, MODULE), join(dist, "core_bg.wasm"));
  copyFileSync(join(root, CIRCUITS_MODULE), join(dist, "circuits_bg.wasm"));
}

/**
 * Puts this machine's native peer in `dist/native`, and the ARM64 one if it has been cross-built.
 * @param {boolean} quick
 */
export async function packPeers(quick) {
  await build(["peer"], quick);
  const native = join(root, "dist/native");
  rmSync(native, { recursive: true, force: true });
  const peers = {
    ...(existsSync(join(root, ARM64_PEER)) && { "linux-arm64": ARM64_PEER }),
    [`${process.platform}-${process.arch}`]: peerPath(quick),
  };
  for (const [platform, peer] of Object.entries(peers)) {
    mkdirSync(join(native, platform), { recursive: true });
    copyFileSync(join(root, peer), join(native, platform, basename(peer)));
  }
}

/**
 * @param {string} config
 * @param {string[]} flags
 */
async function vite(config, ...flags) {
  const args = ["build", "--config", config, "--logLevel", "warn", ...flags];
  await run(await buildingNode(), ["node_modules/vite/bin/vite.js", ...args]);
}

/**
 * Builds those of the named parts, and of the parts that they hold, that are missing or stale.
 * @param {PartName[]} names
 * @param {boolean} [quick] trade the result's speed and size for a short build
 */
export async function build(names, quick = false) {
  await installPackages();
  const bundlesCore = names.some((name) => PARTS[name].inputs.includes("web/sdk"));
  const wanted = bundlesCore ? ["wasm", ...names] : names;
  for (const name of PART_NAMES.filter((known) => wanted.includes(known))) {
    const part = /** @type {Part} */ (PARTS[name]);
    const digest = fingerprint(part.inputs, part.ignored);
    const stamp = quick && part.hasQuickBuild ? `${digest} quick` : digest;
    const isFresh = (/** @type {string} */ oldStamp) =>
      [stamp, digest].includes(oldStamp) && existsSync(join(root, part.output(quick)));
    await refresh(part.output(quick).replaceAll("/", "-"), isFresh, async () => {
      console.error(`Building ${part.title}…`);
      await part.build(quick);
      return stamp;
    });
  }
}
