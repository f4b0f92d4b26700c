#!/usr/bin/env node
import { existsSync } from "node:fs";
import { isatty } from "node:tty";

// Node undoes nohup by resetting SIGHUP as it starts. What is left to see is that nohup has taken
// the terminal away from the standard streams; outside Linux, it leaves the input alone. This
// comes before the bundle is loaded, since a hang-up may follow at once.
const streams = process.platform === "linux" ? [0, 1, 2] : [1, 2];
if (process.platform !== "win32" && !streams.some(isatty)) process.on("SIGHUP", () => {});

const bundle = new URL("../../dist/main.js", import.meta.url);

if (existsSync(bundle)) {
  await import(bundle.href);
} else {
  console.error("SkyBridge is not built yet. Run `npm start` in its folder first.");
  process.exitCode = 1;
}
