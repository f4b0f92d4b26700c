// npm start [-- COMMAND…]

import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { saveCompiledCrates } from "./lib/compiled-crates.mjs";
import { runDemo } from "./lib/demo.mjs";
import { build, COMMAND_LINE, peerPath } from "./lib/parts.mjs";
import { main, root } from "./lib/programs.mjs";
import { logTo, say } from "./lib/progress.mjs";
import { installSystemPackages } from "./lib/system-packages.mjs";

/** Whoever has once made the optimised build keeps it up to date. */
const quick = !existsSync(join(root, peerPath(false)));

/**
 * What commands need besides the command line. Those that make a code serve the page.
 * @type {Record<string, import("./lib/parts.mjs").PartName[]>}
 */
const NEEDS = {
  host: ["page", "peer"],
  listen: ["page"],
  pair: ["page"],
  receive: ["page"],
  relay: ["page"],
  send: ["page"],
};

/** @param {import("./lib/parts.mjs").PartName[]} parts */
async function buildAndAdvise(parts) {
  if (!(await build(parts, quick))) return;
  say('This is a quick build, which is larger and slower. "npm run build" optimises it for good.');
}

/** @param {string[]} args */
function warnOfBanner(args) {
  const printsBanner = process.env.npm_command && process.env.npm_config_loglevel !== "silent";
  const outputMatters = args.includes("--stdout") || args.includes("--json");
  if (printsBanner && outputMatters && !process.stdout.isTTY) {
    console.error("npm put its banner in this output. To leave it out: npm start --silent -- …");
  }
}

/** @param {string[]} args */
async function runCommand(args) {
  warnOfBanner(args);
  const command = args.find((arg) => Object.hasOwn(NEEDS, arg)) ?? "";
  const needs = args.includes("--help") ? [] : (NEEDS[command] ?? []);
  if (args.includes("--demo")) await installSystemPackages("demo");
  await buildAndAdvise(["cli", ...needs]);
  // In this process, so that signals, the terminal and the exit status are the command's own.
  process.chdir(process.env.INIT_CWD ?? ".");
  process.argv[1] = COMMAND_LINE;
  await import(pathToFileURL(COMMAND_LINE).href);
}

/** npm passes a signal only to the shell between us, and dash dies without passing it on. */
function endWithNpm() {
  const parent = process.ppid;
  const watch = setInterval(() => {
    if (process.ppid === parent) return;
    clearInterval(watch);
    process.kill(process.pid, "SIGTERM");
  }, 250).unref();
}

await main(async () => {
  if (process.env.npm_lifecycle_event === "start") endWithNpm();
  logTo(join(root, "target/start.log"));
  const args = process.argv.slice(2);
  if (args.length > 0) {
    await runCommand(args);
  } else {
    await buildAndAdvise(["cli", "page"]);
    await runDemo(async () => {
      await installSystemPackages("native", "demo");
      await build(["peer"], quick);
      await saveCompiledCrates();
    });
  }
});
