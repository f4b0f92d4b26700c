import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { beforeEach, expect, test, vi } from "vitest";
import { cached, installOnce } from "../lib/cache.mjs";
import { copyPublished } from "../lib/compiled-crates.mjs";
import { crateInputs } from "../lib/crates.mjs";
import { MODULES } from "../lib/modules.mjs";
import { isAtLeast } from "../lib/programs.mjs";

let folder: string;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "skybridge-setup-"));
  vi.stubEnv("XDG_CACHE_HOME", folder);
  return () => rmSync(folder, { recursive: true });
});

const library = (name: string) => JSON.stringify(new URL(`../lib/${name}`, import.meta.url));

async function install(prefix: string) {
  await new Promise((done) => setTimeout(done, 300));
  mkdirSync(prefix);
  writeFileSync(join(prefix, "whole"), "");
}

test("two runs at once install a tool once, and both wait for it", async () => {
  const counted = vi.fn(install);
  const use = async () => readdirSync(await installOnce("tool-1", counted));
  expect(await Promise.all([use(), use()])).toEqual([["whole"], ["whole"]]);
  expect(counted).toHaveBeenCalledTimes(1);
});

test("an install that was killed is done again from nothing", async () => {
  const script = `
    import { mkdirSync } from "node:fs";
    import { installOnce } from ${library("cache.mjs")};
    await installOnce("tool-1", async (prefix) => {
      mkdirSync(prefix + "/half", { recursive: true });
      process.kill(process.pid, "SIGKILL");
    });`;
  spawnSync(process.execPath, ["--input-type=module", "--eval", script]);
  expect(existsSync(cached("tool-1/half"))).toBe(true);
  expect(readdirSync(await installOnce("tool-1", install))).toEqual(["whole"]);
});

test("with no way to get Rust, one message says what to install", () => {
  const script = `
    import { main } from ${library("programs.mjs")};
    import { prepareRust } from ${library("rust-tools.mjs")};
    await main(prepareRust);`;
  const env = { PATH: folder, XDG_CACHE_HOME: folder };
  const { status, stderr } = spawnSync(
    process.execPath,
    ["--input-type=module", "--eval", script],
    {
      env,
      encoding: "utf8",
    },
  );
  expect(status).toBe(1);
  expect(stderr).toMatch(/micromamba .*\n.*rustup .*\n$/);
});

test("only published crates are shared between clones, and never half a copy", () => {
  const shared = [".fingerprint/aes-gcm-a/lib", "deps/libaes_gcm-a.rlib"];
  const own = [".fingerprint/skybridge-base-b/lib", "deps/libskybridge_base-b.rlib", "deps/room-c"];
  const [from, to] = [join(folder, "skybridge/release"), join(folder, "clone/release")];
  for (const path of [
    ...[...shared, ...own].map((it) => join(from, it)),
    `${to}.next/deps/half.rlib`,
  ]) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, "");
  }
  copyPublished(from, to);
  const files = readdirSync(to, { recursive: true }).filter((path) => path.endsWith("lib"));
  expect(files.sort()).toEqual(shared);
  expect(readdirSync(join(to, "deps"))).toHaveLength(1);
  expect(readdirSync(dirname(to))).toEqual(["release"]);
});

test("versions are compared by number", () => {
  expect(isAtLeast("rustc 1.100.0 (abc 2027-01-01)", "1.94.0")).toBe(true);
  expect(isAtLeast("v20.9.0", "20.19.0")).toBe(false);
  expect(isAtLeast(undefined, "0.0.0")).toBe(false);
});

test("the isolated command gets our signals, and we get its status", async () => {
  const script = `
    process.on("SIGTERM", () => process.exit(42));
    setTimeout(() => {}, 30_000);
    console.log("ready");`;
  const isolated = join(import.meta.dirname, "../isolated.mjs");
  const child = spawn(process.execPath, [isolated, process.execPath, "--eval", script]);
  await once(child.stdout, "data");
  child.kill();
  expect(await once(child, "exit")).toEqual([42, null]);
});

test("a failed step names its log and quotes the end of it, and shows no other output", () => {
  const log = join(folder, "log");
  const tool = "for (let line = 1; line <= 500; line++) console.log(line); process.exitCode = 7";
  const script = `
    import { main, run } from ${library("programs.mjs")};
    import { logTo, step } from ${library("progress.mjs")};
    logTo(${JSON.stringify(log)});
    await main(async () => {
      await step("First", () => run(process.execPath, ["--version"]));
      await step("Second", () => run(process.execPath, ["--eval", ${JSON.stringify(tool)}]));
    });`;
  const args = ["--input-type=module", "--eval", script];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: "utf8" });
  expect([status, stdout]).toEqual([1, ""]);
  expect(stderr).toMatch(/^First: \d+ s\n.* status 7\.\n( {2}\d+\n){11} {2}500\n.*\/log\n$/);
  expect(readFileSync(log, "utf8")).toMatch(/^v\d+.*^1$.*^500$/ms);
});

test("no module that the page loads is made from the command line", () => {
  const inPage = Object.values(MODULES).filter(({ folder }) => folder.startsWith("web/"));
  const inputs = inPage.flatMap(({ crate }) => crateInputs(crate));
  // Only other crates name this one, so the search does go beyond the first level.
  expect(inputs).toContain("crates/core/session");
  expect(inputs).not.toContain("crates/core/command");
});
