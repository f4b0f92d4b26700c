// npm test [-- STEP [ARGUMENT…]] [--quick] [--thorough]

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { saveCompiledCrates } from "./lib/compiled-crates.mjs";
import { makeInstalls } from "./lib/installs.mjs";
import { checkLicences, checkWorkflows } from "./lib/linters.mjs";
import { MODULE_CRATES } from "./lib/modules.mjs";
import { installPackages, newerNode, WRANGLER } from "./lib/node-tools.mjs";
import { build, PART_NAMES, peerPath } from "./lib/parts.mjs";
import { attempt, findChromium, main, root, run, ScriptError } from "./lib/programs.mjs";
import { prepareRust, prepareWasmTools, WASM_TARGET } from "./lib/rust-tools.mjs";
import { installSystemPackages } from "./lib/system-packages.mjs";

const FLAGS = ["--quick", "--thorough"];
const FUZZ = ["--manifest-path", "fuzz/Cargo.toml"];
const quick = process.argv.includes("--quick");
const locked = process.env.CI ? ["--locked"] : [];

/**
 * @param {string} command
 * @param {string[]} args
 */
function check(command, ...args) {
  return run(command, args, { stdio: ["ignore", "inherit", "inherit"] });
}

/** @param {string[]} args */
async function node(...args) {
  await installPackages();
  await check(await newerNode(), ...args);
}

/** @param {string[]} args */
async function isolatedNode(...args) {
  await node("scripts/isolated.mjs", await newerNode(), ...args);
}

/** @param {string[]} args */
async function playwright(...args) {
  if (!findChromium()) {
    throw new ScriptError("Chromium is missing. Install it, or name it in SKYBRIDGE_CHROMIUM.");
  }
  await isolatedNode("node_modules/@playwright/test/cli.js", "test", ...args);
}

/**
 * Quickest first. Each is given the arguments that follow its name.
 * @type {Record<string, (args: string[]) => Promise<void>>}
 */
const STEPS = {
  async rustfmt() {
    await prepareRust();
    await check("cargo", "fmt", "--all", "--check");
    await check("cargo", "fmt", ...FUZZ, "--check");
  },

  biome: (args) =>
    node("node_modules/@biomejs/biome/bin/biome", "ci", "--error-on-warnings", ...args),

  licences: checkLicences,

  workflows: checkWorkflows,

  async clippy() {
    await prepareWasmTools();
    const denied = [...locked, "--", "--deny", "warnings"];
    await check("cargo", "clippy", "--workspace", "--all-targets", ...denied);
    const modules = [...MODULE_CRATES, "skybridge-lab"].map((crate) => `--package=${crate}`);
    await check("cargo", "clippy", ...modules, "--target", WASM_TARGET, ...denied);
    // Without libFuzzer, which is slow to compile and needed only to link.
    await check("cargo", "clippy", ...FUZZ, "--no-default-features", ...denied);
  },

  async tsc() {
    // The module's types are generated with it.
    await build(["wasm"], quick);
    for (const project of [".", "web", "relay/src/worker"]) {
      await node("node_modules/typescript/bin/tsc", "--project", project);
    }
  },

  async rust(args) {
    await prepareRust();
    // Nothing can be downloaded from inside the namespace.
    await check("cargo", "test", "--no-run", ...locked, ...args);
    await node("scripts/isolated.mjs", "cargo", "test", "--offline", "--no-fail-fast", ...args);
    if (!quick) await saveCompiledCrates();
  },

  async deploy() {
    await build(["wasm", "page"], quick);
    await isolatedNode(...WRANGLER, "deploy", "--dry-run");
  },

  async vitest(args) {
    await build(PART_NAMES, quick);
    await isolatedNode("node_modules/vitest/vitest.mjs", "run", ...args);
  },

  async playwright(args) {
    await build(PART_NAMES, quick);
    await playwright(...args);
  },

  async package(args) {
    const folder = mkdtempSync(join(tmpdir(), "skybridge-package-"));
    try {
      // Nothing can be downloaded from inside the namespace.
      const tarball = await makeInstalls(folder, quick);
      await node("node_modules/publint/src/cli.js", "run", tarball, "--strict");
      await node("node_modules/@arethetypeswrong/cli/dist/index.js", tarball, "--profile=esm-only");
      await prepareRust();
      // With the tests, so that its dependencies keep their features and are not built again.
      await check("cargo", "build", "--bin", "skybridge-example", "--tests", ...locked);
      process.env.SKYBRIDGE_INSTALLS = folder;
      await playwright("--config=tests/package", ...args);
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  },
};

await main(async () => {
  const [only, ...args] = process.argv.slice(2).filter((arg) => !FLAGS.includes(arg));
  const steps = Object.entries(STEPS).filter(([name]) => only === undefined || name === only);
  if (steps.length === 0) {
    const flags = FLAGS.map((flag) => `[${flag}]`).join(" ");
    throw new ScriptError(`Usage: npm test -- [${Object.keys(STEPS).join("|")}] ${flags}`);
  }
  if (process.argv.includes("--thorough")) process.env.SKYBRIDGE_THOROUGH = "1";
  process.env.SKYBRIDGE_TEST_NODE ??= process.execPath;
  process.env.SKYBRIDGE_PEER ??= join(root, peerPath(quick));
  process.env.WRANGLER_SEND_METRICS = "false";
  await installSystemPackages("build", "demo", "test");
  // Without a toolchain every step would fail alike, so that is found out once.
  if (only === undefined) await prepareWasmTools();

  const results = [];
  for (const [name, step] of steps) {
    console.log(`\n── ${name} ──`);
    const startedAt = Date.now();
    const passed = await attempt(() => step(args));
    results.push({ name, passed, seconds: Math.round((Date.now() - startedAt) / 1000) });
  }

  console.log();
  for (const { name, passed, seconds } of results) {
    console.log(`${passed ? "ok    " : "FAILED"}  ${name.padEnd(10)} ${seconds} s`);
  }
  const failed = results.filter(({ passed }) => !passed).length;
  console.log(`Steps: ${results.length - failed} passed, ${failed} failed`);
  return failed === 0 ? 0 : 1;
});
