// What was named is what is sent, to where it was named.

import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "./support/fixtures.ts";
import { INTO_OUT, startTransfer, transfer } from "./support/transfer.ts";
import { makeTree, readTree } from "./support/tree.ts";

test.skip(process.platform !== "linux", "needs links, /proc and names of any bytes");

/** Passes each `\351` in the arguments on as that byte, which Node's `spawn` cannot. */
const withBytes = (command: string[]) => [
  "bash",
  "-c",
  'for word; do words+=("$(printf %b "$word")"); done; exec "$'.concat('{words[@]}"'),
  "bash",
  ...command,
];

test("a path through a link and .. means what it does to the system", async ({ run, dir }) => {
  makeTree(dir, { f: "wrong", "far/f": "right", "far/deep/x": "" });
  fs.symlinkSync("far/deep", join(dir, "link"));
  await transfer(run, ["link/../f"], ["--yes", "--out", "link/../out"]);
  expect(readTree(join(dir, "far/out"))).toEqual({ f: "right" });
  expect(fs.existsSync(join(dir, "out"))).toBe(false);

  await run(["devices", "--ca", "ca.pem "]).expectStatus(2, "usage");

  makeTree(dir, { "far/home/settings.conf": "nonsense" });
  const cli = run(["devices", "--home", "link/../home"]);
  expect((await cli.event("error")).message).toContain("home/settings.conf");
});

test("a name that is not UTF-8 is never taken for another", async ({ run, dir }, { project }) => {
  fs.writeFileSync(Buffer.from(join(dir, "caf\xe9"), "latin1"), "right");
  makeTree(dir, { "caf\ufffd": "other", "d/a": "a" });
  if (project.name === "native") {
    await transfer(run, ["caf\\0351"], INTO_OUT, { sender: { wrap: withBytes } });
    expect(readTree(join(dir, "out"))).toEqual({ "caf%E9": "right" });
  } else {
    await run(["send", "caf\\0351"], { wrap: withBytes }).expectStatus(2, "usage");
    const wrap = (command) => withBytes(["env", "SKYBRIDGE_HOME=h\\0351", ...command]);
    await run(["devices"], { wrap }).expectStatus(5, "storage");
  }

  fs.symlinkSync(Buffer.from("caf\xe9", "latin1"), join(dir, "d/link"));
  const { expectStatus } = await startTransfer(run, ["d", "caf\ufffd"], ["--yes", "-o", "second"]);
  await expectStatus(5, "storage");
  expect(readTree(join(dir, "second"))).toEqual({ "caf\ufffd": "other", "d/a": "a" });
});

test("files of the kernel arrive whole, whatever size they list", async ({ run, dir }) => {
  const paths = ["/proc/version", "/sys/devices/system/cpu/possible"].filter(fs.existsSync);
  fs.mkdirSync(join(dir, "d"));
  fs.symlinkSync("/proc/filesystems", join(dir, "d/inside"));
  await transfer(run, [...paths, "d", "--links", "follow"]);
  for (const path of [...paths, "d/inside"]) {
    const saved = fs.readFileSync(join(dir, "out", path.replace(/^\/.*\//, "")), "utf8");
    expect(saved).toBe(fs.readFileSync(resolve(dir, path), "utf8"));
  }
});

test("--gitignore sends what git lists", async ({ run, dir }) => {
  const env = { HOME: dir, XDG_CONFIG_HOME: "", GIT_CONFIG_NOSYSTEM: "1" };
  const git = (...args: string[]) =>
    execFileSync("git", args, { cwd: join(dir, "r/d"), env: { PATH: process.env.PATH, ...env } });
  const names = ["a", "secret.env", "global", "tracked.o", "other.o"];
  makeTree(dir, Object.fromEntries(names.map((name) => [`r/d/${name}`, name])));
  git("init", "-q", "..");
  git("add", "tracked.o");
  makeTree(dir, {
    ".config/git/ignore": "global",
    "r/.git/info/exclude": "*.env",
    "r/.gitignore": "*.o\n./a\na\\",
  });
  await transfer(run, ["r/d", "--gitignore"], INTO_OUT, { sender: { env } });
  expect(git("ls-files", "-co", "--exclude-standard").toString()).toBe("a\ntracked.o\n");
  expect(readTree(join(dir, "out/d"))).toEqual({ a: "a", "tracked.o": "tracked.o" });
});

test("standard input that cannot be read is not sent as empty", async ({ run, dir }) => {
  for (const redirection of ["< .", "0> write-only"]) {
    const wrap = (command) => ["sh", "-c", `exec "$@" ${redirection}`, "-", ...command];
    const { expectStatus } = await startTransfer(run, ["-"], INTO_OUT, { sender: { wrap } });
    await expectStatus(5, "storage");
    expect(readTree(join(dir, "out"))).toEqual({});
  }
});

test("a followed link brings nothing that git ignores at either end", async ({ run, dir }) => {
  makeTree(dir, {
    "app/.gitignore": "/cfg/secret\n*.key",
    "app/cfg/secret": "secret",
    "app/cfg/plain": "plain",
    "app/pub/cfg": "-> ../cfg",
    "app/pub/file": "-> ../cfg/secret",
    "app/pub/lib": "-> ../../lib/conf",
    "lib/.gitignore": "*.env",
    "lib/conf/a.env": "secret",
    "lib/conf/a.key": "secret",
    "lib/conf/a": "a",
  });
  for (const repository of ["app", "lib"])
    execFileSync("git", ["init", "-q", join(dir, repository)]);
  await transfer(run, ["app/pub", "--gitignore", "--links", "follow"]);
  expect(readTree(join(dir, "out/pub"))).toEqual({ "cfg/plain": "plain", "lib/a": "a" });
});
